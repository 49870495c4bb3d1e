//! `require` matchers: what has to have happened since the last relevant edit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_core::effect::{Effects, Run};
use twiceshy_core::record::{Entry, Response, Status};
use twiceshy_core::rule::{CommandMatcher, Requirement, Rule};
use twiceshy_core::verdict::Finding;

use super::Scene;
use super::command::runs_command;
use crate::content::language::is_document;
use crate::programs::performs;

/// What the conversation did, as far as one requirement cares.
#[derive(Default)]
struct Past {
    changed: Vec<PathBuf>,
    changed_this_turn: Vec<PathBuf>,
    /// When the required command last succeeded, unless a relevant edit or a failure came after.
    proved_at: Option<Millis>,
}

impl Scene<'_> {
    pub(super) fn unmet(&self, requirement: &Requirement, rule: &Rule) -> Option<Finding> {
        let gates: Vec<CommandMatcher> = requirement.gated_commands().collect();
        let gated = self.effects.runs.iter().find(|run| gates.iter().any(|gate| runs_command(gate, run)));
        // A diff has no moments, but it does show whether the file that has to come with it is there.
        let is_diff = self.call.is_none() && self.reply.is_none() && !requirement.change.is_empty();
        if gated.is_none() && !is_diff && !(self.reply.is_some() && requirement.at_finish()) {
            return None;
        }
        let is_relevant = |path: &Path| {
            let named = !requirement.when.is_empty() || !rule.spec.paths.is_empty();
            self.in_scope(rule, path) && self.selects(&requirement.when, path) && (named || !is_document(path))
        };
        let commands: Vec<CommandMatcher> = requirement.command.iter().map(|line| line.as_str().into()).collect();
        let is_required = |run: &Run| {
            requirement.task.is_some_and(|task| performs(run, task))
                || commands.iter().any(|command| runs_command(command, run))
        };
        let past = self.past(&is_required, &is_relevant);
        let tree = self.world.uncommitted();
        let own = self.effects.changes.iter().map(|change| &change.path);
        let changed: Vec<&PathBuf> = past.changed.iter().chain(tree.iter().map(|file| &file.path)).chain(own).collect();

        let in_diff = self.effects.changes.iter().find(|change| is_diff && is_relevant(&change.path));
        let is_due = match gated {
            None if is_diff => in_diff.is_some(),
            // With nothing known about what changed, a check that is wanted for every change is still due.
            Some(_) if changed.is_empty() => {
                requirement.when.is_empty() && rule.spec.paths.is_empty() && requirement.change.is_empty()
            }
            Some(_) => changed.iter().any(|path| is_relevant(path)),
            None => {
                let began =
                    self.world.records().iter().rfind(|record| record.entry.starts_turn()).map(|record| record.at);
                let ran_shell = self.world.records().iter().rev().take_while(|record| !record.entry.starts_turn()).any(|record| {
                    matches!(&record.entry, Entry::Call { call, .. } | Entry::Result { call, .. } if call.command().is_some())
                });
                let by_script = tree
                    .iter()
                    .filter(|file| ran_shell && began.is_some() && file.modified > began)
                    .map(|file| &file.path);
                past.changed_this_turn.iter().chain(by_script).any(|path| is_relevant(path))
            }
        };
        let is_met = if requirement.change.is_empty() {
            let edited_since = |at| tree.iter().any(|file| file.modified > Some(at) && is_relevant(&file.path));
            let edited_here = self.effects.changes.iter().any(|change| is_relevant(&change.path));
            gated.is_some_and(|run| run.after.iter().any(|&earlier| is_required(&self.effects.runs[earlier])))
                || past.proved_at.is_some_and(|at| !edited_since(at) && !edited_here)
        } else {
            changed.iter().any(|path| self.selects(&requirement.change, path))
        };
        (is_due && !is_met).then(|| Finding {
            what: describe(requirement),
            span: gated.map(|run| run.span.clone()),
            path: in_diff.map(|change| self.shown(&change.path)),
            ..Finding::default()
        })
    }

    /// At the end of a turn that edited something that the advice is about.
    pub(super) fn review_due(&self, rule: &Rule) -> Option<Finding> {
        let edited = || self.past(&|_| false, &|_| true).changed_this_turn.iter().any(|path| self.in_scope(rule, path));
        (self.reply.is_some() && rule.spec.review && edited())
            .then(|| Finding { what: "read this turn's diff once more for this".into(), ..Finding::default() })
    }

    fn past(&self, is_required: &dyn Fn(&Run) -> bool, is_relevant: &dyn Fn(&Path) -> bool) -> Past {
        let records = self.world.records();
        // A call counts where its result stands. One with no result counts as made, unless it was stopped.
        let settled: HashSet<&str> = records
            .iter()
            .filter_map(|record| match &record.entry {
                Entry::Result { id, .. } => Some(id.as_str()),
                Entry::Fired(firing) if matches!(firing.response, Response::Denied | Response::Asked) => {
                    Some(&firing.call)
                }
                _ => None,
            })
            .collect();
        let mut past = Past::default();
        for record in records {
            let (call, cwd, status) = match &record.entry {
                Entry::Result { call, cwd, status, .. } => (call, cwd, Some(*status)),
                Entry::Call { id, call, cwd } if call.path().is_some() && !settled.contains(id.as_str()) => {
                    (call, cwd, None)
                }
                entry if entry.starts_turn() => {
                    past.changed_this_turn.clear();
                    continue;
                }
                _ => continue,
            };
            let did_nothing = status
                .is_some_and(|status| !status.is_success() && (call.command().is_none() || status != Status::Failed));
            let Some(Effects { runs, changes, .. }) =
                crate::effects(call, cwd, self.world).ok().filter(|_| !did_nothing)
            else {
                continue;
            };
            let required: Vec<&Run> = runs.iter().filter(|run| is_required(run)).collect();
            // Its own `> test.log` is not an edit.
            let starts = required.last().map(|run| run.span.start);
            let edits = changes.iter().filter(|change| {
                starts.is_none() || change.span.as_ref().is_some_and(|span| Some(span.start) < starts)
            });
            for change in edits {
                past.proved_at = past.proved_at.filter(|_| !is_relevant(&change.path));
                past.changed.push(change.path.clone());
                past.changed_this_turn.push(change.path.clone());
            }
            if !required.is_empty() {
                // A pipe or `|| true` hides the exit code, and then only the output can tell.
                let succeeded = status == Some(Status::Passed)
                    || status == Some(Status::Succeeded) && required.iter().any(|run| run.decides_status);
                past.proved_at = succeeded.then_some(record.at);
            }
        }
        past
    }
}

fn describe(requirement: &Requirement) -> String {
    if !requirement.change.is_empty() {
        return format!("nothing in {} is among the changes", requirement.change.join(" or "));
    }
    let commands = requirement.command.iter().map(|command| format!("`{command}`"));
    let wanted: Vec<String> = commands.chain(requirement.task.map(|task| format!("a {task} command"))).collect();
    format!("{} has not succeeded since the last edit (a pipe hides its exit code)", wanted.join(" or "))
}
