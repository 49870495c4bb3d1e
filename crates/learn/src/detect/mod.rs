//! Whether a message looks like a lesson. It only has to be worth a nudge: nothing is stopped on its word.

mod cues;

use twiceshy_core::event::{Author, Op};
use twiceshy_core::record::{Entry, Record, Response, Status};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::clip;

use twiceshy_judge::Haystack;

use crate::grammar::phrase::pieces;

/// A message of this strength or more is a candidate.
pub const THRESHOLD: f32 = 1.5;
const LEAST_CUE: f32 = 1.0;
const MAX_PROSE_BYTES: usize = 1200;
const SAID_BEFORE_LIKENESS: f64 = 0.6;

/// A message's prose, prepared for looking up phrases.
pub(crate) struct Prose(String, Box<Haystack>);

impl Prose {
    /// Code, logs and quotations are left out: their "never" and "should" are not the user's.
    pub(crate) fn new(message: &str) -> Self {
        let mut text = String::from(" ^ ");
        let mut fenced = false;
        for line in clip(message, 8 * MAX_PROSE_BYTES).lines().map(str::trim) {
            fenced ^= line.matches("```").count() % 2 == 1;
            let symbols = line.chars().filter(|c| "{}[]()=<>;|_/\\$#".contains(*c)).count();
            if fenced
                || line.starts_with(['>', '+', '|', '$', '/', '`']) && !line.ends_with(['.', '?'])
                || symbols > 3 && symbols * 8 > line.len()
                || text.len() > MAX_PROSE_BYTES
            {
                continue;
            }
            for word in clip(line, MAX_PROSE_BYTES).to_lowercase().replace(['\'', '’'], "").split_whitespace() {
                let bare = word
                    .trim_start_matches(['"', '`', '*', '_', '(', '@'])
                    .trim_end_matches(|c: char| c.is_ascii_punctuation());
                let ends_clause = bare.is_empty() || word.ends_with(['.', ',', '!', '?', ';', ':']);
                text.extend([bare, if bare.is_empty() { "" } else { " " }, if ends_clause { "^ " } else { "" }]);
            }
            text.push_str(if text.ends_with("^ ") { "" } else { "^ " });
        }
        let haystack = Box::new(Haystack::new(&text));
        Self(text, haystack)
    }

    pub(crate) fn has(&self, phrases: &str) -> bool {
        pieces(phrases).any(|phrase| {
            let stem = phrase.strip_suffix("…").unwrap_or(phrase);
            let is_edge = |at: usize| {
                !stem.is_ascii() || self.0.as_bytes().get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric())
            };
            self.1.holds(stem.as_bytes())
                && self
                    .0
                    .match_indices(stem)
                    .any(|(at, _)| is_edge(at - 1) && (stem.len() < phrase.len() || is_edge(at + stem.len())))
        })
    }

    pub(crate) fn objects(&self) -> bool {
        self.has(cues::OBJECTION) && !self.has(cues::COURTESIES)
    }

    pub(crate) fn praises(&self) -> bool {
        self.has(cues::PRAISE) && !self.objects()
    }

    pub(crate) fn category(&self) -> &'static str {
        cues::CATEGORIES.iter().find(|row| self.has(row.1)).map_or("general", |row| row.0)
    }

    fn strength(&self) -> f32 {
        let words: f32 =
            cues::LESSON.iter().filter(|family| self.has(family.phrases)).map(|family| family.weight).sum();
        // In a long message, weak cues add up by chance.
        words - if self.0.len() > 500 { 0.5 } else { 0.0 }
    }
}

/// Without one, nothing that came before makes the message a candidate.
pub fn has_cue(message: &str) -> bool {
    Prose::new(message).strength() >= LEAST_CUE
}

/// How much `message` looks like a lesson, given the conversation `before` it.
pub fn strength(message: &str, before: &[Record]) -> f32 {
    strength_of(&Prose::new(message), message, before)
}

pub(crate) fn strength_of(prose: &Prose, message: &str, before: &[Record]) -> f32 {
    let words = prose.strength();
    if words < LEAST_CUE || prose.has(cues::COURTESIES) && words < 2.0 * THRESHOLD {
        return 0.0;
    }
    let mut earlier = before.iter().rev().filter_map(|record| match &record.entry {
        Entry::Prompt(prompt) => Some(clip(&prompt.text, MAX_PROSE_BYTES)),
        _ => None,
    });
    let is_repeated = words < THRESHOLD
        && earlier.by_ref().take(20).any(|text| likeness(text, clip(message, MAX_PROSE_BYTES)) >= SAID_BEFORE_LIKENESS);
    let turn = last_turn(before);
    words
        + [(was_stopped(turn), 1.5), (was_undone(turn), 1.0), (is_repeated, 1.5)]
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, weight)| weight)
            .sum::<f32>()
}

fn last_turn(before: &[Record]) -> &[Record] {
    &before[before
        .iter()
        .rposition(|record| matches!(&record.entry, Entry::Prompt(prompt) if prompt.author != Author::Machine))
        .map_or(0, |at| at + 1)..]
}

/// The user rejected a call or pressed Esc. The hook hears of neither: it only sees a call with no result and no end.
pub(crate) fn was_stopped(turn: &[Record]) -> bool {
    match turn.iter().rev().map(|record| &record.entry).find(|entry| !matches!(entry, Entry::Injected { .. })) {
        Some(Entry::Interrupt | Entry::Call { .. } | Entry::Result { status: Status::Rejected, .. }) => true,
        Some(Entry::Fired(firing)) => firing.response == Response::Asked,
        _ => false,
    }
}

/// An edit of the turn was taken back.
fn was_undone(turn: &[Record]) -> bool {
    let calls = turn.iter().rev().take(60).filter_map(|record| match &record.entry {
        Entry::Call { call, .. } => Some(&call.op),
        _ => None,
    });
    let reverses = |later: &Op, earlier: &Op| match (later, earlier) {
        (Op::Edit { path, edits }, Op::Edit { path: other, edits: first }) => {
            path == other
                && edits.iter().any(|edit| first.iter().any(|first| edit.new == first.old && edit.old == first.new))
        }
        (Op::Shell { command, .. }, Op::Edit { .. } | Op::Write { .. }) => {
            ["git restore ", "git checkout -- ", "git revert "].iter().any(|undo| command.starts_with(undo))
        }
        _ => false,
    };
    calls.clone().enumerate().any(|(at, later)| calls.clone().skip(at + 1).any(|earlier| reverses(later, earlier)))
}
