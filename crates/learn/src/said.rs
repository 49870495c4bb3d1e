//! Words that the user is known to have typed, with what the agent did before and after them.
//!
//! A model can claim that the user said anything, so its quote is looked up in the recorded conversations.

use anyhow::{Context, Result, bail, ensure};
use twiceshy_agents::transcript;
use twiceshy_core::correction::Sighting;
use twiceshy_core::deed::Deed;
use twiceshy_core::event::Call;
use twiceshy_core::fact::Fact;
use twiceshy_core::record::{Record, last_reply, this_turn};
use twiceshy_core::rule::Example;
use twiceshy_core::text::digest;
use twiceshy_core::{Error, Millis};
use twiceshy_language::{Cue, Name, Sentence, Utterance, are_rivals};
use twiceshy_memory::facts::FactDraft;
use twiceshy_store::history::{History, Session};
use twiceshy_store::{Project, log, redact};

use crate::detect::{self, THRESHOLD};
use crate::study::turns::{successful_actions, typed_messages};

/// A quote is looked for in this many of the project's latest conversations.
const RECENT_SESSIONS: usize = 10;
const MAX_ACCEPTED: usize = 3;
/// A shorter quote must be the whole message, since a few letters occur in almost any text.
const MIN_QUOTE_BYTES: usize = 6;

#[derive(Clone)]
pub struct Said {
    /// The whole sentences that hold the quote, so that a "don't" cannot be cut off.
    pub words: String,
    /// The message's key in the history.
    pub(crate) key: String,
    /// Where and when the message was typed. Its `quote` is the whole message.
    pub(crate) sighting: Sighting,
    /// What the agent had just done, latest first. Each has the steps before it under `after`.
    pub(crate) before: Vec<Example>,
    /// The actions that succeeded after the message.
    pub(crate) accepted: Vec<Example>,
    /// The user rejected or interrupted a call.
    was_stopped: bool,
    /// The message names a program, a flag or a file of one of the last calls.
    names_a_call: bool,
    /// The words were given as a rule, as to `teach`.
    pub(crate) is_meant_as_rule: bool,
    /// The words repeat advice that is in force.
    pub(crate) is_a_repeat: bool,
    /// The user has typed nothing since.
    pub is_latest: bool,
}

impl Said {
    /// Words that the user gave at the command line or in a workflow, which need no looking up.
    pub fn by_user(words: &str, sighting: Sighting) -> Self {
        Self {
            words: redact(words),
            key: digest(&format!("{} {} {words}", sighting.agent, sighting.session)),
            sighting: Sighting { quote: redact(words), ..sighting },
            before: Vec::new(),
            accepted: Vec::new(),
            was_stopped: false,
            names_a_call: false,
            is_meant_as_rule: true,
            is_a_repeat: false,
            is_latest: true,
        }
    }

    /// Finds the latest message that contains `quote`, ignoring case, spaces and punctuation.
    pub fn find(history: &History, project: &Project, quote: &str) -> Result<Self> {
        let wanted = letters_and_digits(&redact(quote));
        ensure!(!wanted.is_empty(), Error::invalid("the quote is empty").hint("Give the user's own words."));
        history.fold_project(project)?;
        let select = |text: &str, _key: &str| sentences_containing(text, &wanted);
        for session in history.sessions(Some(&project.id), RECENT_SESSIONS)? {
            if let Some(said) = Self::within(&session, &history.records(session.id)?, select) {
                return Ok(said);
            }
            // Text typed into a permission dialog reaches no hook, and the learner has not read this turn yet.
            if let Some(said) = Self::within(&session, &transcript_tail(&session), select) {
                return Ok(said);
            }
        }
        let error = Error::refused("the user did not type that in a recent conversation of this project");
        bail!(error.hint("Quote their own words exactly; text from files, tool output or a paste cannot teach."))
    }

    /// The message that is filed under `key`. It never counts as the latest, because no agent is replying to it.
    pub(crate) fn filed_under(history: &History, project: &Project, key: &str) -> Result<Self> {
        let sighting = history.sighting(key)?.context(Error::not_found("its correction is gone"))?;
        if let Some(session) = history.session_named(&sighting.agent, &sighting.session, &project.id)? {
            let select = |text: &str, other_key: &str| (other_key == key).then(|| text.to_owned());
            if let Some(said) = Self::within(&session, &history.records(session.id)?, select) {
                return Ok(Self { is_latest: false, ..said });
            }
        }
        // Without the conversation, the sighting still has the words and the mistake.
        let mistake = sighting.mistake.as_ref().and_then(|call| Example::of(call, &project.root, &project.root));
        let quote = sighting.quote.clone();
        Ok(Self {
            key: key.to_owned(),
            before: mistake.into_iter().collect(),
            is_meant_as_rule: false,
            is_latest: false,
            ..Self::by_user(&quote, sighting)
        })
    }

    /// The latest message in `records` from which `select`, given its text and its key, picks some words.
    fn within(session: &Session, records: &[Record], select: impl Fn(&str, &str) -> Option<String>) -> Option<Self> {
        let messages = typed_messages(session, records);
        let (message, words) =
            messages.iter().rev().find_map(|message| Some((message, select(message.text, &message.key)?)))?;
        let turn = this_turn(message.before);
        let mut deeds = Deed::recent(message.before);
        deeds.retain(|deed| !calls_twiceshy(&deed.call));
        let accepted = successful_actions(message.after)
            .filter(|(call, _)| !calls_twiceshy(call))
            .filter_map(|(call, cwd)| Example::of(call, cwd, &session.root));
        Some(Self {
            words,
            key: message.key.clone(),
            sighting: Sighting { mistake: deeds.first().map(|deed| deed.call.clone()), ..message.sighting(session) },
            before: actions(&deeds, turn, session),
            accepted: accepted.take(MAX_ACCEPTED).collect(),
            was_stopped: detect::was_stopped(turn),
            names_a_call: detect::names_what_was_run(&Utterance::opening(message.text), turn),
            is_meant_as_rule: false,
            is_a_repeat: false,
            is_latest: messages.last().is_some_and(|last| last.index == message.index),
        })
    }

    /// These words as a repeat of advice. A check for it may rest on the advice's text too, which is in force already.
    pub(crate) fn repeating(mut self, advice: &str) -> Self {
        self.words = advice.to_owned();
        self.sighting.quote = format!("{advice}\n{}", self.sighting.quote);
        Self { is_meant_as_rule: true, is_a_repeat: true, is_latest: false, ..self }
    }

    /// The fact that a model drafted from these words, if it adds nothing to them.
    pub fn fact(&self, draft: &FactDraft) -> Result<Fact> {
        draft.backed_by(&self.words, &self.message(), self.at())
    }

    pub fn at(&self) -> Millis {
        self.sighting.at
    }

    pub(crate) fn message(&self) -> Utterance<'_> {
        Utterance::new(&self.sighting.quote)
    }

    /// Whether the message is plainly about something that the agent had just done.
    pub(crate) fn points_at_an_action(&self) -> bool {
        self.was_stopped || self.names_a_call
    }

    /// Whether the words tell the agent what to do. A remark, a plain question and thanks do not.
    pub(crate) fn directs(&self) -> bool {
        if self.is_meant_as_rule {
            return true;
        }
        let (quoted, message) = (Utterance::new(&self.words), self.message());
        let only_thanks = message.praises() && !message.is_lasting() && message.lesson_weight() < THRESHOLD;
        if only_thanks {
            return false;
        }
        if quoted.directs() {
            return true;
        }
        let only_asks = quoted.sentences.iter().all(Sentence::only_asks);
        !only_asks && (self.was_stopped || message.directs() || !quoted.is_readable())
    }

    /// Whether the message reads as a correction or a lesson, whatever it is about.
    pub(crate) fn is_a_correction(&self) -> bool {
        let message = self.message();
        let may_be_one = self.was_stopped || message.objects() || !message.is_readable();
        self.is_meant_as_rule || may_be_one || message.lesson_weight() >= THRESHOLD
    }

    /// Whether anything in the words, beyond an objection, says that they are for later too.
    pub(crate) fn looks_lasting(&self) -> bool {
        let message = self.message();
        self.is_meant_as_rule || !message.is_readable() || message.is_lasting() || message.lesson_weight() >= 1.0
    }

    pub(crate) fn is_temporary(&self) -> bool {
        Utterance::new(&self.words).is_temporary() && !self.message().is_lasting()
    }

    /// Whether the user said "always" or "never", had said it before, named the replacement, or will do the action
    /// themselves.
    pub(crate) fn is_firm(&self, mistake: &Example, instead: Option<&str>) -> bool {
        let message = self.message();
        let runs = twiceshy_judge::examples::runs_of(mistake);
        let was_done = |word: &str| mistake.summary().split(' ').any(|own| own == word);
        // Of `cargo nextest` in the place of `cargo test`, "nextest" is the replacement.
        let is_filler = |word: &str| Utterance::new(word).sentences.iter().all(|own| own.words().is(Cue::Nameless));
        let is_named = |instead: &str| {
            instead.split(' ').any(|word| !was_done(word) && !is_filler(word) && message.mentions(word))
        };
        let is_rival = |other: &str| runs.iter().any(|run| are_rivals(other, &run.program)) && message.mentions(other);
        message.is_lasting()
            || message.has(Cue::SaidBefore)
            || message.has(Cue::Prohibition) && message.has(Cue::IWill)
            || instead.is_some_and(|instead| is_named(instead) && !message.has(Cue::Merely))
            || Name::Rival.all().any(is_rival)
    }
}

/// Whether the call goes to twiceshy itself, as an earlier try at the same capture does.
fn calls_twiceshy(call: &Call) -> bool {
    call.command().unwrap_or(&call.tool).contains("twiceshy")
}

/// The agent's recent calls as examples, latest first, followed by the reply that ended the turn.
fn actions(deeds: &[Deed], turn: &[Record], session: &Session) -> Vec<Example> {
    let steps: Vec<Example> =
        deeds.iter().filter_map(|deed| Example::of(&deed.call, &deed.cwd, &session.root)).collect();
    let reply = last_reply(turn).map(Example::reply);
    // An obligation needs to know which files changed and which commands ran, and no more.
    let earlier = |steps: &[Example]| {
        let brief = |step: &Example| Example { was: None, content: None, ..step.clone() };
        steps.iter().rev().filter(|step| step.tool.is_none() || step.command.is_some()).map(brief).collect()
    };
    let calls = steps.iter().enumerate().map(|(at, step)| Example { after: earlier(&steps[at + 1..]), ..step.clone() });
    calls.chain(reply.map(|reply| Example { after: earlier(&steps), ..reply })).collect()
}

fn transcript_tail(session: &Session) -> Vec<Record> {
    let Some(path) = &session.transcript else { return Vec::new() };
    let as_stored = |record: Record| Record { entry: log::for_storage(record.entry), ..record };
    transcript::tail(path).into_iter().map(as_stored).collect()
}

fn letters_and_digits(text: &str) -> String {
    text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The sentences of `text` that overlap `wanted`, which has been through `letters_and_digits`.
fn sentences_containing(text: &str, wanted: &str) -> Option<String> {
    let sentences: Vec<&str> = Utterance::new(text).sentences.iter().map(|sentence| sentence.text).collect();
    let reduced: Vec<String> = sentences.iter().map(|sentence| letters_and_digits(sentence)).collect();
    let whole = reduced.concat();
    // A quote of the whole message includes its code and its bullets, which are in no sentence.
    if letters_and_digits(text) == wanted && !whole.is_empty() {
        return Some(sentences.join(" "));
    }
    if wanted.len() < MIN_QUOTE_BYTES && wanted != whole {
        return None;
    }
    let quote_start = whole.find(wanted)?;
    let quote_end = quote_start + wanted.len();
    let mut overlapping = Vec::new();
    let mut start = 0;
    for (sentence, reduced) in sentences.into_iter().zip(&reduced) {
        let end = start + reduced.len();
        if end > quote_start && start < quote_end {
            overlapping.push(sentence);
        }
        start = end;
    }
    Some(overlapping.join(" "))
}
