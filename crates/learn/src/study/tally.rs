//! Counts the terms of a conversation's score.

use std::collections::HashSet;
use std::path::Path;

use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Response, Status};
use twiceshy_core::rule::Task;
use twiceshy_core::score::Tally;
use twiceshy_judge::programs::performs;
use twiceshy_judge::{Imagined, effects, is_test_file};

use super::fixes::main_words;

const MAX_EVIDENCE: usize = 10;

/// A command's first words, or a file's path in the project.
pub(crate) fn subject_of(call: &Call, root: &Path) -> Option<String> {
    match call.path() {
        Some(path) => Some(format!("/{}", path.strip_prefix(root).ok()?.display())),
        None => {
            let words = main_words(call.command()?)?;
            let is_name = |word: &&&str| {
                word.chars().all(|c| c.is_ascii_alphabetic() || "-_:./".contains(c)) && !word.starts_with('-')
            };
            Some(
                words[..1]
                    .iter()
                    .chain(words[1..].iter().take(2).take_while(is_name))
                    .copied()
                    .collect::<Vec<_>>()
                    .join(" "),
            )
            .filter(|head| !head.starts_with('/'))
        }
    }
}

/// `corrections` holds the places of the messages that corrected the agent.
pub(super) fn count(records: &[Record], corrections: &[usize], root: &Path) -> Tally {
    let mut tally = Tally::default();
    let note = |list: &mut Vec<String>, call: Option<&Call>| {
        let new = call
            .and_then(|call| subject_of(call, root))
            .filter(|subject| !list.contains(subject) && list.len() < MAX_EVIDENCE);
        list.extend(new);
    };
    let mut failing = HashSet::new();
    let (mut last_call, mut last_edit_was_code) = (None, false);
    for (at, record) in records.iter().enumerate() {
        match &record.entry {
            Entry::Injected { tokens, .. } => tally.tokens += *tokens as u32,
            Entry::Fired(firing) => tally.misuse += u32::from(firing.response == Response::Overridden),
            Entry::Prompt(_) if corrections.binary_search(&at).is_ok() => {
                tally.corrections += 1;
                note(&mut tally.corrected, last_call);
            }
            Entry::Result { call, cwd, status, excerpt, .. } if *status != Status::Denied => {
                tally.calls += 1;
                last_call = Some(call);
                let same = (&call.tool, call.command().map(str::trim), call.path());
                let is_retry = failing.remove(&same) && (call.command().is_some() || call.path().is_some());
                if is_retry {
                    tally.retries += 1;
                    note(&mut tally.retried, Some(call));
                }
                let runs_tests = || {
                    effects(call, cwd, &Imagined::at(root))
                        .is_ok_and(|found| found.runs.iter().any(|run| performs(run, Task::Test)))
                };
                match status {
                    Status::Rejected => tally.misuse += 1,
                    Status::Failed if excerpt.starts_with("<tool_use_error>") => tally.misuse += 1,
                    // To see the bug, or a new test, fail before the fix is good work.
                    Status::Failed
                        if !is_retry
                            && !last_edit_was_code
                            && !excerpt.starts_with("Exit code 127")
                            && runs_tests() => {}
                    Status::Failed => {
                        tally.errors += 1;
                        note(&mut tally.failed, Some(call));
                    }
                    _ => {
                        // After an edit, the same command is a new attempt.
                        if let Some(path) = call.path() {
                            failing.clear();
                            last_edit_was_code =
                                !is_test_file(&path.strip_prefix(root).unwrap_or(path).to_string_lossy());
                        }
                    }
                }
                failing.extend((*status == Status::Failed).then_some(same));
            }
            _ => {}
        }
    }
    tally
}
