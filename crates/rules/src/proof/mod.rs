//! Judges each entry of a drafted `match` by what it does. Those that pass are kept, and the rest are held back.
//!
//! An entry has to pass the draft's own `pass` examples, the replacement and what was accepted afterwards. It is held
//! back if it stops everyday work or earlier calls that the user did not name, or a near miss that their words leave
//! out. What else it would stop is put to the drafter as a question.

mod entry;
mod everyday;
mod near_miss;
mod repository;
mod seen;

use std::path::Path;

use entry::{Catch, Entry};
pub use seen::same_action;
use serde_json::json;
use twiceshy_core::rule::{Action, Example, Examples, Matcher, Probation, Spec};
use twiceshy_core::text::one_line;
use twiceshy_judge::examples::Trial;
use twiceshy_judge::programs::family;
use twiceshy_language::grammar::obligation_examples;
use twiceshy_language::{Name, Utterance, are_rivals};

use crate::action::Seen;

const MAX_QUESTIONS: usize = 8;

pub struct Evidence<'a> {
    /// The user's whole message.
    pub words: &'a Utterance<'a>,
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

#[derive(Default)]
pub struct Proof {
    /// What has to be mended. With any of these, nothing is kept.
    pub failures: Vec<String>,
    /// The check with the entries that passed, and the examples that hold of those.
    pub kept: Spec,
    /// The entries that may be right if the user says so.
    pub doubtful: Vec<Matcher>,
    /// Why each entry that is not kept was left out.
    pub held_back: Vec<String>,
    /// What else the kept entries would stop, as a question for the drafter.
    pub also_stops: Vec<String>,
    /// The action that drew the correction, if the check stops it.
    pub mistake: Option<Example>,
    /// The user's words name something that one of the entries bans.
    pub is_named: bool,
    /// The draft's examples, with the mistake if it gave nothing to stop.
    pub examples: Examples,
    seen: Option<(Probation, bool)>,
}

enum Verdict {
    Kept,
    /// It does not work, or stops what is known to be right.
    Wrong(String),
    Doubtful(String),
}

impl Proof {
    /// Advice stops nothing, so it only has to be valid.
    pub fn of_advice(spec: Spec, flaw: Option<String>) -> Self {
        Self { kept: spec, failures: flaw.into_iter().collect(), ..Self::default() }
    }

    /// How much of the check the user has seen for themselves.
    pub fn seen(&self) -> Seen {
        match &self.seen {
            Some((_, true)) if self.kept.matchers.len() == 1 => Seen::All,
            Some((seen, _)) => Seen::Part(seen.clone()),
            None => Seen::Nothing,
        }
    }
}

pub fn prove(spec: &Spec, evidence: &Evidence) -> Proof {
    let failed = |failures: Vec<String>| Proof { failures, ..Proof::default() };
    if let Err(flaw) = twiceshy_judge::validate(&Spec { matchers: Vec::new(), ..spec.clone() }) {
        return failed(vec![format!("`{}`: {}", flaw.key, flaw.message)]);
    }
    let valid: Vec<Matcher> = spec.matchers.iter().filter(|matcher| flaw_in(matcher).is_none()).cloned().collect();
    let whole = Trial::of(&Spec { matchers: valid.clone(), ..spec.clone() });
    let mistake = evidence.before.iter().find(|example| whole.on_example(example).is_some());
    let case = Case { spec, evidence, mistake };

    let mut proof = Proof { kept: Spec { matchers: Vec::new(), ..spec.clone() }, ..Proof::default() };
    let (mut wrong, mut entries) = (Vec::new(), Vec::new());
    for (number, matcher) in (1..).zip(&spec.matchers) {
        let about =
            |reason: String| format!("entry {number}, {}, {reason}", one_line(&json!(matcher).to_string(), 100));
        let entry = match flaw_in(matcher) {
            Some(flaw) => {
                wrong.push(about(format!("is not valid: {flaw}")));
                continue;
            }
            None => Entry::new(matcher, spec),
        };
        match case.judge(&entry) {
            Verdict::Kept => entries.push(entry),
            Verdict::Wrong(reason) => wrong.push(about(reason)),
            Verdict::Doubtful(reason) => {
                proof.held_back.push(about(reason));
                proof.doubtful.push(matcher.clone());
            }
        }
    }
    let usable: Vec<Matcher> = entries.iter().map(|entry| &entry.matcher).chain(&proof.doubtful).cloned().collect();
    let misses = case.misses(&usable, &valid, !wrong.is_empty());
    if usable.is_empty() || !misses.is_empty() {
        return failed([wrong, misses].concat());
    }
    proof.held_back.extend(wrong);
    // What the user saw is banned whatever becomes of the wider entry.
    if !mistake.is_some_and(|mistake| entries.iter().any(|entry| entry.stops(mistake))) {
        entries.extend(proof.doubtful.iter().find_map(|wide| case.narrowed_to_the_mistake(&Entry::new(wide, spec))));
    }
    proof.seen = entries.iter().find_map(|entry| case.seen(entry));
    proof.also_stops = case.questions(&entries);
    proof.kept.matchers = entries.into_iter().map(|entry| entry.matcher).collect();
    proof.kept.examples = case.examples_of(&proof.kept);
    proof.is_named = case.names_one_of(&usable);
    proof.examples = case.examples_of(&Spec { matchers: usable, ..spec.clone() });
    proof.mistake = mistake.cloned();
    proof
}

pub fn flaw_in(matcher: &Matcher) -> Option<String> {
    let alone = Spec { action: Some(Action::Warn), matchers: vec![matcher.clone()], ..Spec::default() };
    twiceshy_judge::validate(&alone).err().map(|flaw| flaw.message)
}

/// Whether everyday work shows `new` to stop something that `old` lets through.
pub fn wider_than(new: &Spec, old: &Spec) -> Option<String> {
    let (after, before) = (Trial::of(new), Trial::of(old));
    let mut probes = new.examples.stop.iter().chain(&old.examples.pass).chain(everyday::work());
    probes.find(|probe| after.on_example(probe).is_some() && before.on_example(probe).is_none()).map(Example::summary)
}

struct Case<'a> {
    spec: &'a Spec,
    evidence: &'a Evidence<'a>,
    mistake: Option<&'a Example>,
}

impl Case<'_> {
    fn judge(&self, entry: &Entry) -> Verdict {
        match (self.contradiction(entry), self.excess(entry)) {
            (Some(reason), _) => Verdict::Wrong(reason),
            (_, Some(reason)) => Verdict::Doubtful(reason),
            _ => Verdict::Kept,
        }
    }

    fn mistake_for(&self, entry: &Entry) -> Option<Catch<'_>> {
        entry.catch(self.mistake?)
    }

    /// The flags, arguments and parts of a path of the mistake that the user named, and that the entry ignores.
    fn named_details(&self, entry: &Entry) -> Vec<near_miss::NearMiss> {
        let mut details = self.mistake_for(entry).map(|mistake| near_miss::of(entry, &mistake)).unwrap_or_default();
        details.retain(|near| near.is_named_in(self.evidence.words));
        details
    }

    /// Whether the user's words name just what the entry bans, or put a rival in its place.
    fn is_named_alone(&self, entry: &Entry) -> bool {
        let words = self.evidence.words;
        let has_rival = |program: &str| {
            Name::Rival.all().any(|other| are_rivals(other, program) && words.mentions(other))
                && self.spec.instead.as_deref().is_none_or(|instead| instead.split(' ').next() != Some(program))
        };
        let details: Vec<String> = self.named_details(entry).iter().flat_map(|near| near.names().cloned()).collect();
        matches!(&entry.matcher, Matcher::Command(command) if has_rival(family(&command.program)) && !self.is_endorsed(entry))
            || entry.is_named_alone(words, &details)
    }

    fn is_endorsed(&self, entry: &Entry) -> bool {
        self.endorsed(entry).is_some()
    }

    /// What the user said to use, if the entry bans it outright.
    fn endorsed(&self, entry: &Entry) -> Option<String> {
        let bans = |name: &String| match &entry.matcher {
            Matcher::Command(command) => {
                command.except.is_empty() && command.message.is_none() && entry.stops(&name.as_str().into())
            }
            Matcher::Dependency(package) => package.name.eq_ignore_ascii_case(name),
            _ => false,
        };
        self.evidence.words.endorsed().into_iter().find(bans).filter(|_| self.mistake_for(entry).is_none())
    }

    fn contradiction(&self, entry: &Entry) -> Option<String> {
        if let Some(example) = self.spec.examples.pass.iter().find(|example| entry.stops(example)) {
            return Some(format!("stops `{}`, which should pass", example.summary()));
        }
        let bans_replacement = |instead: &&String| match &entry.matcher {
            Matcher::Command(_) => entry.stops(&instead.as_str().into()),
            Matcher::Dependency(package) => package.name.eq_ignore_ascii_case(instead),
            _ => false,
        };
        if let Some(wanted) =
            self.spec.instead.as_ref().filter(bans_replacement).cloned().or_else(|| self.endorsed(entry))
        {
            return Some(format!("stops `{wanted}`, which is what to use. Take the entry out, or add an `except`"));
        }
        // The agent may repeat the mistake, or need the same thing to undo it.
        let is_excused = |catch: &Catch| {
            self.mistake_for(entry).is_some_and(|mistake| entry.kind_of(&mistake) == entry.kind_of(catch))
                || matches!(entry.matcher, Matcher::Require(_))
                || self.is_named_alone(entry)
        };
        let stopped = self
            .evidence
            .accepted
            .iter()
            .filter_map(|example| entry.catch(example))
            .find(|catch| !is_excused(catch))?;
        Some(format!("stops `{}`, which was accepted after the correction", stopped.example.summary()))
    }

    /// Whether it is the same kind of action as the mistake, or as one of the drafter's `stop` examples.
    fn is_claimed(&self, entry: &Entry, catch: &Catch) -> bool {
        let kind = entry.kind_of(catch);
        let claimed = self.mistake.into_iter().chain(&self.spec.examples.stop);
        claimed.filter_map(|example| entry.catch(example)).any(|own| entry.kind_of(&own) == kind)
    }

    /// What the entry stops that the user did not forbid.
    fn excess(&self, entry: &Entry) -> Option<String> {
        if matches!(entry.matcher, Matcher::Require(_)) {
            return None;
        }
        let everyday: Vec<Catch> = everyday::work().iter().filter_map(|example| entry.catch(example)).collect();
        let is_content = matches!(entry.matcher, Matcher::Text(_) | Matcher::Code(_));
        let is_named = if is_content { false } else { self.is_named_alone(entry) };
        let is_forbidden = |catch: &Catch| {
            is_content && self.evidence.words.mentions(&entry.kind_of(catch)) || self.is_claimed(entry, catch)
        };
        // An example is the drafter's word, which is not enough to ban an everyday command.
        let is_the_mistake =
            |catch: &Catch| self.mistake_for(entry).is_some_and(|own| entry.kind_of(&own) == entry.kind_of(catch));
        let is_excused = |catch: &Catch| match catch.example.command.is_some() {
            true => is_named || is_the_mistake(catch),
            false => is_named || is_forbidden(catch),
        };
        let catches_most = everyday.len() > everyday::work().len() / 10;
        if let Some(catch) =
            everyday.iter().find(|catch| !is_excused(catch)).or(everyday.first().filter(|_| catches_most && !is_named))
        {
            return Some(format!("stops everyday work, such as `{}`", shown(catch)));
        }
        if is_named {
            return None;
        }
        let is_confirmed = |near: &near_miss::NearMiss| {
            let is_other = |example: &&Example| {
                self.mistake.is_none_or(|mistake| without_past(mistake).summary() != example.summary())
            };
            let lacks_detail = |example: &Example| !near.names().any(|name| example.summary().contains(name.as_str()));
            self.spec.examples.stop.iter().filter(is_other).any(|example| entry.stops(example) && lacks_detail(example))
                && entry.is_named_in(self.evidence.words)
        };
        if let Some(near) = self.named_details(entry).iter().find(|near| !is_confirmed(near)) {
            return Some(format!("also stops `{}`, but the user spoke of `{}`", near.example.summary(), near.detail));
        }
        let mut earlier = self.evidence.earlier.iter().filter_map(|example| entry.catch(example));
        let tolerated = earlier.find(|catch| !is_forbidden(catch))?;
        Some(format!("also stops `{}`, which the user let pass earlier", shown(&tolerated)))
    }

    /// What the entries that can be used fail to stop. `valid` also has those that were found wrong.
    fn misses(&self, usable: &[Matcher], valid: &[Matcher], has_wrong_entries: bool) -> Vec<String> {
        let trial = Trial::of(&Spec { matchers: usable.to_vec(), ..self.spec.clone() });
        let stops = |example: &Example| trial.on_example(example).is_some();
        let missed = self.spec.examples.stop.iter().filter(|example| !stops(example));
        let mut misses: Vec<String> =
            missed.map(|example| format!("it misses `{}`, which it should stop", example.summary())).collect();
        let needs: Vec<_> = valid
            .iter()
            .filter_map(|matcher| if let Matcher::Require(need) = matcher { Some(need.clone()) } else { None })
            .collect();
        if self.spec.examples.stop.is_empty() && self.mistake.is_none() {
            misses.push("a check needs at least one example under `examples.stop`".into());
        }
        if !needs.is_empty() && (!misses.is_empty() || usable.is_empty()) {
            misses.push(format!(
                "an example for `require` is the call that has to wait, with the earlier steps under `after`. For this \
                 check: \"examples\": {}",
                json!(obligation_examples(&needs))
            ));
        }
        let is_named = || self.names_one_of(usable);
        let stops_mistake = self.mistake.is_some_and(stops);
        let should_stop = self.mistake.filter(|_| has_wrong_entries).or_else(|| {
            let actions = self.evidence.before.iter().filter(|_| self.evidence.is_about_those && !is_named());
            actions.clone().find(|example| example.reply.is_none()).or(actions.into_iter().next())
        });
        if let Some(action) = should_stop.filter(|_| !stops_mistake && !usable.is_empty()) {
            misses.push(format!(
                "it does not stop the action that drew the correction, such as `{}`, and the user did not name what \
                 it stops",
                without_past(action).summary()
            ));
        }
        misses
    }

    fn names_one_of(&self, matchers: &[Matcher]) -> bool {
        matchers.iter().any(|matcher| Entry::new(matcher, self.spec).is_named_in(self.evidence.words))
    }

    fn seen(&self, entry: &Entry) -> Option<(Probation, bool)> {
        let mistake = self.mistake_for(entry)?;
        let details: Vec<String> = match self.is_named_alone(entry) {
            true => Vec::new(),
            false => self.named_details(entry).into_iter().map(|near| near.detail).collect(),
        };
        let seen = seen::action(entry, &mistake, &details)?;
        let limits = Spec { paths: seen.paths.clone(), ..Spec::default() };
        let holds = flaw_in(&seen.blocks[0]).is_none() && Entry::new(&seen.blocks[0], &limits).stops(mistake.example);
        holds.then(|| (seen.clone(), seen::is_all_of(entry, &seen)))
    }

    /// In the place of an entry that is too wide, one for the mistake alone.
    fn narrowed_to_the_mistake(&self, wide: &Entry) -> Option<Entry> {
        let (seen, _) = self.seen(wide).filter(|(seen, _)| seen.blocks[0] != wide.matcher)?;
        let entry = Entry::new(&seen.blocks[0], self.spec);
        let is_right = self.contradiction(&entry).is_none() && self.mistake_for(&entry).is_some();
        is_right.then_some(entry)
    }

    fn questions(&self, entries: &[Entry]) -> Vec<String> {
        let mut found = Vec::new();
        for entry in entries.iter().filter(|entry| !matches!(entry.matcher, Matcher::Require(_))) {
            let origin =
                self.mistake_for(entry).or_else(|| self.spec.examples.stop.iter().find_map(|own| entry.catch(own)));
            let near: Vec<Example> =
                origin.iter().flat_map(|origin| near_miss::of(entry, origin)).map(|near| near.example).collect();
            let files = repository::probes(entry, self.evidence.root, self.evidence.files);
            let mut kinds = Vec::new();
            for catch in
                near.iter().chain(self.evidence.earlier).chain(&files).filter_map(|example| entry.catch(example))
            {
                let kind = entry.kind_of(&catch);
                if !self.is_claimed(entry, &catch) && !kinds.contains(&kind) {
                    kinds.push(kind);
                    found.push(twiceshy_store::redact(&shown(&catch)));
                }
            }
        }
        found.truncate(MAX_QUESTIONS);
        found
    }

    /// The draft's examples that hold of `kept`, and the mistake if there is no other to stop.
    fn examples_of(&self, kept: &Spec) -> Examples {
        let trial = Trial::of(kept);
        let mut stop = self.spec.examples.stop.clone();
        stop.retain(|example| trial.on_example(example).is_some());
        let mistake = self.mistake.filter(|mistake| stop.is_empty() && trial.on_example(mistake).is_some());
        let needs_its_past = kept.matchers.iter().any(|matcher| matches!(matcher, Matcher::Require(_)));
        stop.extend(mistake.map(|own| if needs_its_past { own.clone() } else { without_past(own) }));
        if kept.matchers.is_empty() {
            Examples::default()
        } else {
            Examples { stop, pass: self.spec.examples.pass.clone() }
        }
    }
}

fn without_past(example: &Example) -> Example {
    Example { after: Vec::new(), ..example.clone() }
}

/// An action in a few words: of a change to a file, only the line that matched.
fn shown(catch: &Catch) -> String {
    match (&catch.finding.place, &catch.finding.path) {
        (Some(place), Some(path)) => one_line(&format!("{path}: {}", place.source.trim()), 120),
        (None, Some(path)) if catch.example.command.is_none() => format!("a change to {path}"),
        _ => without_past(catch.example).summary(),
    }
}
