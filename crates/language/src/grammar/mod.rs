//! Reads a short, direct order whose every word it accounts for, about a thing that it can identify.
//!
//! It never guesses. A sentence with a word left over, a thing that it does not know, or a check that could not fire,
//! is declined as a whole.

mod ban;
mod change;
mod check;
mod clause;
mod code;
mod command;
mod demand;
mod form;
mod idioms;
pub mod lesson;
mod limits;
mod naming;
mod obligation;
mod path;
mod plain;
mod prose;
mod shape;
mod step;
mod thing;
mod venue;

pub use check::confine;
use clause::{Clause, Parts};
pub use limits::TEST_PATHS;
pub use obligation::examples as obligation_examples;
pub use path::sample_path;
use twiceshy_core::effect::Effects;
use twiceshy_core::rule::{Example, Matcher, Spec};

use crate::token::Sentence;
use crate::{Cue, Kind, Utterance, Words, is_ordinary};

const MAX_SENTENCE_TOKENS: usize = 60;
/// Advice enters the agent's context as it is, so it must be short.
const MAX_ADVICE_BYTES: usize = 240;
/// A longer message is a brief or a paste, whose "never" may be about the task.
const MAX_MESSAGE_BYTES: usize = 600;

/// What settles the meaning of a word. It is only asked once a sentence has the form of an order.
pub trait Surroundings {
    /// What the agent has just done.
    fn effects(&self) -> &Effects;

    /// The project's files.
    fn files(&self) -> &[String];
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// One message among many, most of which are no lesson.
    Conversation,
    /// Given to `teach`, or a line of an instruction file.
    Instruction,
}

/// For how long the words are meant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Duration {
    /// The words say "for now", or are usually about the task at hand: "Don't commit."
    Passing,
    #[default]
    Unsaid,
    Lasting,
}

#[derive(Clone, Debug, Default)]
pub struct Order {
    /// In the person's words, without a leading "No,".
    pub text: String,
    /// `None` for advice.
    pub check: Option<Check>,
    pub duration: Duration,
    /// The user said "for now" or the like. `duration` can be `Passing` without that.
    pub is_for_now: bool,
    pub everywhere: bool,
    /// It says "prefer".
    pub is_leaning: bool,
    /// It says "ask before".
    pub asks_first: bool,
    /// It says what should happen in the place of the act: a replacement, or that the user will do it.
    pub has_alternative: bool,
    /// It is a bare "no X", which in a conversation may also be an answer or a report.
    pub is_terse: bool,
    /// It says to use something that the grammar cannot identify, so those words could be anything.
    pub has_unknown_choice: bool,
}

/// The part of a rule that says what to stop. Its examples hold, and the caller chooses its action.
#[derive(Clone, Debug)]
pub struct Check {
    /// A few words for the rule's id.
    pub name: String,
    pub spec: Spec,
}

impl Check {
    fn new(name: &str, matchers: Vec<Matcher>, stop: Example) -> Self {
        let mut spec = Spec { matchers, ..Spec::default() };
        spec.examples.stop.push(stop);
        Self { name: name.to_owned(), spec }
    }

    fn passing(mut self, example: Example) -> Self {
        self.spec.examples.pass.push(example);
        self
    }
}

/// What the grammar made of a message.
#[derive(Debug, Default)]
pub struct ParsedOrders {
    pub orders: Vec<Order>,
    /// The sentences that were declined.
    pub unread: Vec<String>,
    /// One of those says more than an opening word or an order's reason. It may show that an order is only quoted, or
    /// describes what is about to change.
    pub has_other_business: bool,
}

pub fn read(utterance: &Utterance, setting: Setting, surroundings: &dyn Surroundings) -> ParsedOrders {
    let declined = || ParsedOrders {
        orders: Vec::new(),
        unread: utterance.sentences.iter().map(|sentence| sentence.text.to_owned()).collect(),
        has_other_business: true,
    };
    if setting == Setting::Conversation && utterance.bytes > MAX_MESSAGE_BYTES {
        return declined();
    }
    let mut reading = ParsedOrders::default();
    let mut sentences = utterance.sentences.as_slice();
    while let [first, rest @ ..] = sentences {
        // "Don't use npm. Use pnpm." is one order.
        let joined = sentences.get(..2).and_then(|pair| {
            let is_demand = |sentence| demand::order(sentence, Setting::Instruction, surroundings).is_some();
            ban_in(pair, surroundings).filter(|_| !pair.iter().any(is_demand))
        });
        let order = joined.clone().or_else(|| order_in(first, setting, surroundings));
        sentences = &rest[usize::from(joined.is_some())..];
        match order {
            Some(order) => reading.orders.push(order),
            // The other sentences may hold only under a condition or an exception that is stated in this one.
            None if first.words().has(Cue::Qualifier) || first.words().has(Cue::Temporary) => return declined(),
            // "Add this to the README:" introduces lines that are not addressed to the agent.
            None if first.introduces() => return declined(),
            None => {
                reading.has_other_business |= !lesson::only_accompanies(first, !reading.orders.is_empty());
                reading.unread.push(first.text.to_owned());
            }
        }
    }
    reading
}

/// Whether a message that was declined as a whole opens or closes with an order, as before or after a pasted log.
pub fn has_order_at_an_end(utterance: &Utterance, surroundings: &dyn Surroundings) -> bool {
    let ends = utterance.sentences.first().into_iter().chain(utterance.sentences.last());
    let mut orders = ends.filter_map(|sentence| order_in(sentence, Setting::Conversation, surroundings));
    orders.any(|order| !order.is_for_now && !order.is_terse)
}

fn order_in(sentence: &Sentence, setting: Setting, surroundings: &dyn Surroundings) -> Option<Order> {
    if !is_direct(sentence) {
        return None;
    }
    let obligation = || {
        let is_lasting = sentence.words().has(Cue::Lasting) || sentence.words().has(Cue::Absolute);
        let check = obligation::read(sentence.words(), is_lasting)?;
        let duration = if is_lasting { Duration::Lasting } else { Duration::Unsaid };
        let everywhere = sentence.words().has(Cue::Everywhere);
        Some(Order { text: rule_text(sentence), check: Some(check), duration, everywhere, ..Order::default() })
    };
    obligation()
        .or_else(|| demand::order(sentence, setting, surroundings))
        .or_else(|| ban_in(std::slice::from_ref(sentence), surroundings))
        .or_else(|| advice(sentence))
}

fn is_direct(sentence: &Sentence) -> bool {
    !sentence.is_question() && !sentence.introduces() && sentence.tokens.len() <= MAX_SENTENCE_TOKENS
}

fn ban_in(sentences: &[Sentence], surroundings: &dyn Surroundings) -> Option<Order> {
    if !sentences.iter().all(is_direct) {
        return None;
    }
    let tokens: Vec<_> = sentences.iter().map(|sentence| clause::with_lists_joined(sentence.words())).collect();
    let clauses: Vec<_> = tokens.iter().map(|sentence| Clause::all(Words(sentence))).collect();
    let parts = Parts::read(&clauses)?;
    let first_of = |words: Words| words.0.first().map(|token| token.text.to_owned());
    let is_the_choice = |words: Words| parts.choice.is_some_and(|choice| first_of(choice) == first_of(words));
    let text_of = |sentence: &Sentence| match sentence.words().after(Cue::ObjectionWord) {
        // Without its comma, "no use pnpm" would tell later agents the opposite.
        Some(rest) if rest.after(Cue::Use).is_some_and(is_the_choice) => text_from(sentence, rest),
        _ => rule_text(sentence),
    };
    let text = sentences.iter().map(text_of).collect::<Vec<_>>().join(" ");
    Some(Order { text, ..ban::order(&parts, surroundings)? })
}

/// Reads an order that no check can hold, such as "Always write the test first."
fn advice(sentence: &Sentence) -> Option<Order> {
    let mut words = sentence.words();
    let after_opening = loop {
        words = words.after_pause();
        match words.after(Cue::AdviceOpening) {
            Some(rest) => break rest.after_pause(),
            None => words = words.after(Cue::Filler).or_else(|| words.after(Cue::ObjectionWord))?,
        }
    };
    let opened = after_opening.skip(Cue::AdviceLead);
    let object = opened.after(Cue::Imperative).filter(|object| !object.is_empty())?;
    // A one-character verb may be just the start of a longer word, as 用 (use) is in 用户 (user).
    // It counts as a verb only after a word such as 要 (must).
    let is_one_character = opened.0[0].is_han() && object.len() + 1 == opened.len();
    let is_order = !(is_one_character && object.0[0].is_han() && opened.len() == after_opening.len());
    let stands_alone = !words.has(Cue::Pointing) && !words.has(Cue::Temporary);
    (is_order && stands_alone && sentence.text.len() <= MAX_ADVICE_BYTES).then(|| Order {
        text: rule_text(sentence),
        duration: Duration::Lasting,
        everywhere: words.has(Cue::Everywhere),
        ..Order::default()
    })
}

/// The sentence as a rule's text: without the "No," that opened it, and with a capital.
fn rule_text(sentence: &Sentence) -> String {
    let is_said = |clause: &Words| !clause.is(Cue::ObjectionWord) && !clause.skip(Cue::Filler).is_empty();
    let opening = sentence.words().clauses().find(is_said);
    opening.map_or_else(|| sentence.text.to_owned(), |opening| text_from(sentence, opening))
}

fn text_from(sentence: &Sentence, opening: Words) -> String {
    let text = &sentence.text[opening.0[0].span.start..];
    let text = if text.contains("/**") || text.contains("**/") { text.to_owned() } else { text.replace("**", "") };
    let first = &opening.0[0];
    // A name such as npm keeps its small letter.
    let is_ordinary_word = first.kind == Kind::Word && first.text.is_ascii() && is_ordinary(&first.key);
    if is_ordinary_word { text[..1].to_uppercase() + &text[1..] } else { text }
}
