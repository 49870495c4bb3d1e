//! Words that the user is known to have typed, with what stood around them.

use anyhow::{Context, Result, bail, ensure};
use twiceshy_agents::transcript;
use twiceshy_core::Millis;
use twiceshy_core::correction::Sighting;
use twiceshy_core::deed::Deed;
use twiceshy_core::event::Call;
use twiceshy_core::fact::Fact;
use twiceshy_core::record::{Record, last_reply, this_turn};
use twiceshy_core::rule::Example;
use twiceshy_core::text::digest;
use twiceshy_language::{Cue, Name, Sentence, Utterance, are_rivals};
use twiceshy_memory::facts::FactDraft;
use twiceshy_store::history::{History, Session};
use twiceshy_store::{Project, redact};

use crate::detect::{self, THRESHOLD};
use crate::study::{accepted, typed};

/// A quote is looked for in a project's latest conversations.
const RECENT_SESSIONS: usize = 10;
const MAX_ACCEPTED: usize = 3;
/// A few letters out of a longer message are no quote.
const LEAST_QUOTE_BYTES: usize = 6;

pub struct Said {
    /// The whole sentences that hold the quote, so that a "don't" cannot be cut off.
    pub words: String,
    pub(crate) key: String,
    /// Its `quote` is the whole message.
    pub(crate) sighting: Sighting,
    /// What the agent had just done, latest first. Each has the steps before it under `after`.
    pub(crate) before: Vec<Example>,
    pub(crate) accepted: Vec<Example>,
    /// The user rejected or interrupted a call.
    was_stopped: bool,
    names_a_call: bool,
    /// The words were given as a rule, as to `teach`.
    pub(crate) is_meant_as_rule: bool,
    /// The user has typed nothing since.
    pub is_latest: bool,
}

fn squeezed(text: &str) -> String {
    text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Said {
    /// The user speaks for themselves, at the command line or in a workflow.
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
            is_latest: true,
        }
    }

    pub fn find(history: &History, project: &Project, quote: &str) -> Result<Self> {
        let wanted = squeezed(&redact(quote));
        ensure!(!wanted.is_empty(), "the quote is empty. Give the user's own words.");
        history.fold_project(project)?;
        for session in history.sessions(Some(&project.id), RECENT_SESSIONS)? {
            // Text typed into a permission dialog reaches no hook, and the learner has not read this turn yet.
            let from_transcript = || {
                let records = session.transcript.as_deref().map(transcript::tail).unwrap_or_default().into_iter();
                records
                    .map(|record| Record { entry: twiceshy_store::log::for_storage(record.entry), ..record })
                    .collect()
            };
            let within = |records: Vec<Record>| Self::within(&session, &records, |text, _| holding(text, &wanted));
            if let Some(said) = within(history.records(session.id)?).or_else(|| within(from_transcript())) {
                return Ok(said);
            }
        }
        bail!(
            "the user did not type that in a recent conversation of this project. Quote their own words exactly; text \
             from files, tool output or a paste cannot teach."
        )
    }

    /// The message that is filed under `key`. It is never the latest, since nobody is answering it.
    pub(crate) fn filed_under(history: &History, project: &Project, key: &str) -> Result<Self> {
        let sighting = history.sighting(key)?.context("its correction is gone")?;
        let session = history.session_named(&sighting.agent, &sighting.session, &project.id)?;
        let records = session.as_ref().map(|session| history.records(session.id)).transpose()?.unwrap_or_default();
        let whole = |text: &str, own: &str| (own == key).then(|| text.to_owned());
        let said = session.and_then(|session| Self::within(&session, &records, whole)).unwrap_or_else(|| {
            let mistake = sighting.mistake.as_ref().and_then(|call| Example::of(call, &project.root, &project.root));
            let alone = Self::by_user(&sighting.quote.clone(), sighting);
            Self { key: key.to_owned(), before: mistake.into_iter().collect(), is_meant_as_rule: false, ..alone }
        });
        Ok(Self { is_latest: false, ..said })
    }

    /// `quoted` is given each typed message with its key, and returns the words that are wanted of it.
    fn within(session: &Session, records: &[Record], quoted: impl Fn(&str, &str) -> Option<String>) -> Option<Self> {
        let typed = typed(session, records);
        let (number, words) =
            typed.iter().enumerate().rev().find_map(|(number, (_, text, key))| Some((number, quoted(text, key)?)))?;
        let (at, text, key) = &typed[number];
        let (before, after) =
            (&records[..*at], &records[at + 1..typed.get(number + 1).map_or(records.len(), |next| next.0)]);
        let mut deeds = Deed::recent(before);
        deeds.retain(|deed| !is_own(&deed.call));
        let accepted = accepted(after).filter(|(call, _)| !is_own(call));
        let sighting = Sighting {
            agent: session.agent.clone(),
            session: session.name.clone(),
            at: records[*at].at,
            quote: (*text).to_owned(),
            mistake: deeds.first().map(|deed| deed.call.clone()),
            ..Sighting::default()
        };
        Some(Self {
            words,
            key: key.clone(),
            sighting,
            before: actions(&deeds, this_turn(before), session),
            accepted: accepted
                .filter_map(|(call, cwd)| Example::of(call, cwd, &session.root))
                .take(MAX_ACCEPTED)
                .collect(),
            was_stopped: detect::was_stopped(this_turn(before)),
            names_a_call: detect::names_what_was_run(&Utterance::opening(text), this_turn(before)),
            is_meant_as_rule: false,
            is_latest: number + 1 == typed.len(),
        })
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

    /// Whether the words want anything. A remark and a plain question do not.
    pub(crate) fn directs(&self) -> bool {
        let (quoted, message) = (Utterance::new(&self.words), self.message());
        let only_asks = quoted.sentences.iter().all(Sentence::only_asks);
        let may_direct = || self.was_stopped || message.directs() || !quoted.is_readable();
        let only_thanks = message.praises() && !message.is_lasting() && message.lesson_weight() < THRESHOLD;
        self.is_meant_as_rule || !only_thanks && (quoted.directs() || !only_asks && may_direct())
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

    /// The user said "always" or "never", had said it before, named the replacement, or keeps the act for themselves.
    pub(crate) fn is_firm(&self, mistake: &Example, instead: Option<&str>) -> bool {
        let message = self.message();
        let runs = twiceshy_judge::examples::runs_of(mistake);
        let was_done = |word: &str| mistake.summary().split(' ').any(|own| own == word);
        // Of `cargo nextest` in the place of `cargo test`, "nextest" is the replacement.
        let is_named = |instead: &str| instead.split(' ').any(|word| !was_done(word) && message.mentions(word));
        let is_rival = |other: &str| runs.iter().any(|run| are_rivals(other, &run.program)) && message.mentions(other);
        message.is_lasting()
            || message.has(Cue::SaidBefore)
            || message.has(Cue::Prohibition) && message.has(Cue::IWill)
            || instead.is_some_and(|instead| is_named(instead) && !message.has(Cue::Merely))
            || Name::Rival.all().any(is_rival)
    }
}

/// A call to twiceshy itself, such as an earlier try at this capture.
fn is_own(call: &Call) -> bool {
    call.command().unwrap_or(&call.tool).contains("twiceshy")
}

/// The deeds, and then the reply that ended the turn.
fn actions(deeds: &[Deed], turn: &[Record], session: &Session) -> Vec<Example> {
    let steps: Vec<Example> =
        deeds.iter().filter_map(|deed| Example::of(&deed.call, &deed.cwd, &session.root)).collect();
    let reply = last_reply(turn).map(Example::reply);
    // An obligation needs to know which files changed and which commands ran, and no more.
    let earlier = |steps: &[Example]| {
        let brief = |step: &Example| Example { was: None, content: None, ..step.clone() };
        steps.iter().rev().filter(|step| step.tool.is_none()).map(brief).collect()
    };
    let calls = steps.iter().enumerate().map(|(at, step)| Example { after: earlier(&steps[at + 1..]), ..step.clone() });
    calls.chain(reply.map(|reply| Example { after: earlier(&steps), ..reply })).collect()
}

/// The sentences of `text` that hold `wanted`.
fn holding(text: &str, wanted: &str) -> Option<String> {
    let sentences: Vec<&str> = Utterance::new(text).sentences.iter().map(|sentence| sentence.text).collect();
    let squeezed: Vec<String> = sentences.iter().map(|sentence| squeezed(sentence)).collect();
    let whole = squeezed.concat();
    // A model that quotes the whole message also quotes its code and its bullets.
    if self::squeezed(text) == wanted && !whole.is_empty() {
        return Some(sentences.join(" "));
    }
    let start = whole.find(wanted).filter(|_| wanted.len() >= LEAST_QUOTE_BYTES || wanted == whole)?;
    let mut end = 0;
    let overlapping = sentences.iter().zip(&squeezed).filter(|(_, own)| {
        end += own.len();
        end > start && end - own.len() < start + wanted.len()
    });
    Some(overlapping.map(|(sentence, _)| *sentence).collect::<Vec<_>>().join(" "))
}
