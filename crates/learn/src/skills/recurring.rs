//! Finds the tasks that a project does again and again.
//!
//! The steps of one task are seldom the same twice, since the files and the order differ. What stays is a telling
//! command, such as `gh pr create`. Editing, building, testing and committing are how all work goes, and are no task.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use twiceshy_core::Millis;
use twiceshy_store::history::{Occurrence, Procedure, Step};

use super::commands::{Act, Role, acts};

/// A task recurs once it has been done this often.
pub(super) const RECURS_AT: usize = 3;
const MAX_EXAMPLES: usize = 5;
/// A time with more steps than this was mostly about something else.
const FOCUSED_STEPS: usize = 10;

/// A task, with the times that it was done, newest first.
pub(crate) struct Task<'a> {
    /// What its times have in common: all of their steps, or a telling command.
    pub key: String,
    pub times: Vec<&'a Occurrence>,
    /// Each time had the same steps, so a draft needs no model.
    pub is_uniform: bool,
}

impl Task<'_> {
    pub(crate) fn conversations(&self) -> usize {
        self.times.iter().map(|time| time.session).collect::<HashSet<_>>().len()
    }

    pub(crate) fn last_done(&self) -> Millis {
        self.times[0].at
    }

    /// The times that show the task best.
    pub(crate) fn examples(&self) -> Vec<Procedure> {
        let mut times: Vec<&Procedure> = self.times.iter().map(|time| &time.procedure).collect();
        let mut requests = HashSet::new();
        // A resumed conversation may hold a copy of a turn, and that shows nothing new.
        times.retain(|time| {
            requests.insert((&time.request, time.steps.first().and_then(Step::command))) || self.is_uniform
        });
        times.sort_by_key(|time| time.steps.len() > FOCUSED_STEPS);
        times.into_iter().take(MAX_EXAMPLES).cloned().collect()
    }
}

pub(super) fn acts_of(procedure: &Procedure) -> impl Iterator<Item = Act> {
    procedure.steps.iter().filter_map(Step::command).flat_map(acts)
}

/// The tasks with the same steps each time, and then the others, the most frequent first.
pub(super) fn tasks(history: &[Occurrence]) -> Vec<Task<'_>> {
    let (mut by_shape, mut by_act) = (BTreeMap::<&str, Vec<usize>>::new(), BTreeMap::<String, Vec<usize>>::new());
    for (index, Occurrence { procedure, .. }) in history.iter().enumerate() {
        let acts: Vec<Act> = acts_of(procedure).collect();
        let names = |role| acts.iter().filter(|act| act.role == role).map(|act| &act.name).collect::<BTreeSet<_>>();
        let telling = names(Role::Telling);
        // Several commands in a fixed order are a routine too, even if each is an ordinary one.
        let is_routine =
            procedure.steps.iter().filter_map(Step::command).count() >= 2 && !names(Role::Checks).is_empty();
        if is_routine || !telling.is_empty() {
            by_shape.entry(&procedure.shape).or_default().push(index);
        }
        telling.into_iter().for_each(|name| by_act.entry(name.clone()).or_default().push(index));
    }
    let mut groups: Vec<_> = by_shape.into_iter().map(|(shape, times)| (true, shape.to_owned(), times)).collect();
    groups.extend(by_act.into_iter().map(|(name, times)| (false, name, times)));
    groups.sort_by_key(|(is_uniform, _, times)| (!is_uniform, Reverse(times.len())));
    let (mut tasks, mut covered) = (Vec::new(), HashSet::new());
    for (is_uniform, key, indexes) in groups {
        let task = Task { key, times: indexes.iter().map(|&index| &history[index]).collect(), is_uniform };
        let recurs = if is_uniform { task.times.len() } else { task.conversations() } >= RECURS_AT;
        // Commands that mostly come together belong to one task.
        let is_new = 2 * indexes.iter().filter(|index| covered.contains(*index)).count() < indexes.len();
        if recurs && is_new {
            covered.extend(indexes);
            tasks.push(task);
        }
    }
    tasks
}
