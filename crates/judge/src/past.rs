//! Reads the conversation so far for the files that were changed, and for whether a required command has succeeded.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_core::effect::{Change, Effects, Run};
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Response, Status};

use crate::effects::effects;
use crate::world::World;

#[derive(Default)]
pub(crate) struct Past {
    pub changed: Vec<PathBuf>,
    pub changed_this_turn: Vec<PathBuf>,
    /// When the required command last succeeded, unless a relevant edit or a failure came after.
    pub succeeded_at: Option<Millis>,
}

impl Past {
    /// For a caller that requires no command.
    pub(crate) fn of_edits(world: &dyn World) -> Self {
        Self::read(world, &|_| false, &|_| true)
    }

    /// `is_required` picks the runs whose success counts, and `is_relevant` the files whose edit makes it stale.
    pub(crate) fn read(
        world: &dyn World,
        is_required: &dyn Fn(&Run) -> bool,
        is_relevant: &dyn Fn(&Path) -> bool,
    ) -> Self {
        let settled = settled_calls(world.records());
        let mut past = Self::default();
        for record in world.records() {
            // A call counts where its result stands. An edit with no result counts as made, unless it was stopped.
            let (call, cwd, status) = match &record.entry {
                Entry::Result { call, cwd, status, .. } if took_effect(call, *status) => (call, cwd, Some(*status)),
                Entry::Call { id, call, cwd } if call.path().is_some() && !settled.contains(id.as_str()) => {
                    (call, cwd, None)
                }
                entry if entry.starts_turn() => {
                    past.changed_this_turn.clear();
                    continue;
                }
                _ => continue,
            };
            let Ok(Effects { runs, changes, .. }) = effects(call, cwd, world) else { continue };
            let required: Vec<&Run> = runs.iter().filter(|run| is_required(run)).collect();
            for change in changes.iter().filter(|change| comes_before(change, required.last().copied())) {
                if past.succeeded_at.is_some() && is_relevant(&change.path) {
                    past.succeeded_at = None;
                }
                past.changed.push(change.path.clone());
                past.changed_this_turn.push(change.path.clone());
            }
            if !required.is_empty() {
                past.succeeded_at = has_succeeded(&required, status).then_some(record.at);
            }
        }
        past
    }
}

/// The ids of the calls that have a result, or that were stopped.
fn settled_calls(records: &[Record]) -> HashSet<&str> {
    let ids = records.iter().filter_map(|record| match &record.entry {
        Entry::Result { id, .. } => Some(id.as_str()),
        Entry::Fired(firing) if matches!(firing.response, Response::Denied | Response::Asked) => Some(&firing.call),
        _ => None,
    });
    ids.collect()
}

/// A shell command that failed has still run, but an edit that failed has changed nothing.
fn took_effect(call: &Call, status: Status) -> bool {
    status.is_success() || call.command().is_some() && status == Status::Failed
}

/// What the required run itself writes, as with `> test.log`, is not an edit.
fn comes_before(change: &Change, required: Option<&Run>) -> bool {
    required.is_none_or(|run| change.span.as_ref().is_some_and(|span| span.start < run.span.start))
}

/// A pipe or `|| true` hides the exit code, and then only the output can tell.
fn has_succeeded(required: &[&Run], status: Option<Status>) -> bool {
    status == Some(Status::Passed) || status == Some(Status::Succeeded) && required.iter().any(|run| run.decides_status)
}
