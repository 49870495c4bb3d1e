//! Lessons from CI runs and error logs: what fails more than once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use twiceshy_core::text::{clip, one_line};
use twiceshy_rules::naming::advice;

use super::json::{looks_like_json, objects};
use crate::proposals::Idea;

const ERROR_SIGNS: &str = include_str!("words/error-signs.txt");
const MAX_ERRORS: usize = 10;

/// Reads the JSON of `gh run list` or `gh run view`, or a run's log.
pub fn ci(text: &str) -> Result<Vec<Idea>> {
    let starts_with_timestamp = text.starts_with("[2");
    if !looks_like_json(text) || starts_with_timestamp {
        return Ok(errors(text));
    }
    let mut failures = BTreeMap::<String, usize>::new();
    for run in objects(text)?.iter().filter(|run| run["conclusion"] == "failure") {
        let workflow = run["workflowName"].as_str().or(run["name"].as_str()).unwrap_or("CI");
        *failures.entry(one_line(workflow, 80)).or_default() += 1;
    }
    failures.retain(|_, times| *times > 1);
    let idea = |(workflow, times)| {
        let text = format!("\"{workflow}\" often fails in CI. Run its checks locally before pushing.");
        Idea::inferred(advice(&text), format!("It failed {times} times."))
    };
    Ok(failures.into_iter().map(idea).collect())
}

/// Finds the errors that occur more than once in a log. Lines that differ only in their numbers are the same error.
pub fn errors(log: &str) -> Vec<Idea> {
    let mut seen = BTreeMap::<String, (usize, &str)>::new();
    for message in log.lines().filter_map(|line| error_message(clip(line, 1000))) {
        let without_numbers = message.chars().filter(|c| !c.is_ascii_digit()).collect();
        let (times, _) = seen.entry(without_numbers).or_insert((0, message));
        *times += 1;
    }
    let mut repeated: Vec<(usize, &str)> = seen.into_values().filter(|(times, _)| *times > 1).collect();
    repeated.sort_by_key(|(times, _)| Reverse(*times));
    let idea = |(times, message)| {
        let text = format!("Watch for this recurring error, and fix its cause: {}", one_line(message, 200));
        Idea::inferred(advice(&text), format!("It occurs {times} times in the log."))
    };
    repeated.into_iter().take(MAX_ERRORS).map(idea).collect()
}

/// The line from the word that marks it as an error, which leaves out any timestamp.
fn error_message(line: &str) -> Option<&str> {
    let lower = line.to_ascii_lowercase();
    let sign = ERROR_SIGNS.lines().filter_map(|sign| lower.find(sign)).min()?;
    let word_start = line[..sign].rfind([' ', '\t', '[']).map_or(0, |at| at + 1);
    // What follows bytes of another encoding would be garbled.
    let message = line[word_start..].split(char::REPLACEMENT_CHARACTER).next()?;
    let is_summary = lower.contains("exit code") || lower.contains("0 error");
    (!is_summary && message.split_whitespace().count() >= 3).then_some(message)
}
