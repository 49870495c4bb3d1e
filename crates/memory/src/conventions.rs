//! A repository's purpose, tools and commit style, read from its files without a model.

use std::path::Path;

use serde_json::Value;
use twiceshy_core::text::listed;
use twiceshy_store::files;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Each line has a lockfile, and the package manager that writes it.
const LOCKFILES: &str = include_str!("../data/lockfiles.txt");
const NODE_MANAGERS: &str = include_str!("../data/node-managers.txt");
const PYTHON_MANAGERS: &str = include_str!("../data/python-managers.txt");
/// The scripts and make targets that are worth naming, in the order in which they are named.
const TASK_NAMES: &str = include_str!("../data/task-names.txt");
/// Each line is `file | text that the file must contain | the sentence that follows from it`.
const CONVENTIONS: &str = include_str!("../data/conventions.txt");
const COMMIT_TYPES: &str = include_str!("../data/commit-types.txt");

/// The text of a file, or nothing if it is missing, large or a link, which could lead out of the repository.
pub(crate) fn read_small_file(root: &Path, name: &str) -> String {
    let file = root.join(name);
    if !file.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() < MAX_FILE_BYTES) {
        return String::new();
    }
    files::read_text(&file).unwrap_or_default()
}

/// The README's first sentence of prose.
pub(crate) fn purpose(root: &Path) -> Option<String> {
    for paragraph in read_small_file(root, "README.md").split("\n\n").take(6) {
        let lines: Vec<&str> = paragraph.lines().filter(|line| !line.starts_with('#')).collect();
        let text = lines.join(" ");
        if text.trim_start_matches('*').starts_with(char::is_alphabetic) {
            let prose = text.replace("**", "");
            let sentence = prose.split_inclusive(". ").next()?.split_inclusive('。').next()?;
            return Some(sentence.trim().to_owned());
        }
    }
    None
}

/// A sentence for each tool and command that the repository has settled on.
pub(crate) fn tooling(root: &Path) -> Vec<String> {
    let package: Value = serde_json::from_str(&read_small_file(root, "package.json")).unwrap_or_default();
    let exists = |name: &str| root.join(name).exists();
    let node_manager = node_manager(&package, &exists);

    let mut lines = Vec::new();
    for (lockfile, tool) in lockfiles().filter(|(lockfile, _)| exists(lockfile)) {
        // The lockfile of a second Node manager is a leftover.
        if tool == node_manager || !listed(NODE_MANAGERS, tool) {
            lines.push(format!("Manage dependencies with `{tool}`: the lockfile is {lockfile}."));
        }
    }
    let runners = [("make", read_small_file(root, "Makefile")), ("just", read_small_file(root, "justfile"))];
    for task in TASK_NAMES.lines() {
        if let Some((runner, _)) = runners.iter().find(|(_, recipes)| has_target(recipes, task)) {
            lines.push(task_sentence(task, &format!("{runner} {task}")));
        } else if package["scripts"].get(task).is_some() {
            lines.push(task_sentence(task, &format!("{node_manager} run {task}")));
        }
    }
    let python_prefix = python_manager(&exists).map(|tool| format!("{tool} run ")).unwrap_or_default();
    for convention in CONVENTIONS.lines() {
        let fields: Vec<&str> = convention.split('|').map(str::trim).collect();
        let [file, sign, sentence] = fields[..] else { continue };
        // Of two sentences that open alike, such as two ways to run the tests, the first one stays.
        let opening = sentence.split('`').next().unwrap_or(sentence);
        let is_covered = lines.iter().any(|line| line.starts_with(opening));
        if !is_covered && root.join(file).exists() && read_small_file(root, file).contains(sign) {
            lines.push(sentence.replace("{python}", &python_prefix));
        }
    }
    lines
}

/// Each lockfile, with the package manager that writes it.
pub fn lockfiles() -> impl Iterator<Item = (&'static str, &'static str)> {
    LOCKFILES.lines().filter_map(|line| line.split_once(' '))
}

/// The manager that `package`, which is a package.json, declares, or else the one whose lockfile `exists`.
pub fn node_manager<'a>(package: &'a Value, exists: &dyn Fn(&str) -> bool) -> &'a str {
    let declared = package["packageManager"].as_str().and_then(|name| name.split('@').next());
    declared.filter(|name| listed(NODE_MANAGERS, name)).or(manager_among(NODE_MANAGERS, exists)).unwrap_or("npm")
}

pub fn python_manager(exists: &dyn Fn(&str) -> bool) -> Option<&'static str> {
    manager_among(PYTHON_MANAGERS, exists)
}

fn manager_among(tools: &str, exists: &dyn Fn(&str) -> bool) -> Option<&'static str> {
    lockfiles().find(|(lockfile, tool)| listed(tools, tool) && exists(lockfile)).map(|(_, tool)| tool)
}

fn has_target(recipes: &str, task: &str) -> bool {
    recipes.lines().any(|line| line.split_once(':').is_some_and(|(target, _)| target == task))
}

fn task_sentence(task: &str, command: &str) -> String {
    match task {
        "test" => format!("Run the tests with `{command}`."),
        "dev" => format!("Start it for development with `{command}`."),
        "typecheck" => format!("Check types with `{command}`."),
        "fmt" => format!("Format with `{command}`."),
        _ => format!("{}{} with `{command}`.", task[..1].to_uppercase(), &task[1..]),
    }
}

/// Names Conventional Commits if at least three of the `subjects`, and two thirds of them, follow it.
pub(crate) fn commit_style(subjects: &str) -> Option<String> {
    let is_conventional = |subject: &&str| {
        let commit_type = subject.split([':', '(', '!']).next().unwrap_or_default();
        subject.contains(": ") && listed(COMMIT_TYPES, commit_type)
    };
    let conventional = subjects.lines().filter(is_conventional).count();
    if conventional < 3 || 3 * conventional < 2 * subjects.lines().count() {
        return None;
    }
    Some("Commit subjects follow Conventional Commits, as in `fix(scope): what changed`.".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn the_declared_manager_and_a_make_target_win() {
        let scratch = Scratch::new();
        scratch.write("package.json", r#"{"packageManager": "yarn@4", "scripts": {"test": "x", "lint": "y"}}"#);
        scratch.write("Makefile", "test: build\n");
        scratch.write("Cargo.toml", "[package]\n");
        for empty in ["yarn.lock", "package-lock.json", ".pre-commit-config.yaml"] {
            scratch.write(empty, "");
        }
        let expected = [
            "Manage dependencies with `yarn`: the lockfile is yarn.lock.",
            "Run the tests with `make test`.",
            "Lint with `yarn run lint`.",
            "Commits have to pass `pre-commit run`.",
        ];
        assert_eq!(tooling(&scratch.project.root), expected);
    }

    #[test]
    fn the_purpose_skips_titles_and_badges() {
        let scratch = Scratch::new();
        scratch.write("README.md", "# App\n\n![badge](x)\n\n**App** sells tea. It is fast.\n");
        assert_eq!(purpose(&scratch.project.root).unwrap(), "App sells tea.");
    }

    #[test]
    fn a_commit_style_needs_two_thirds_of_the_commits() {
        assert!(commit_style("fix: a\nfeat(x): b\ndocs!: c\nOther").is_some());
        assert!(commit_style("fix: a\nfeat(x): b\ndocs!: c\nOther\nAnother").is_none());
    }
}
