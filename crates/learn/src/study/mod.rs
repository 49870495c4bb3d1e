//! Reads one whole conversation for what can be learned from it. Nothing here writes.

pub(crate) mod excerpts;
pub(crate) mod fixes;
mod mending;
pub(crate) mod outcomes;
pub(crate) mod procedures;
pub(crate) mod touches;
pub(crate) mod turns;

use twiceshy_core::Millis;
use twiceshy_core::correction::Sighting;
use twiceshy_core::deed::Deed;
use twiceshy_core::fact::Fact;
use twiceshy_core::record::{Entry, Lesson, Record, Status};
use twiceshy_language::{Cue, Utterance};
use twiceshy_memory::facts;
use twiceshy_reports::marks::Reading;
use twiceshy_store::history::{Excerpt, Fix, Judged, Procedure, Session};

use self::turns::{TypedMessage, is_action, successful_actions, typed_messages};
use crate::detect::{self, THRESHOLD};
use crate::read::{self, Depth, ParsedMessage, ParsedRule};

/// The least strength of a message in which the hook or the grammar found a rule.
const STRENGTH_WITH_RULE: f32 = 4.0 * THRESHOLD;
/// The hook's record of a lesson is looked for up to this many records past the next message.
const RECORDS_PAST_TURN: usize = 50;
/// In a longer message of the history an order may be part of a paste, so the grammar proposes nothing from it.
pub(crate) const MAX_PROPOSING_BYTES: usize = 600;
/// A longer message may be a paste.
pub(crate) const MAX_PLAIN_BYTES: usize = 240;

/// A message that a person typed.
pub struct Message {
    pub key: String,
    /// How much it looks like a lesson.
    pub strength: f32,
    pub sighting: Sighting,
    /// The rules that the grammar reads in it. Empty if the hook has already acted on it.
    pub parsed_rules: Vec<ParsedRule>,
    /// The stored rules that were made from it.
    pub rule_ids: Vec<String>,
    /// It was typed into a permission dialog, so no hook could nudge the agent.
    pub is_in_dialog: bool,
    /// It is short, and says that it is for later too or was said before. No model is needed to call it a lesson.
    pub is_plain_lesson: bool,
}

impl Message {
    pub fn is_candidate(&self) -> bool {
        self.strength >= THRESHOLD
    }
}

#[derive(Default)]
pub(crate) struct Study {
    pub messages: Vec<Message>,
    pub excerpts: Vec<Excerpt>,
    pub fixes: Vec<Fix>,
    pub facts: Vec<Fact>,
    pub marks: Reading,
    pub outcomes: Vec<Judged>,
    pub touches: Vec<touches::Found>,
    pub procedures: Vec<Procedure>,
    pub skills_used: Vec<(String, Millis)>,
}

pub(crate) fn study(session: &Session, records: &[Record], depth: Depth) -> Study {
    let messages = typed_messages(session, records);
    let utterances: Vec<Utterance> = messages.iter().map(|typed| Utterance::opening(typed.text)).collect();
    let mut study = Study {
        excerpts: excerpts::of(session, &messages),
        marks: Reading::of(session, records, &utterances),
        fixes: fixes::find(records),
        outcomes: outcomes::find(records),
        touches: touches::find(session, records),
        skills_used: procedures::skills_used(records),
        ..Study::default()
    };
    for (number, typed) in messages.iter().enumerate() {
        let (words, next) = (&utterances[number], utterances.get(number + 1));
        let lessons = lessons_from_hook(typed, records);
        let message = assess(session, typed, words, next, &lessons, depth);
        if next.is_none_or(|next| !next.objects()) {
            study.procedures.extend(procedures::of(typed.text, typed.after, &session.root));
        }
        if depth == Depth::Thorough {
            study.facts.extend(facts::stated_in(words, typed.at));
        }
        study.messages.push(message);
    }
    study
}

/// Works out what a message teaches. `next` is the user's following message, which shows whether the fix was right.
fn assess(
    session: &Session,
    typed: &TypedMessage,
    words: &Utterance,
    next: Option<&Utterance>,
    lessons: &[&Lesson],
    depth: Depth,
) -> Message {
    let is_left_to_model = depth == Depth::Quick && typed.text.len() > MAX_PROPOSING_BYTES;
    let parsed = if lessons.is_empty() && !is_left_to_model {
        read::message_at(depth, words, &session.root, || Deed::recent(typed.before))
    } else {
        ParsedMessage::default()
    };
    let least_strength = if !lessons.is_empty() || !parsed.standing.is_empty() {
        STRENGTH_WITH_RULE
    } else if parsed.may_be_lesson {
        THRESHOLD
    } else {
        0.0
    };
    let strength = detect::strength(words, typed.before).max(least_strength);
    let mut sighting = typed.sighting(session);
    if strength >= THRESHOLD {
        let from_hook = lessons.iter().find_map(|lesson| lesson.mistake.clone());
        let from_grammar = || parsed.standing.iter().find_map(|parsed| Some(parsed.mistake.clone()?.call));
        let latest_action = || Deed::recent(typed.before).into_iter().map(|deed| deed.call).find(is_action);
        sighting.mistake = from_hook.or_else(from_grammar).or_else(latest_action);
        sighting.accepted = successful_actions(typed.after).next().map(|(call, _)| call.clone());
        sighting.kept = sighting.accepted.is_some() && next.is_some_and(|next| !next.objects());
        sighting.praised = sighting.kept && next.is_some_and(Utterance::praises);
    }
    let mut rule_ids: Vec<String> = lessons.iter().filter_map(|lesson| lesson.rule.clone()).collect();
    rule_ids.dedup();
    let is_in_dialog = is_in_dialog(typed);
    let is_plain_lesson = strength >= THRESHOLD
        && typed.text.len() <= MAX_PLAIN_BYTES
        && (!parsed.standing.is_empty() || words.has(Cue::SaidBefore) || words.is_lasting() && words.directs());
    Message {
        is_plain_lesson,
        key: typed.key.clone(),
        strength,
        sighting,
        parsed_rules: parsed.standing,
        rule_ids,
        is_in_dialog,
    }
}

/// The lessons that the hook recorded for a message.
///
/// The hook's log and the transcript both record the message, and one copy is dropped. A lesson follows the hook's
/// copy, so it may stand beyond the end of the turn.
fn lessons_from_hook<'a>(typed: &TypedMessage, records: &'a [Record]) -> Vec<&'a Lesson> {
    let mut lessons = Vec::new();
    for record in records[typed.index..].iter().take(typed.after.len() + RECORDS_PAST_TURN) {
        if let Entry::Lesson(lesson) = &record.entry
            && lesson.quote.trim() == typed.text
        {
            lessons.push(lesson);
        }
    }
    lessons
}

fn is_in_dialog(typed: &TypedMessage) -> bool {
    let follows_rejection =
        typed.before.last().is_some_and(|last| matches!(last.entry, Entry::Result { status: Status::Rejected, .. }));
    let reached_hook = typed.after.iter().take(2).any(|record| matches!(record.entry, Entry::Injected { .. }));
    follows_rejection && !reached_hook
}
