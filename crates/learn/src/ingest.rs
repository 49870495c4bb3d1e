//! Lessons from outside a conversation. Nobody typed these to the agent, so they only ever propose.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::{clip, listed, one_line};
use twiceshy_store::git;

use crate::detect::THRESHOLD;
use crate::proposals::Idea;
use crate::read;
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::naming::advice;

const COMMITS: &str = "--max-count=500";
const REPEATED_FIXES: usize = 3;
const MAX_IDEAS: usize = 10;

pub fn git(root: &Path) -> Result<Vec<Idea>> {
    let log = git::run(root, &["log", COMMITS, "--no-merges", "--name-only", "--format=%x01%h%x02%s%x02%b%x02"])?;
    let mut ideas = Vec::new();
    let mut fixes = BTreeMap::<&str, Vec<&str>>::new();
    for commit in log.split('\u{1}') {
        let &[hash, subject, body, paths] = commit.split('\u{2}').collect::<Vec<_>>().as_slice() else { continue };
        let paths: Vec<&str> = paths.lines().filter(|path| !path.is_empty()).collect();
        let kind = subject.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        if kind == "revert" && !subject.contains("\"Revert") {
            let reason = body
                .lines()
                .find(|line| !line.trim().is_empty() && !line.starts_with("This reverts"))
                .map(|line| format!(" {line}"))
                .unwrap_or_default();
            let text = format!(
                "This was tried and reverted, so ask before doing it again: {}.{reason}",
                subject["revert".len()..].trim_matches([' ', ':'])
            );
            ideas.push(Idea::inferred(
                about(&text, &format!("reverted {hash}"), &paths),
                format!("Commit {hash} is a revert."),
            ));
        } else if (listed("fix fixes fixed hotfix bugfix", &kind) || subject.starts_with("修复")) && paths.len() <= 10
        {
            paths.iter().for_each(|path| fixes.entry(path).or_default().push(subject));
        }
    }
    ideas.truncate(MAX_IDEAS);
    let is_source = |path: &str| {
        !twiceshy_judge::is_document(Path::new(path)) && !twiceshy_judge::is_test_file(path) && !path.contains("lock")
    };
    let mut fixes: Vec<_> =
        fixes.into_iter().filter(|(path, subjects)| subjects.len() >= REPEATED_FIXES && is_source(path)).collect();
    fixes.sort_by_key(|(_, subjects)| std::cmp::Reverse(subjects.len()));
    for (path, subjects) in fixes.into_iter().take(MAX_IDEAS) {
        let text = format!(
            "{path} has needed repeated fixes. Read `git log -p` for it before changing it, and add a test for the change."
        );
        ideas.push(Idea::inferred(
            about(&text, &format!("fragile {path}"), &[path]),
            format!("{} fixes, such as \"{}\".", subjects.len(), subjects[..REPEATED_FIXES].join("\", \"")),
        ));
    }
    Ok(ideas)
}

/// Advice that comes up when one of `paths` is changed.
fn about(text: &str, name: &str, paths: &[&str]) -> Rule {
    let mut rule = Rule { id: twiceshy_rules::naming::slug(name), ..advice(&one_line(text, 400)) };
    rule.spec.paths =
        paths.iter().take(5).map(|path| format!("/{}", path.replace(['[', ']', '{', '}', '*', '\\'], "?"))).collect();
    rule
}

/// Every object in one or more JSON documents, however deep. `gh --paginate` prints several.
fn objects(json: &str) -> Result<Vec<Value>> {
    let mut pending: Vec<Value> = serde_json::Deserializer::from_str(json)
        .into_iter()
        .collect::<Result<_, _>>()
        .context("it is not valid JSON")?;
    let mut found = Vec::new();
    pending.reverse();
    while let Some(value) = pending.pop() {
        match &value {
            Value::Array(items) => pending.extend(items.iter().rev().cloned()),
            Value::Object(table) => {
                pending.extend(table.values().rev().filter(|inner| inner.is_object() || inner.is_array()).cloned());
                found.push(value);
            }
            _ => {}
        }
    }
    Ok(found)
}

/// A check where the grammar finds one, as a warning; otherwise advice.
fn from_words(text: &str, root: &Path, why: &str) -> Vec<Idea> {
    let rules = read::instruction(&one_line(text, 400), root).into_iter().map(|reading| reading.rule);
    rules
        .map(|rule| action::settle(rule, Grounds::Inferred(None)))
        .map(|rule| Idea::inferred(rule, why.to_owned()))
        .collect()
}

pub fn reviews(json: &str, root: &Path) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for comment in objects(json)? {
        let author = comment["user"]["login"].as_str().or(comment["author"]["login"].as_str()).unwrap_or("a reviewer");
        let Some(body) =
            comment["body"].as_str().filter(|_| !author.ends_with("[bot]") && comment.get("title").is_none())
        else {
            continue;
        };
        let why = format!("{author} wrote in a review: \"{}\"", one_line(body, 300));
        let sentences = Utterance::new(clip(body, 4000)).sentences.into_iter().map(|sentence| sentence.text);
        let lessons = sentences.filter(|sentence| Utterance::new(sentence).lesson_weight() > THRESHOLD);
        ideas.extend(lessons.take(3).flat_map(|sentence| from_words(sentence, root, &why)));
    }
    Ok(ideas)
}

/// The JSON of `npm audit`, `pnpm audit` or `cargo audit`. Only high and critical findings count.
pub fn audit(json: &str, root: &Path) -> Result<Vec<Idea>> {
    let all = objects(json)?;
    ensure!(
        all.iter().any(|report| report.get("vulnerabilities").or(report.get("advisories")).is_some()),
        "it is not a report from `npm audit --json` or `cargo audit --json`"
    );
    let mut ideas = Vec::new();
    for finding in all {
        let text = |pointer: &str| finding.pointer(pointer).and_then(Value::as_str);
        let is_serious = text("/severity").is_some_and(|severity| listed("high critical", severity));
        let (name, title, has_fix) = match (
            text("/name").filter(|_| finding.get("via").is_some()),
            text("/module_name"),
            text("/advisory/package"),
        ) {
            (Some(name), ..) if is_serious => (name, text("/via/0/title"), finding["fixAvailable"] != false),
            (_, Some(name), _) if is_serious => (name, text("/title"), text("/patched_versions") != Some("<0.0.0")),
            (.., Some(name)) => (name, text("/advisory/title"), text("/versions/patched/0").is_some()),
            _ => continue,
        };
        let why = format!("An audit reports for {name}: {}", title.unwrap_or("a vulnerable dependency of its own"));
        let lesson = match (has_fix, text("/versions/patched/0").or(text("/patched_versions")), text("/range")) {
            (false, ..) => format!("Don't install `{name}`. It has a known problem and no fixed version."),
            (_, Some(patched), _) => format!("Keep {name} at {patched}: earlier versions are vulnerable."),
            (.., range) => {
                format!("Keep {name} out of its vulnerable versions ({}).", range.unwrap_or("see the audit"))
            }
        };
        ideas.extend(from_words(&lesson, root, &why));
    }
    Ok(ideas)
}

/// A JSON list of strings or of objects with a `text`, or plain lines.
pub fn insights(text: &str, root: &Path) -> Result<Vec<Idea>> {
    ensure!(!text.contains('\0'), "it is not text");
    let lines: Vec<String> = match text.trim_start().starts_with(['[', '{']) {
        true => serde_json::from_str(text).or_else(|_| {
            let texts: Vec<String> =
                objects(text)?.iter().filter_map(|insight| Some(insight["text"].as_str()?.to_owned())).collect();
            ensure!(!texts.is_empty(), "it is not a list of strings, and no object in it has a `text`");
            Ok(texts)
        })?,
        false => text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(|line| line.trim_start_matches(['-', '*', ' ']).to_owned())
            .collect(),
    };
    Ok(lines
        .iter()
        .filter(|line| line.contains(char::is_alphabetic))
        .flat_map(|line| from_words(line, root, "From an insights file."))
        .collect())
}

/// The JSON of `gh run list` or `gh run view`, or a run's log.
pub fn ci(text: &str) -> Result<Vec<Idea>> {
    if !text.trim_start().starts_with(['[', '{']) || text.starts_with("[2") {
        return Ok(errors(text));
    }
    let mut failures = BTreeMap::<String, usize>::new();
    for run in objects(text)?.iter().filter(|run| run["conclusion"] == "failure") {
        *failures
            .entry(one_line(run["workflowName"].as_str().or(run["name"].as_str()).unwrap_or("CI"), 80))
            .or_default() += 1;
    }
    let idea = |(name, times)| {
        Idea::inferred(
            advice(&format!("\"{name}\" often fails in CI. Run its checks locally before pushing.")),
            format!("It failed {times} times."),
        )
    };
    Ok(failures.into_iter().filter(|(_, times)| *times > 1).map(idea).collect())
}

/// Error lines that occur more than once, apart from their times and numbers.
pub fn errors(log: &str) -> Vec<Idea> {
    let mut seen = BTreeMap::<String, (usize, &str)>::new();
    for line in log.lines().map(|line| clip(line, 1000)) {
        let lower = line.to_ascii_lowercase();
        let Some(sign) =
            ["error", "err!", "fatal", "panicked", "exception"].iter().filter_map(|sign| lower.find(sign)).min()
        else {
            continue;
        };
        let message = &line[line[..sign].rfind([' ', '\t', '[']).map_or(0, |at| at + 1)..];
        if message.split_whitespace().count() >= 3 && !lower.contains("exit code") && !lower.contains("0 error") {
            seen.entry(message.chars().filter(|c| !c.is_ascii_digit()).collect()).or_insert((0, message)).0 += 1;
        }
    }
    let mut repeated: Vec<(usize, &str)> = seen.into_values().filter(|(times, _)| *times > 1).collect();
    repeated.sort_by_key(|(times, _)| std::cmp::Reverse(*times));
    let idea = |(times, message)| {
        Idea::inferred(
            advice(&format!("Watch for this recurring error, and fix its cause: {}", one_line(message, 200))),
            format!("It occurs {times} times in the log."),
        )
    };
    repeated.into_iter().take(MAX_IDEAS).map(idea).collect()
}
