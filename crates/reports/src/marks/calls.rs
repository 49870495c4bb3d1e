//! Goes through a conversation's calls in order, and marks those that went wrong.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::text::listed;
use twiceshy_judge::paths::name_in;
use twiceshy_judge::{is_document, is_test_file};

use super::failure::{self, Failure};
use super::{Reason, subject_of};

/// Tools that put a question or a plan to the user. Saying no to one is an answer.
pub(super) const QUESTION_TOOLS: &str = include_str!("words/question-tools.txt");
const PLAN_TOOLS: &str = include_str!("words/plan-tools.txt");
/// In Rust, tests stand in the same file as the code.
const INLINE_TEST_ENDINGS: [&str; 2] = ["[test]", "::test]"];

/// A call's result, and the reasons for its marks.
pub(super) struct Assessed {
    pub reasons: Vec<Reason>,
    pub subject: Option<String>,
}

pub(super) struct Calls<'r> {
    root: &'r Path,
    /// The edits that have no result yet, by id and file. A result's own copy of an edit has no content.
    edits: HashMap<(&'r str, &'r Path), &'r Call>,
    /// The ids of the calls that twiceshy held.
    held: HashSet<&'r str>,
    /// What has failed, with nothing done about it since.
    failed_commands: HashSet<&'r str>,
    failed_edits: HashMap<&'r Path, &'r Call>,
    last_edit_was_code: bool,
    /// One refusal rejects all calls of a batch.
    was_just_rejected: bool,
}

impl<'r> Calls<'r> {
    pub(super) fn new(root: &'r Path) -> Self {
        let (edits, held, failed_commands, failed_edits) = Default::default();
        Self { root, edits, held, failed_commands, failed_edits, last_edit_was_code: false, was_just_rejected: false }
    }

    /// Takes in the next record. `None` unless it is the result of a call.
    pub(super) fn next(&mut self, record: &'r Record) -> Option<Assessed> {
        match &record.entry {
            Entry::Call { id, call, .. } => {
                self.held.remove(id.as_str());
                self.edits.extend(call.path().map(|path| ((id.as_str(), path), call)));
            }
            Entry::Fired(firing) if firing.response.holds_the_call() && !firing.call.is_empty() => {
                self.held.insert(&firing.call);
            }
            // The user may have mended something, or asked for another try.
            entry if entry.starts_turn() => {
                self.forget_failures();
                self.was_just_rejected = false;
            }
            Entry::Result { id, cwd, call, status, excerpt } => {
                let call = call.path().and_then(|path| self.edits.remove(&(id.as_str(), path))).unwrap_or(call);
                let reasons = match status {
                    Status::Denied => vec![Reason::Blocked],
                    Status::Failed | Status::Rejected if self.held.contains(id.as_str()) => vec![Reason::Blocked],
                    Status::Rejected => vec![self.rejected(call)],
                    Status::Failed => self.failed(call, failure::classify(call, cwd, self.root, excerpt)),
                    Status::Succeeded | Status::Passed | Status::Masked => self.succeeded(call, cwd),
                };
                let subject = if reasons.is_empty() { None } else { subject_of(call, self.root) };
                return Some(Assessed { reasons, subject });
            }
            _ => {}
        }
        None
    }

    fn rejected(&mut self, call: &Call) -> Reason {
        if listed(QUESTION_TOOLS, &call.tool) || listed(PLAN_TOOLS, &call.tool) {
            Reason::Declined
        } else if std::mem::replace(&mut self.was_just_rejected, true) {
            Reason::Cancelled
        } else {
            Reason::Rejected
        }
    }

    fn failed(&mut self, call: &'r Call, failure: Failure) -> Vec<Reason> {
        let is_retry = self.is_retry(call);
        let reason = match failure {
            Failure::Cancelled => return vec![Reason::Cancelled],
            Failure::Blocked => return vec![Reason::Blocked],
            Failure::Answer => return vec![Reason::Answered],
            Failure::Refused => Reason::Refused,
            // A test that fails before any fix is how an agent shows a bug.
            Failure::Tests if !is_retry && !self.last_edit_was_code => Reason::RedTest,
            Failure::Tests | Failure::Other => Reason::Failed,
        };
        self.was_just_rejected = false;
        self.failed_commands.extend(call.command().map(str::trim));
        self.failed_edits.extend(call.path().map(|path| (path, call)));
        if is_retry { vec![reason, Reason::Retried] } else { vec![reason] }
    }

    fn succeeded(&mut self, call: &Call, cwd: &Path) -> Vec<Reason> {
        let reasons = if self.is_retry(call) { vec![Reason::Retried] } else { Vec::new() };
        self.was_just_rejected = false;
        // Reading the file is what a refused edit asks for, with whichever tool.
        self.failed_edits.clear();
        if let Some(path) = call.path() {
            self.forget_failures();
            if !is_document(path) {
                self.last_edit_was_code = !self.changes_tests(call);
            }
        } else if let Some(command) = call.command()
            && !self.failed_commands.is_empty()
            && (self.failed_commands.remove(command.trim()) || failure::may_change_things(call, cwd, self.root))
        {
            self.forget_failures();
        }
        reasons
    }

    fn is_retry(&self, call: &Call) -> bool {
        call.command().is_some_and(|command| self.failed_commands.contains(command.trim()))
            || call.path().is_some_and(|path| self.failed_edits.get(path) == Some(&call))
    }

    fn forget_failures(&mut self) {
        self.failed_commands.clear();
        self.failed_edits.clear();
    }

    fn changes_tests(&self, call: &Call) -> bool {
        let is_test =
            |path: &Path| is_test_file(&name_in(self.root, path).unwrap_or_else(|| path.display().to_string()));
        let tests_in =
            |text: &str| INLINE_TEST_ENDINGS.iter().map(|ending| text.matches(ending).count()).sum::<usize>();
        match &call.op {
            Op::Patch { files } => files.iter().all(|file| is_test(&file.path)),
            Op::Edit { edits, .. } if edits.iter().any(|edit| tests_in(&edit.new) > tests_in(&edit.old)) => true,
            _ => call.path().is_some_and(is_test),
        }
    }
}
