//! Runs the cases in `consent.txt` and `detection.txt`, each on git trees that are made from its files.
//!
//! A case starts with `== title`. `$ command` is a check, and `> line` is a line of the expected result. `-- path`
//! starts a file. In it, a line that starts with `-` is only there before the change, and one with `+` only after it.
//! A file with no lines on one side is missing there. `→` stands for a tab.

use std::path::Path;

use twiceshy_store::{files, git};

use super::scratch::Scratch;
use crate::checks::changes_between;
use crate::checks::detect::detect;

struct Case<'a> {
    title: &'a str,
    checks: Vec<String>,
    expected: Vec<&'a str>,
    files: Vec<&'a str>,
}

fn cases(text: &str) -> impl Iterator<Item = Case<'_>> {
    text.split("\n== ").skip(1).map(|case| {
        let mut parts = case.split("\n-- ");
        let head = parts.next().unwrap();
        let marked = |mark| head.lines().filter_map(move |line| line.strip_prefix(mark));
        let (title, checks) = (head.lines().next().unwrap(), marked("$ ").map(str::to_owned).collect());
        Case { title, checks, expected: marked("> ").collect(), files: parts.collect() }
    })
}

/// The tree of the files without the lines that start with `left_out`.
fn tree(repository: &Path, case: &Case, left_out: char) -> String {
    let folder = tempfile::tempdir().unwrap();
    let work = folder.path().join("work");
    for file in &case.files {
        let (path, lines) = file.split_once('\n').unwrap();
        let kept = lines.trim_end().lines().filter(|line| !line.starts_with(left_out));
        let text: String = kept.map(|line| format!("{}\n", line.strip_prefix(['+', '-']).unwrap_or(line))).collect();
        if !text.is_empty() {
            files::replace(&work.join(path), text.replace('→', "\t").as_bytes()).unwrap();
        }
    }
    std::fs::create_dir_all(&work).unwrap();
    let git = |arguments: &[&str]| git::with_index(repository, &folder.path().join("index"), arguments).unwrap();
    git(&["--work-tree", work.to_str().unwrap(), "add", "--all", "--force"]);
    git(&["write-tree"]).trim().to_owned()
}

fn check_all(text: &str, result: impl Fn(&Path, &Case) -> Vec<String>) {
    let scratch = Scratch::new();
    let wrong = cases(text).filter_map(|case| {
        let found = result(&scratch.project.root, &case);
        (found != case.expected).then(|| format!("{}: expected {:?}, found {found:?}\n", case.title, case.expected))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty() && cases(text).count() > 0, "{wrong}");
}

#[test]
fn weakening_needs_a_yes_and_ordinary_work_needs_none() {
    check_all(include_str!("consent.txt"), |root, case| {
        let changes = changes_between(root, &tree(root, case, '+'), &tree(root, case, '-'), &case.checks).unwrap();
        changes.iter().map(ToString::to_string).collect()
    });
}

#[test]
fn a_project_s_files_suggest_its_checks() {
    check_all(include_str!("detection.txt"), |root, case| {
        let detected = detect(root, &tree(root, case, '-')).unwrap();
        detected.setup.iter().map(|setup| format!("setup: {setup}")).chain(detected.checks).collect()
    });
}
