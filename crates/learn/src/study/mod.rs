//! Reads one whole conversation for what can be learned from it. Nothing here writes.

pub(crate) mod fixes;
mod outcomes;
pub(crate) mod procedures;
pub(crate) mod tally;
mod touches;

use std::collections::HashMap;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::correction::Sighting;
use twiceshy_core::deed::Deed;
use twiceshy_core::event::{Author, Call};
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::score::Tally;
use twiceshy_core::text::digest;
use twiceshy_language::Utterance;
use twiceshy_store::history::{Fix, Judged, Procedure, Session, Touch};

use crate::detect::{self, THRESHOLD};
use crate::read::{self, ReadRule};

/// A message that a person typed.
pub struct Message {
    pub key: String,
    pub strength: f32,
    pub sighting: Sighting,
    /// What the grammar makes of it, unless the hook has already acted on it.
    pub readings: Vec<ReadRule>,
    /// The rules that the hook made of it.
    pub rules: Vec<String>,
    /// It was typed into a permission dialog, so no hook could nudge the agent.
    pub is_in_dialog: bool,
}

impl Message {
    pub fn is_candidate(&self) -> bool {
        self.strength >= THRESHOLD
    }
}

#[derive(Default)]
pub(crate) struct Study {
    pub messages: Vec<Message>,
    pub fixes: Vec<Fix>,
    pub facts: Vec<twiceshy_core::fact::Fact>,
    pub tally: Tally,
    pub outcomes: Vec<Judged>,
    pub touches: Vec<Touch>,
    pub procedures: Vec<Procedure>,
    pub skills_used: Vec<(String, Millis)>,
}

/// The places and texts of the messages that a person typed, each with a key that is the same from any source.
pub(crate) fn typed<'a>(session: &Session, records: &'a [Record]) -> Vec<(usize, &'a str, String)> {
    let mut times = HashMap::<&str, u32>::new();
    let prompts = records.iter().enumerate().filter_map(|(at, record)| match &record.entry {
        Entry::Prompt(prompt) if prompt.author == Author::Person => Some((at, prompt.text.trim())),
        _ => None,
    });
    let keyed = |(at, text)| {
        let time = *times.entry(text).and_modify(|time| *time += 1).or_default();
        (at, text, digest(&format!("{} {} {time} {text}", session.project, session.name)))
    };
    prompts.map(keyed).collect()
}

pub(crate) fn study(session: &Session, records: &[Record]) -> Study {
    let typed = typed(session, records);
    let prose: Vec<Utterance> = typed.iter().map(|(_, text, _)| Utterance::opening(text)).collect();
    let mut study = Study {
        fixes: fixes::find(records),
        outcomes: outcomes::find(records),
        touches: touches::find(session.id, records),
        skills_used: procedures::skills_used(records),
        ..Study::default()
    };
    let mut corrections = Vec::new();
    for (number, (at, text, key)) in typed.iter().enumerate() {
        let (before, after) =
            (&records[..*at], &records[at + 1..typed.get(number + 1).map_or(records.len(), |next| next.0)]);
        // The hook's lesson follows its own record of the prompt, which may be the copy that was dropped.
        let lessons: Vec<_> = records[*at..]
            .iter()
            .take(after.len() + 50)
            .filter_map(|record| match &record.entry {
                Entry::Lesson(lesson) if lesson.quote.trim() == *text => Some(lesson),
                _ => None,
            })
            .collect();
        let heard = match lessons.is_empty() {
            true => read::message(&prose[number], &session.root, || Deed::recent(before)),
            false => read::Heard::default(),
        };
        let readings = heard.standing;
        study.facts.extend(twiceshy_memory::facts::stated_in(&prose[number], records[*at].at));
        let floor = match () {
            () if !lessons.is_empty() || !readings.is_empty() => 4.0 * THRESHOLD,
            () if heard.may_be_lesson => THRESHOLD,
            () => 0.0,
        };
        let strength = detect::strength(&prose[number], before).max(floor);
        let mut sighting = Sighting {
            agent: session.agent.clone(),
            session: session.name.clone(),
            at: records[*at].at,
            quote: (*text).to_owned(),
            ..Sighting::default()
        };
        if strength >= THRESHOLD {
            let proved = lessons
                .iter()
                .find_map(|lesson| lesson.mistake.clone())
                .or_else(|| readings.iter().find_map(|reading| Some(reading.mistake.clone()?.call)));
            sighting.mistake = proved.or_else(|| Deed::recent(before).into_iter().map(|deed| deed.call).find(acts));
            sighting.accepted = accepted(after).next().map(|(call, _)| call.clone());
            let next = prose.get(number + 1);
            sighting.kept = sighting.accepted.is_some() && next.is_some_and(|next| !next.objects());
            sighting.praised = sighting.kept && next.is_some_and(Utterance::praises);
        }
        let has_acted = before
            .iter()
            .any(|record| matches!(record.entry, Entry::Call { .. } | Entry::Result { .. } | Entry::Stop { .. }));
        let is_tied = lessons.iter().any(|lesson| lesson.mistake.is_some())
            || readings.iter().any(|reading| reading.mistake.is_some());
        corrections.extend((has_acted && (is_tied || prose[number].objects())).then_some(*at));
        if prose.get(number + 1).is_none_or(|next| !next.objects()) {
            study.procedures.extend(procedures::of(text, after, &session.root));
        }
        let mut rules: Vec<String> = lessons.iter().filter_map(|lesson| lesson.rule.clone()).collect();
        rules.dedup();
        let is_in_dialog =
            before.last().is_some_and(|last| matches!(last.entry, Entry::Result { status: Status::Rejected, .. }))
                && !after.iter().take(2).any(|record| matches!(record.entry, Entry::Injected { .. }));
        study.messages.push(Message { key: key.clone(), strength, sighting, readings, rules, is_in_dialog });
    }
    study.tally = Tally {
        praise: prose.iter().filter(|prose| prose.praises()).count() as u32,
        ..tally::count(records, &corrections, &session.root)
    };
    study
}

fn acts(call: &Call) -> bool {
    call.command().is_some() || call.path().is_some()
}

/// The commands and edits that went through, in order.
pub(crate) fn accepted(records: &[Record]) -> impl Iterator<Item = (&Call, &Path)> {
    records.iter().enumerate().filter_map(|(at, record)| match &record.entry {
        Entry::Result { id, call, cwd, status, .. } if status.is_success() && acts(call) => {
            let whole = records[..at].iter().rev().take(20).find_map(|record| match &record.entry {
                Entry::Call { id: own, call, .. } if own == id => Some(call),
                _ => None,
            });
            Some((whole.unwrap_or(call), cwd.as_path()))
        }
        _ => None,
    })
}
