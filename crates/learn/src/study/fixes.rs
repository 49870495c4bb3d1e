//! A command that failed, and the one that then worked.

use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::text::{listed, one_line};
use twiceshy_store::history::Fix;

/// The command itself was the wrong one. A failing test or build says that the code is wrong, which is no lesson.
const WRONG_COMMAND: &[&str] = &[
    "exit code 127",
    "exit code 126",
    "command not found",
    "not recognized",
    "missing script",
    "no such command",
    "unknown command",
    "unknown option",
    "unrecognized",
    "invalid option",
    "illegal option",
    "unexpected argument",
    "no rule to make target",
    "externally-managed",
    "unsupported protocol",
    "eunsupportedprotocol",
    "no module named",
    "is not a git command",
    "permission denied",
];
const FOLLOWING_CALLS: usize = 4;

pub(super) fn find(records: &[Record]) -> Vec<Fix> {
    let results: Vec<_> = records
        .iter()
        .filter_map(|record| match &record.entry {
            Entry::Result { call, status, excerpt, .. } => Some((call, *status, excerpt)),
            _ => None,
        })
        .collect();
    let fix_for = |at: usize| {
        let (call, _, error) = results[at];
        let lower = error.to_lowercase();
        let cause = error
            .lines()
            .zip(lower.lines())
            .take(6)
            .filter(|(_, line)| WRONG_COMMAND.iter().any(|sign| line.contains(sign)))
            .last()?
            .0;
        let failed = main_words(call.command().filter(|_| !lower.contains(" failed") && !lower.contains("assert"))?)?;
        let later = results[at + 1..].iter().take(FOLLOWING_CALLS).take_while(|(call, ..)| call.path().is_none());
        let worked: Vec<Vec<&str>> = later
            .filter(|(_, status, _)| status.is_success())
            .filter_map(|(call, ..)| main_words(call.command()?))
            .collect();
        // If the same command worked later, something else was mended.
        let replacement =
            worked.iter().find(|words| is_variant(&failed, words)).filter(|_| !worked.contains(&failed))?;
        let shared = failed.iter().rev().zip(replacement.iter().rev()).take_while(|(a, b)| a == b).count();
        // What both end with is the task, and differs from one conversation to the next.
        let head = |words: &[&str]| words[..(words.len() - shared).max(1)].join(" ");
        Some(Fix { failed: head(&failed), worked: head(replacement), error: one_line(cause, 120) })
            .filter(|fix| fix.failed != fix.worked)
            .map(|mut fix| {
                let keeps_program = replacement.len() - shared < replacement.len() && failed.len() == shared;
                fix.worked = if keeps_program { format!("{} {}", fix.worked, failed[0]) } else { fix.worked };
                fix
            })
    };
    (0..results.len()).filter(|&at| results[at].1 == Status::Failed).filter_map(fix_for).collect()
}

/// The one command in a line, without a `cd` before it or a filter after it.
pub(crate) fn main_words(line: &str) -> Option<Vec<&str>> {
    let mut commands = line.split("&&").filter(|part| !part.trim_start().starts_with("cd "));
    let only = commands.next().filter(|_| commands.next().is_none() && !line.contains(['\n', ';']))?;
    let words: Vec<&str> = only.split('|').next()?.split_whitespace().take_while(|word| !word.contains('>')).collect();
    (!words.is_empty()).then_some(words)
}

fn is_variant(failed: &[&str], worked: &[&str]) -> bool {
    let only_looks =
        listed("ls cat which type command echo pwd find grep rg head", worked[0]) && worked[0] != failed[0];
    let shared =
        failed.iter().filter(|word| worked.iter().any(|other| other.contains(**word) || word.contains(other))).count();
    !only_looks
        && !worked.iter().any(|word| listed("install add --version --help", word) && !failed.contains(word))
        && 2 * shared >= failed.len()
}
