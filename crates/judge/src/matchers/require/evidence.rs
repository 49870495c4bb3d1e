//! Searches the conversation for evidence of an act, newest first, and says why there is none.

use std::path::Path;

use twiceshy_core::effect::Change;
use twiceshy_core::record::Status;
use twiceshy_core::rule::{Requirement, Rule, Since};
use twiceshy_core::text::one_line;

use super::act::{Act, Outcome};
use super::commands::Commands;
use crate::content::language::{is_document, language_of};
use crate::data::obligations::{OUTPUT_ENDINGS, OUTPUT_FOLDERS};
use crate::past::{PastCall, Step};
use crate::scene::Scene;
use crate::world::Uncommitted;

/// One requirement in one scene.
pub(in crate::matchers) struct Demand<'a> {
    pub(super) act: Act<'a>,
    /// The requirement's `after`.
    pub(super) triggers: Commands,
    pub(super) rule: &'a Rule,
    pub(super) scene: &'a Scene<'a>,
}

/// Why a requirement is not met.
#[derive(Clone)]
pub(in crate::matchers) enum Lack {
    Never,
    Unsuccessful(Outcome),
    /// It was done, but before this, which is in words.
    Before(String),
    /// It is in the gated call, which would go on whether or not it succeeds.
    NotAwaited,
}

impl<'a> Demand<'a> {
    pub(in crate::matchers) fn new(act: Act<'a>, rule: &'a Rule, scene: &'a Scene<'a>) -> Self {
        let triggers = Commands::triggers(act.wanted.after.iter().map(|line| line.as_str().into()));
        Self { act, triggers, rule, scene }
    }

    /// `unseen` gives the files that may have changed without a call that shows it. It is asked last, as it is slow.
    pub(in crate::matchers) fn lack(&self, since: Since, unseen: impl Fn() -> &'a [Uncommitted]) -> Option<Lack> {
        // The latest attempt that settled nothing, and the latest event that makes older attempts stale.
        let (mut unsettled, mut cutoff) = (None, None);
        for step in self.scene.past.steps(self.scene.world) {
            if let Some(attempt) = self.act.attempt_in(&step) {
                match (attempt.outcome, cutoff.or_else(|| self.cutoff_in(&step, since, Some(attempt.end)))) {
                    (Outcome::Succeeded, None) if since == Since::Edit => return self.unseen_edit(&step, unseen()),
                    (Outcome::Succeeded, None) => return None,
                    (Outcome::Succeeded, Some(event)) => return unsettled.or(Some(Lack::Before(event))),
                    // A check that fails takes back an earlier success. A second pull that fails does not.
                    (Outcome::Failed, _) if since == Since::Edit => {
                        return unsettled.or(Some(Lack::Unsuccessful(Outcome::Failed)));
                    }
                    (outcome, event) => {
                        cutoff = event;
                        unsettled.get_or_insert(Lack::Unsuccessful(outcome));
                    }
                }
            }
            cutoff = cutoff.or_else(|| self.cutoff_in(&step, since, None));
            if cutoff.is_some() && unsettled.is_some() {
                break;
            }
        }
        unsettled.or(Some(Lack::Never))
    }

    /// What in the step makes evidence stale. With `attempt_end`, only what follows the step's own attempt counts.
    fn cutoff_in(&self, step: &Step, since: Since, attempt_end: Option<usize>) -> Option<String> {
        let past = match step {
            Step::Call(past) => past,
            _ if attempt_end.is_some() => return None,
            Step::Prompt(_) => return (since == Since::Turn).then(|| "this turn".into()),
            Step::Compaction => return (since == Since::Compaction).then(|| "the context was compacted".into()),
        };
        if self.trigger_in(past).is_some_and(|start| attempt_end.is_none_or(|end| start >= end)) {
            return Some(self.last_trigger());
        }
        if since != Since::Edit {
            return None;
        }
        // After an attempt in the same call, a file that is not code is taken for its output.
        let follows = |change: &Change, end| {
            change.span.as_ref().is_some_and(|span| span.start >= end) && language_of(&change.path).is_some()
        };
        let mut changes = past.changes().iter().filter(|change| attempt_end.is_none_or(|end| follows(change, end)));
        changes.rfind(|change| self.is_relevant(&change.path)).map(|change| self.last_edit(&change.path))
    }

    fn unseen_edit(&self, evidence: &Step, files: &[Uncommitted]) -> Option<Lack> {
        let Step::Call(past) = evidence else { return None };
        let edited = files.iter().find(|file| file.modified > Some(past.at) && self.is_relevant(&file.path))?;
        Some(Lack::Before(self.last_edit(&edited.path)))
    }

    /// Where the call's last run of an `after` command starts. A call that failed may not have got that far.
    pub(super) fn trigger_in(&self, past: &PastCall) -> Option<usize> {
        let is_ruled_out =
            || past.only_looks() && !past.call.command().is_some_and(|line| self.triggers.may_be_in(line));
        if self.triggers.is_empty() || !past.status.is_some_and(Status::is_success) || is_ruled_out() {
            return None;
        }
        past.effects().runs.iter().rfind(|run| self.triggers.include(run)).map(|run| run.span.start)
    }

    /// Documents count only where the rule says which files it is about.
    pub(super) fn is_relevant(&self, path: &Path) -> bool {
        self.scene.selects(&self.act.wanted.when, path)
            && self.scene.is_file_in_scope(self.rule, path)
            && (self.names_files() || !is_document(path))
            && (!self.act.wanted.when.is_empty() || !is_output(&self.scene.shown(path)))
    }

    pub(super) fn names_files(&self) -> bool {
        !self.act.wanted.when.is_empty() || !self.rule.spec.paths.is_empty()
    }

    pub(super) fn last_edit(&self, path: &Path) -> String {
        format!("the last edit of {}", one_line(&self.scene.shown(path), 120))
    }

    pub(super) fn last_trigger(&self) -> String {
        format!("the last `{}`", self.act.wanted.after.join("` or `"))
    }

    pub(in crate::matchers) fn describe(&self, lack: &Lack) -> String {
        let wanted = self.act.wanted;
        let (subject, done) = (subject(wanted), participle(wanted));
        match lack {
            Lack::Never if !wanted.change.is_empty() => format!("nothing in {subject} is among the changes"),
            Lack::Never => format!("{subject} has not been {done} in this conversation"),
            Lack::Before(event) => format!("{subject} was {done} before {event}, and not since"),
            Lack::NotAwaited => {
                format!("this call goes on even if {subject} fails; join them with `&&` and no pipe, or run it first")
            }
            Lack::Unsuccessful(Outcome::Hidden) => format!(
                "{subject} was run, but a pipe or a later command hid its exit code, and the output shows no result"
            ),
            Lack::Unsuccessful(Outcome::InBackground) => {
                format!("{subject} was started in the background, so its result is not known; run it in the foreground")
            }
            Lack::Unsuccessful(Outcome::CallFailed) => format!("the last call that ran {subject} failed"),
            Lack::Unsuccessful(_) => format!("{subject} failed when it was last run"),
        }
    }
}

fn is_output(path: &str) -> bool {
    OUTPUT_ENDINGS.iter().any(|ending| path.ends_with(ending)) || path.split('/').any(|name| OUTPUT_FOLDERS.has(name))
}

fn subject(wanted: &Requirement) -> String {
    let mut names: Vec<String> = wanted.command.iter().map(|command| format!("`{command}`")).collect();
    names.extend(wanted.task.map(|task| format!("a {task} command")));
    names.extend(wanted.read.iter().chain(wanted.change.iter()).cloned());
    for (kind, list) in [("tool", &wanted.tool), ("skill", &wanted.skill), ("subagent", &wanted.subagent)] {
        names.extend(list.iter().map(|name| format!("the {kind} {name}")));
    }
    names.join(" or ")
}

fn participle(wanted: &Requirement) -> &'static str {
    if !wanted.command.is_empty() || wanted.task.is_some() {
        "run"
    } else if !wanted.change.is_empty() {
        "changed"
    } else if !wanted.read.is_empty() {
        "read"
    } else {
        "used"
    }
}
