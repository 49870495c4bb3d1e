//! Finds commands that failed, each with the command that then worked in its place.

use twiceshy_core::record::{Record, Status};
use twiceshy_core::text::{listed, one_line};
use twiceshy_reports::marks::main_words;
use twiceshy_store::history::Fix;

use super::turns::{CallResult, call_results};

/// Phrases in an error that show that the command itself was wrong. A failing test or build only shows that the code
/// is wrong, which is no lesson.
const WRONG_COMMAND_PHRASES: &str = include_str!("words/wrong-command.txt");
/// Programs that an agent runs to investigate a failure, and that therefore replace nothing.
const LOOKUP_PROGRAMS: &str = include_str!("words/lookup-programs.txt");
/// Arguments that install or probe a missing program, and that therefore replace nothing.
const SETUP_ARGUMENTS: &str = include_str!("words/setup-arguments.txt");
/// The replacement is looked for in this many calls after the failure.
const FOLLOWING_CALLS: usize = 4;
/// The cause is looked for in this many of the error's first lines.
const ERROR_LINES: usize = 6;

pub(super) fn find(records: &[Record]) -> Vec<Fix> {
    let results = call_results(records);
    let mut fixes = Vec::new();
    for (index, result) in results.iter().enumerate() {
        if result.status == Status::Failed {
            fixes.extend(fix_for(result, &results[index + 1..]));
        }
    }
    fixes
}

fn fix_for(failure: &CallResult, later: &[CallResult]) -> Option<Fix> {
    let cause = wrong_command_line(failure.output)?;
    let failed = main_words(failure.call.command()?)?;
    // After an edit, a command may work for that reason.
    let before_any_edit = later.iter().take(FOLLOWING_CALLS).take_while(|result| result.call.path().is_none());
    let worked: Vec<Vec<&str>> = before_any_edit
        .filter(|result| result.status.is_success())
        .filter_map(|result| main_words(result.call.command()?))
        .collect();
    // If the same command worked later, its cause of failure was elsewhere.
    if worked.contains(&failed) {
        return None;
    }
    let replacement = worked.iter().find(|words| is_variant(&failed, words))?;
    // The words that both commands end with are the task, which differs from one conversation to the next.
    let shared = failed.iter().rev().zip(replacement.iter().rev()).take_while(|(a, b)| a == b).count();
    let head = |words: &[&str]| words[..(words.len() - shared).max(1)].join(" ");
    let mut fix = Fix { failed: head(&failed), worked: head(replacement), error: one_line(cause, 120) };
    if fix.failed == fix.worked {
        return None;
    }
    // A wrapper keeps the program's name, as in `uv run pytest` for `pytest`.
    if shared == failed.len() {
        fix.worked = format!("{} {}", fix.worked, failed[0]);
    }
    Some(fix)
}

/// The line of an error that shows that the command was wrong. `None` if the error looks like that of a test.
fn wrong_command_line(error: &str) -> Option<&str> {
    let lower = error.to_lowercase();
    if lower.contains(" failed") || lower.contains("assert") {
        return None;
    }
    let has_phrase = |line: &str| WRONG_COMMAND_PHRASES.lines().any(|phrase| line.contains(phrase));
    let first_lines = error.lines().zip(lower.lines()).take(ERROR_LINES);
    let (line, _) = first_lines.filter(|(_, lower)| has_phrase(lower)).last()?;
    Some(line)
}

/// Whether `worked` is another way to do what `failed` tried: it shares at least half of its words.
fn is_variant(failed: &[&str], worked: &[&str]) -> bool {
    let investigates = listed(LOOKUP_PROGRAMS, worked[0]) && worked[0] != failed[0];
    let sets_up = worked.iter().any(|word| listed(SETUP_ARGUMENTS, word) && !failed.contains(word));
    let is_shared = |word: &str| worked.iter().any(|other| other.contains(word) || word.contains(other));
    let shared = failed.iter().filter(|word| is_shared(word)).count();
    !investigates && !sets_up && 2 * shared >= failed.len()
}
