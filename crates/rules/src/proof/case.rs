//! A draft with its evidence, and the questions about them that several steps of the proof ask.

use std::path::Path;

use twiceshy_core::rule::{Example, Examples, Matcher, Spec};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::matchers::is_obligation;
use twiceshy_judge::programs::family;
use twiceshy_language::{Name, Utterance, are_rivals};

use super::entry::{Catch, Entry, flaw_in, without_past};
use super::near_miss::{self, NearMiss};

pub struct Evidence<'a> {
    /// The user's whole message.
    pub words: &'a Utterance<'a>,
    /// The drafter's own sentence.
    pub lesson: &'a str,
    /// What the agent had just done, latest first.
    pub before: &'a [Example],
    /// The message is plainly about one of those: it objects, names one, or came with a rejection.
    pub is_about_those: bool,
    /// What went through afterwards.
    pub accepted: &'a [Example],
    /// Calls from the history that the check matches.
    pub earlier: &'a [Example],
    pub root: &'a Path,
    /// The project's files.
    pub files: &'a [String],
}

pub(super) struct Case<'a> {
    pub spec: &'a Spec,
    pub evidence: &'a Evidence<'a>,
    /// The latest action before the correction that some valid entry stops.
    pub mistake: Option<&'a Example>,
    /// The entries that are well formed, whether or not they are right.
    pub valid: Vec<Matcher>,
    /// The valid entries together.
    pub whole: Trial,
    /// What the user, or the lesson, says to use.
    advised: Vec<String>,
}

impl<'a> Case<'a> {
    pub(super) fn new(spec: &'a Spec, evidence: &'a Evidence<'a>) -> Self {
        let valid: Vec<Matcher> = spec.matchers.iter().filter(|matcher| flaw_in(matcher).is_none()).cloned().collect();
        let whole = Trial::of(&Spec { matchers: valid.clone(), ..spec.clone() });
        let mistake = evidence.before.iter().find(|example| whole.on_example(example).is_some());
        let advised = [evidence.words.endorsed(), Utterance::new(evidence.lesson).endorsed()].concat();
        Self { spec, evidence, mistake, valid, whole, advised }
    }

    /// The draft with only these entries.
    pub(super) fn spec_with(&self, entries: &[Entry]) -> Spec {
        Spec { matchers: entries.iter().map(|entry| entry.matcher.clone()).collect(), ..self.spec.clone() }
    }

    /// The draft's examples that hold of these entries, and the mistake if there is no other to stop.
    pub(super) fn examples_for(&self, entries: &[Entry]) -> Examples {
        if entries.is_empty() {
            return Examples::default();
        }
        let trial = Trial::of(&self.spec_with(entries));
        let stops = |example: &&Example| trial.on_example(example).is_some();
        let mut stop: Vec<Example> = self.spec.examples.stop.iter().filter(stops).cloned().collect();
        if stop.is_empty()
            && let Some(mistake) = self.mistake.filter(stops)
        {
            let needs_its_past = entries.iter().any(|entry| is_obligation(&entry.matcher));
            stop.push(if needs_its_past { mistake.clone() } else { without_past(mistake) });
        }
        Examples { stop, pass: self.spec.examples.pass.clone() }
    }

    /// The mistake, if this entry stops it.
    pub(super) fn mistake_for(&self, entry: &Entry) -> Option<Catch<'a>> {
        entry.catch(self.mistake?)
    }

    /// Whether what was caught is the same sort of action as the mistake.
    pub(super) fn is_like_the_mistake(&self, entry: &Entry, catch: &Catch) -> bool {
        self.mistake_for(entry).is_some_and(|mistake| entry.signature(&mistake) == entry.signature(catch))
    }

    /// What the check is meant to stop: the mistake, and the drafter's `stop` examples.
    pub(super) fn targets(&self) -> impl Iterator<Item = &Example> {
        self.mistake.into_iter().chain(&self.spec.examples.stop)
    }

    /// Whether what was caught is the same sort of action as one of the targets.
    pub(super) fn is_like_a_target(&self, entry: &Entry, catch: &Catch) -> bool {
        let signature = entry.signature(catch);
        self.targets().filter_map(|example| entry.catch(example)).any(|own| entry.signature(&own) == signature)
    }

    /// The flags, arguments and parts of a path of the mistake that the user named, and that the entry ignores.
    pub(super) fn named_details(&self, entry: &Entry) -> Vec<NearMiss> {
        let mut details = self.mistake_for(entry).map(|mistake| near_miss::of(entry, &mistake)).unwrap_or_default();
        details.retain(|near| near.is_named_in(self.evidence.words));
        details
    }

    pub(super) fn names_one_of(&self, entries: &[Entry]) -> bool {
        entries.iter().any(|entry| entry.is_named_in(self.evidence.words))
    }

    /// Whether the user's words name just what the entry bans, or put a rival in its place.
    pub(super) fn is_named_alone(&self, entry: &Entry) -> bool {
        let details: Vec<String> = self.named_details(entry).iter().flat_map(|near| near.names().cloned()).collect();
        self.has_rival(entry) || entry.is_named_alone(self.evidence.words, &details)
    }

    /// Whether the user named a program that does the job of the one that the entry bans, as pnpm does that of npm.
    pub(super) fn has_rival(&self, entry: &Entry) -> bool {
        let Matcher::Command(command) = &entry.matcher else { return false };
        let program = family(&command.program);
        Name::Rival.all().any(|other| are_rivals(other, program) && self.evidence.words.mentions(other))
            && self.spec.instead.as_deref().is_none_or(|instead| instead.split(' ').next() != Some(program))
            && self.advised_but_banned(entry).is_none()
    }

    /// What the user said to use, if the entry bans it outright and does not stop the mistake.
    pub(super) fn advised_but_banned(&self, entry: &Entry) -> Option<&String> {
        if matches!(&entry.matcher, Matcher::Command(own) if own.is_limited()) {
            return None;
        }
        let name = self.advised.iter().find(|name| entry.bans(name))?;
        self.mistake_for(entry).is_none().then_some(name)
    }
}
