//! Whether a message looks like a lesson, wants anything, and is meant to last.

use super::Utterance;
use crate::{Cue, Sentence, Words, cue};

/// In a message with more prose than this, weak cues add up by chance.
const LONG_BYTES: usize = 500;

/// A polite phrase such as "never mind" can reach this weight with no lesson in it.
const MAX_COURTESY_WEIGHT: f32 = 3.5;

/// What each sign of a lesson weighs. A sign counts once, however many of its phrases occur.
const LESSON_SIGNS: &[(Cue, f32)] = &[
    (Cue::Guidance, 3.0),
    (Cue::Future, 3.0),
    (Cue::SaidBefore, 3.0),
    (Cue::Absolute, 3.0),
    (Cue::HouseStyle, 3.0),
    (Cue::Preference, 3.0),
    (Cue::Tongue, 3.0),
    (Cue::Consistency, 3.0),
    (Cue::Prohibition, 2.0),
    (Cue::Recommendation, 2.0),
    (Cue::Reproach, 2.0),
    (Cue::Swap, 1.5),
    (Cue::Reach, 1.5),
    (Cue::Norm, 1.0),
    (Cue::Emphasis, 0.5),
];

impl Sentence<'_> {
    /// Whether it is a plain question: not a request, not a reproach, and with no ban in front of it.
    pub fn only_asks(&self) -> bool {
        let words = self.words();
        let wants = [Cue::Polite, Cue::Reproach, Cue::Guidance, Cue::SaidBefore];
        // "Don't we use pnpm here?" expects a yes.
        let expects_a_yes = words.has(Cue::Dont) && (words.has(Cue::HouseStyle) || words.has(Cue::Recommendation));
        let opens_with_ban = || {
            let first = words.clauses().next().filter(|first| first.len() > 1 && first.len() < words.len());
            first.is_some_and(|first| [Cue::No, Cue::Never, Cue::Dont].into_iter().any(|cue| first.starts_with(cue)))
        };
        self.is_question() && !wants.into_iter().any(|cue| words.has(cue)) && !expects_a_yes && !opens_with_ban()
    }
}

impl Utterance<'_> {
    /// How much its words look like a lesson.
    pub fn lesson_weight(&self) -> f32 {
        let weight: f32 = LESSON_SIGNS.iter().filter(|(cue, _)| self.has(*cue)).map(|(_, weight)| weight).sum();
        let is_long = self.sentences.iter().map(|sentence| sentence.text.len()).sum::<usize>() > LONG_BYTES;
        if weight <= MAX_COURTESY_WEIGHT && self.is_courtesy() {
            0.0
        } else if is_long {
            (weight - 0.5).max(0.0)
        } else {
            weight
        }
    }

    fn is_courtesy(&self) -> bool {
        self.clauses().next().is_some() && self.sentences[0].words().has(Cue::Courtesy)
    }

    pub fn objects(&self) -> bool {
        self.has(Cue::Objection) && !self.has(Cue::Courtesy)
    }

    pub fn praises(&self) -> bool {
        self.has(Cue::Praise) && !self.objects()
    }

    /// The topic of the message. Of several, the first in the cue file is taken.
    pub fn category(&self) -> &'static str {
        let found: Vec<&str> =
            self.sentences.iter().flat_map(|sentence| sentence.words().values(Cue::Category)).collect();
        if found.is_empty() {
            return "general";
        }
        static IN_ORDER: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| cue::values(Cue::Category));
        IN_ORDER.iter().find(|category| found.contains(category)).unwrap_or(&"general")
    }

    /// Whether it says "always", "never", "from now on" or the like, and not in a question.
    pub fn is_lasting(&self) -> bool {
        let telling = self.sentences.iter().filter(|sentence| !sentence.only_asks());
        telling.flat_map(|sentence| sentence.words().clauses()).any(is_lasting)
    }

    /// Whether it is about the moment: "for now", "until tomorrow".
    pub fn is_temporary(&self) -> bool {
        // "The fix isn't deployed yet" gives a reason, and sets no time.
        let is_a_reason = |clause: Words| {
            (clause.starts_with(Cue::Article) || clause.starts_with(Cue::Remark)) && clause.mentions("yet")
        };
        let sets_a_time =
            |clause: Words| clause.starts_with(Cue::NotYet) || clause.has(Cue::Temporary) && !is_a_reason(clause);
        self.clauses().any(sets_a_time) && !self.is_lasting()
    }

    /// Whether it wants anything to be done or left alone. A remark and a plain question do not.
    pub fn directs(&self) -> bool {
        let directs = |sentence: &Sentence| {
            let is_order = |clause: Words| {
                let clause = clause.skip(Cue::Filler);
                clause.starts_with(Cue::Imperative) || clause.starts_with(Cue::Verb)
            };
            let words = sentence.words();
            let cues = [Cue::Directive, Cue::Norm, Cue::Emphasis, Cue::Banned, Cue::ReadOnly];
            sentence.is_question()
                || cues.into_iter().any(|cue| words.has(cue))
                || LESSON_SIGNS.iter().any(|&(cue, weight)| weight > 1.0 && cue != Cue::Absolute && words.has(cue))
                || words.clauses().any(is_lasting)
                || words.clauses().any(is_order)
        };
        self.sentences.iter().filter(|sentence| !sentence.only_asks()).any(directs)
    }
}

fn is_lasting(clause: Words) -> bool {
    const LASTING: [Cue; 5] = [Cue::Lasting, Cue::Absolute, Cue::Habit, Cue::DontUse, Cue::Never];
    clause.0.iter().enumerate().any(|(at, token)| match &*token.key {
        "always" | "never" => adverb_gives_order(clause.up_to(at).skip(Cue::Filler), clause.from(at + 1)),
        _ => LASTING.into_iter().any(|cue| clause.from(at).starts_with(cue)),
    })
}

/// Whether an "always" or "never" between these words gives an order. In "I'd never have guessed" it only describes.
fn adverb_gives_order(before: Words, after: Words) -> bool {
    let follows_subject =
        before.0.last().is_none_or(|last| matches!(&*last.key, "you" | "we" | "and" | "to" | "please"))
            || before.ending_in(Cue::Obliging).is_some();
    let is_past = before.is_empty() && after.0.first().is_some_and(|next| next.key.ends_with("ed"));
    follows_subject && !is_past || after.starts_with(Cue::Imperative) || after.starts_with(Cue::Verb)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_order_is_lasting() {
        for (text, is_lasting) in [
            ("that wiped my data, never do that again", true),
            ("it must never happen here", true),
            ("we always squash", true),
            ("以后别这么干", true),
            ("I'd never have thought of that", false),
            ("just curious, never looked into it", false),
            ("it always fails on Mondays", false),
            ("do we always have to use mocks?", false),
        ] {
            assert_eq!(Utterance::new(text).is_lasting(), is_lasting, "{text}");
        }
    }
}
