//! Counts what a conversation's score is made of: calls, errors, retries and corrections.

use std::collections::HashSet;
use std::path::Path;

use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Response, Status};
use twiceshy_core::rule::Task;
use twiceshy_core::score::Tally;
use twiceshy_judge::programs::performs;
use twiceshy_judge::{Imagined, effects, is_test_file};

use super::fixes::main_words;
use super::turns::is_action;

const MAX_EVIDENCE: usize = 10;

/// What a call is about: a file's path in the project, which starts with `/`, or a command's first words, which do not.
pub(crate) fn subject_of(call: &Call, root: &Path) -> Option<String> {
    if let Some(path) = call.path() {
        return Some(format!("/{}", path.strip_prefix(root).ok()?.display()));
    }
    let words = main_words(call.command()?)?;
    if words[0].starts_with('/') {
        return None;
    }
    let is_subcommand =
        |word: &str| !word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphabetic() || "-_:./".contains(c));
    let subcommands = words[1..].iter().take(2).take_while(|word| is_subcommand(word)).count();
    Some(words[..=subcommands].join(" "))
}

/// `corrections` holds the positions in `records` of the messages that corrected the agent.
pub(super) fn count(records: &[Record], corrections: &[usize], root: &Path) -> Tally {
    let mut tally = Tally::default();
    let note = |list: &mut Vec<String>, call: Option<&Call>| {
        if let Some(subject) = call.and_then(|call| subject_of(call, root))
            && !list.contains(&subject)
            && list.len() < MAX_EVIDENCE
        {
            list.push(subject);
        }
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
                let attempt = (&call.tool, call.command().map(str::trim), call.path());
                let is_retry = failing.remove(&attempt) && is_action(call);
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
                    // A test that fails before any fix is no error: the agent is reproducing the bug.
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
                if *status == Status::Failed {
                    failing.insert(attempt);
                }
            }
            _ => {}
        }
    }
    tally
}
