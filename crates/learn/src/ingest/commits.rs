//! Lessons from git history: changes that were reverted, and files that keep needing fixes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::{listed, one_line};
use twiceshy_judge::{is_document, is_test_file};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_store::git;

use crate::proposals::Idea;

const MAX_COMMITS: &str = "--max-count=500";
/// First words of the subject of a commit that fixes something.
const FIX_OPENERS: &str = include_str!("words/fix-openers.txt");
/// A fix that changes more files says little about any one of them.
const MAX_FILES_IN_FIX: usize = 10;
const REPEATED_FIXES: usize = 3;
const MAX_IDEAS_OF_A_KIND: usize = 10;

pub fn git(root: &Path) -> Result<Vec<Idea>> {
    let log = git::run(root, &["log", MAX_COMMITS, "--no-merges", "--name-only", "--format=%x01%h%x02%s%x02%b%x02"])?;
    let mut ideas = Vec::new();
    let mut fixes_by_path = BTreeMap::<&str, Vec<&str>>::new();
    for commit in log.split('\u{1}') {
        let &[hash, subject, body, paths] = commit.split('\u{2}').collect::<Vec<_>>().as_slice() else { continue };
        let paths: Vec<&str> = paths.lines().filter(|path| !path.is_empty()).collect();
        let first_word = subject.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        let is_fix = listed(FIX_OPENERS, &first_word) || subject.starts_with("修复");
        // A revert of a revert brings the change back.
        if first_word == "revert" && !subject.contains("\"Revert") {
            ideas.push(from_revert(hash, subject, body, &paths));
        } else if is_fix && paths.len() <= MAX_FILES_IN_FIX {
            for path in paths {
                fixes_by_path.entry(path).or_default().push(subject);
            }
        }
    }
    ideas.truncate(MAX_IDEAS_OF_A_KIND);
    let mut fragile: Vec<_> = fixes_by_path.into_iter().collect();
    fragile.retain(|(path, subjects)| subjects.len() >= REPEATED_FIXES && is_source(path));
    fragile.sort_by_key(|(_, subjects)| Reverse(subjects.len()));
    ideas.extend(fragile.iter().take(MAX_IDEAS_OF_A_KIND).map(|(path, subjects)| from_repeated_fixes(path, subjects)));
    Ok(ideas)
}

fn is_source(path: &str) -> bool {
    !is_document(Path::new(path)) && !is_test_file(path) && !path.contains("lock")
}

fn from_revert(hash: &str, subject: &str, body: &str, paths: &[&str]) -> Idea {
    let change = subject["revert".len()..].trim_matches([' ', ':']);
    let mut text = format!("This was tried and reverted, so ask before doing it again: {change}.");
    if let Some(reason) = body.lines().find(|line| !line.trim().is_empty() && !line.starts_with("This reverts")) {
        text.extend([" ", reason]);
    }
    Idea::inferred(advice_on(paths, &format!("reverted {hash}"), &text), format!("Commit {hash} is a revert."))
}

fn from_repeated_fixes(path: &str, subjects: &[&str]) -> Idea {
    let text = format!(
        "{path} has needed repeated fixes. Read `git log -p` for it before changing it, and add a test for the change."
    );
    let why = format!("{} fixes, such as \"{}\".", subjects.len(), subjects[..REPEATED_FIXES].join("\", \""));
    Idea::inferred(advice_on(&[path], &format!("fragile {path}"), &text), why)
}

/// Advice that comes up when one of `paths` is changed.
fn advice_on(paths: &[&str], name: &str, text: &str) -> Rule {
    let mut rule = Rule { id: slug(name), ..advice(&one_line(text, 400)) };
    rule.spec.paths =
        paths.iter().take(5).map(|path| format!("/{}", path.replace(['[', ']', '{', '}', '*', '\\'], "?"))).collect();
    rule
}
