//! A conversation as a replay needs it: each call with its result, and what became of it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Response, Status};

use super::cues;

/// What became of a call, or of the end of a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Done,
    /// A command that ran, and failed.
    Failed,
    /// The user, a hook or the client refused it.
    Refused,
    /// It has no result or had no effect. Of a reply: the work went on.
    Void,
}

/// A call, or the end of a turn.
pub(super) struct Step {
    /// Its place in `Course::records`.
    pub record: usize,
    /// How many times the user had spoken.
    pub turn: usize,
    pub fate: Fate,
    /// The ids of the rules that the user let it past.
    pub allowed: Vec<String>,
    /// The branch that the transcript names.
    pub branch: Option<String>,
}

#[derive(Default)]
pub(super) struct Course {
    /// Each call is followed by its result, also where the client ran several at once. What the rules of that time did
    /// is left out, since it says nothing about today's. A refused call is `Rejected`, and a void one `Denied`.
    pub records: Vec<Record>,
    pub steps: Vec<Step>,
    /// Some tool has masked the ids of the calls, so one that was repeated has been stored once.
    pub has_lost_calls: bool,
    /// It began as a copy of another conversation, which holds its first turns.
    pub is_fork: bool,
}

/// A record, and what later records said about it.
struct Told {
    record: Record,
    result: Option<(Status, String)>,
    was_stopped: bool,
    allowed: Vec<String>,
}

impl Course {
    pub(super) fn of(records: Vec<Record>, root: &Path) -> Self {
        let has_results = records.iter().any(|record| matches!(record.entry, Entry::Result { .. }));
        let (mut course, mut turn, mut is_interrupted) = (Self::default(), 0, false);
        let mut branch = None;
        for Told { mut record, result, was_stopped, allowed } in joined(records) {
            let mut step =
                Step { record: course.records.len(), turn, fate: Fate::Done, allowed, branch: branch.clone() };
            let mut outcome = None;
            match &mut record.entry {
                Entry::Call { id, cwd, call } => {
                    if !cwd.is_absolute() {
                        (*call, *cwd) = (call.clone().within(root), root.to_owned());
                    }
                    step.fate = match &result {
                        Some((status, excerpt)) => fate_of(call, *status, excerpt),
                        None if was_stopped => Fate::Refused,
                        // Some clients report no results at all.
                        None if has_results => Fate::Void,
                        None => Fate::Done,
                    };
                    let status = match step.fate {
                        Fate::Done | Fate::Failed => result.map_or(Status::Succeeded, |(status, _)| status),
                        Fate::Refused => Status::Rejected,
                        Fate::Void => Status::Denied,
                    };
                    let call = if call.path().is_some() { call.map_texts(|_| String::new()) } else { call.clone() };
                    let (id, cwd) = (id.clone(), cwd.clone());
                    outcome = Some(Entry::Result { id, cwd, call, status, excerpt: String::new() });
                    course.has_lost_calls |= matches!(&outcome, Some(Entry::Result { id, .. }) if cues::is_masked(id));
                    is_interrupted = false;
                    course.add(step);
                }
                Entry::Stop { reply, .. } => {
                    let is_the_clients = cues::list("client-replies").iter().any(|start| reply.starts_with(start));
                    if was_stopped {
                        step.fate = Fate::Refused;
                    } else if is_interrupted || is_the_clients {
                        step.fate = Fate::Void;
                    }
                    course.add(step);
                }
                Entry::Branch { name } => branch = Some(name.clone()),
                Entry::Interrupt => is_interrupted = true,
                entry if entry.starts_turn() => (turn, is_interrupted) = (turn + 1, false),
                _ => {}
            }
            let at = record.at;
            course.records.push(record);
            course.records.extend(outcome.map(|entry| Record { at, entry }));
        }
        course
    }

    /// A reply that is followed by more work did not end its turn.
    fn add(&mut self, step: Step) {
        if let Some(last) = self.steps.last_mut()
            && (last.turn, last.fate) == (step.turn, Fate::Done)
            && matches!(self.records[last.record].entry, Entry::Stop { .. })
        {
            last.fate = Fate::Void;
        }
        self.steps.push(step);
    }
}

fn fate_of(call: &Call, status: Status, excerpt: &str) -> Fate {
    let says = |list: &str| cues::list(list).iter().any(|words| excerpt.contains(words));
    match status {
        Status::Rejected | Status::Denied => Fate::Refused,
        Status::Failed if excerpt.starts_with("Exit code") => Fate::Failed,
        Status::Failed if says("refusals") => Fate::Refused,
        Status::Failed if call.command().is_none() || says("never-started") => Fate::Void,
        Status::Failed => Fate::Failed,
        Status::Succeeded | Status::Passed | Status::Masked => Fate::Done,
    }
}

/// Gives each result and firing to its call. A result without a call stands for one.
fn joined(records: Vec<Record>) -> Vec<Told> {
    let mut all = Vec::<Told>::new();
    // Several calls may share an id, and some clients give none.
    let mut waiting = HashMap::<String, Vec<usize>>::new();
    let (mut latest_call, mut is_sent_back) = (None, false);
    // A paused call was neither run nor stopped, and counts when it is sent again.
    let mut paused = HashSet::new();
    for record in records {
        let mut told = Told { record, result: None, was_stopped: false, allowed: Vec::new() };
        match &told.record.entry {
            Entry::Call { id, call, .. } => {
                waiting.entry(key(id, call)).or_default().push(all.len());
                latest_call = Some(all.len());
            }
            Entry::Result { id, cwd, call, status, excerpt } => {
                told.result = Some((*status, excerpt.clone()));
                let key = key(id, call);
                if let Some(calls) = waiting.remove(&key) {
                    // Of calls without an id, only the latest has ended. The earlier ones were stopped.
                    let ended = if id.is_empty() { &calls[calls.len() - 1..] } else { &calls[..] };
                    ended.iter().for_each(|&own| all[own].result.clone_from(&told.result));
                    continue;
                }
                told.record.entry = Entry::Call { id: id.clone(), cwd: cwd.clone(), call: call.clone() };
            }
            Entry::Fired(firing) => {
                let call = latest_call.map(|own| &mut all[own]).filter(|_| !firing.fingerprint.is_empty());
                match (firing.response, call) {
                    (Response::SentBack, _) => is_sent_back |= firing.action.stops(),
                    (Response::Paused, Some(_)) => paused.extend(latest_call),
                    (Response::Denied, Some(call)) => call.was_stopped = true,
                    // If a call that was put to the user has a result, they agreed.
                    (response @ (Response::Asked | Response::Allowed | Response::Requested), Some(call)) => {
                        call.was_stopped |= response == Response::Asked;
                        call.allowed.push(firing.rule.clone());
                    }
                    _ => {}
                }
                continue;
            }
            Entry::Stop { .. } => told.was_stopped = std::mem::take(&mut is_sent_back),
            _ => {}
        }
        all.push(told);
    }
    all.into_iter().enumerate().filter(|(place, _)| !paused.contains(place)).map(|(_, told)| told).collect()
}

fn key(id: &str, call: &Call) -> String {
    if id.is_empty() { call.summary() } else { id.to_owned() }
}
