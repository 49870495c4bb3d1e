//! Judges each entry of a drafted `match` by what it does. Those that pass are kept, and the rest are held back.
//!
//! An entry has to pass the draft's own `pass` examples, the replacement and what was accepted afterwards. It is held
//! back if it stops everyday work or earlier calls that the user did not name, or a near miss that their words leave
//! out. What else it would stop is put to the drafter as a question.

mod entry;
mod everyday;
mod excess;
mod near_miss;
mod repository;
mod seen;

use std::path::Path;

use entry::{Catch, Entry};
pub use seen::same_action;
use serde_json::json;
use twiceshy_core::rule::{Action, Example, Examples, Matcher, Probation, Spec};
use twiceshy_core::text::one_line;
use twiceshy_judge::examples::{Trial, runs_of};
use twiceshy_judge::matchers::is_obligation;
use twiceshy_judge::programs::family;
use twiceshy_language::grammar::obligation_examples;
use twiceshy_language::{Name, Utterance, are_rivals};

use crate::action::Seen;

const MAX_QUESTIONS: usize = 8;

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
    /// Of a command or a change to a file, the part that was stopped.
    pub mistake_in_brief: Option<String>,
    /// The user's words name something that one of the entries bans.
    pub is_named: bool,
    /// A kept entry stops some of the built-in everyday work, which the user named or saw.
    pub stops_everyday_work: bool,
    /// The user named a program that does the job of one that is banned.
    pub has_rival: bool,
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
    let mut spec = spec.clone();
    spec.examples.pass.iter_mut().for_each(with_each_run_succeeding);
    let spec = &spec;
    let valid: Vec<Matcher> = spec.matchers.iter().filter(|matcher| flaw_in(matcher).is_none()).cloned().collect();
    let whole = Trial::of(&Spec { matchers: valid.clone(), ..spec.clone() });
    let mistake = evidence.before.iter().find(|example| whole.on_example(example).is_some());
    let advised = [evidence.words.endorsed(), Utterance::new(evidence.lesson).endorsed()].concat();
    let case = Case { spec, evidence, mistake, whole: &whole, advised };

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
    // The same action may be right next time, if the user only spoke against it under a condition.
    let is_conditional = usable.iter().any(|own| Entry::new(own, spec).drops_a_condition(evidence.words, spec));
    proof.seen = entries.iter().find_map(|entry| case.seen(entry)).filter(|_| !is_conditional);
    let caught = entries.iter().find_map(|entry| case.mistake_for(entry));
    proof.mistake_in_brief = caught.filter(|catch| catch.example.reply.is_none()).map(|catch| shown(&catch));
    proof.also_stops = case.questions(&entries);
    let commands = || everyday::work().iter().filter(|example| example.command.is_some());
    proof.stops_everyday_work = entries.iter().any(|entry| commands().any(|example| entry.stops(example)));
    proof.has_rival = entries.iter().any(|entry| case.has_rival(entry));
    proof.kept.matchers = entries.into_iter().map(|entry| entry.matcher).collect();
    proof.kept.examples = case.examples_of(&proof.kept);
    proof.is_named = case.names_one_of(&usable);
    proof.examples = case.examples_of(&Spec { matchers: usable, ..spec.clone() });
    proof.mistake = mistake.cloned();
    proof
}

/// A drafter who lists `npm test | tail` under `after` means that the tests passed, which a pipe alone does not show.
fn with_each_run_succeeding(example: &mut Example) {
    let apart = |step: &Example| match step.command.as_deref().filter(|line| line.contains('|')) {
        Some(line) => runs_of(step).iter().filter_map(|run| line.get(run.span.clone())).map(Example::from).collect(),
        None => vec![step.clone()],
    };
    example.after = example.after.iter().flat_map(apart).collect();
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
    /// Every valid entry together.
    whole: &'a Trial,
    /// What the user, or the lesson, says to use.
    advised: Vec<String>,
}

impl Case<'_> {
    fn judge(&self, entry: &Entry) -> Verdict {
        match self.contradiction(entry) {
            Some(reason) => Verdict::Wrong(reason),
            None => self.excess(entry).map_or(Verdict::Kept, Verdict::Doubtful),
        }
    }

    /// Whether what was caught is the same kind of action as the mistake.
    fn is_like_the_mistake(&self, entry: &Entry, catch: &Catch) -> bool {
        self.mistake_for(entry).is_some_and(|mistake| entry.kind_of(&mistake) == entry.kind_of(catch))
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
        let details: Vec<String> = self.named_details(entry).iter().flat_map(|near| near.names().cloned()).collect();
        self.has_rival(entry) || entry.is_named_alone(self.evidence.words, &details)
    }

    fn has_rival(&self, entry: &Entry) -> bool {
        let Matcher::Command(command) = &entry.matcher else { return false };
        let program = family(&command.program);
        Name::Rival.all().any(|other| are_rivals(other, program) && self.evidence.words.mentions(other))
            && self.spec.instead.as_deref().is_none_or(|instead| instead.split(' ').next() != Some(program))
            && self.endorsed(entry).is_none()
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
        self.advised.iter().find(|name| bans(name)).cloned().filter(|_| self.mistake_for(entry).is_none())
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
            self.is_like_the_mistake(entry, catch) || is_obligation(&entry.matcher) || self.is_named_alone(entry)
        };
        let stopped = self
            .evidence
            .accepted
            .iter()
            .filter_map(|example| entry.catch(example))
            .find(|catch| !is_excused(catch))?;
        Some(format!("stops `{}`, which was accepted after the correction", stopped.example.summary()))
    }

    /// What the entries that can be used fail to stop. `valid` also has those that were found wrong.
    fn misses(&self, usable: &[Matcher], valid: &[Matcher], has_wrong_entries: bool) -> Vec<String> {
        let trial = Trial::of(&Spec { matchers: usable.to_vec(), ..self.spec.clone() });
        let stops = |example: &Example| trial.on_example(example).is_some();
        let miss = |example: &Example| match self.whole.on_example(example) {
            Some(_) => format!("no other entry stops `{}`", example.summary()),
            None => format!("it misses `{}`, which it should stop", example.summary()),
        };
        let mut misses: Vec<String> = self.spec.examples.stop.iter().filter(|own| !stops(own)).map(miss).collect();
        let has_several =
            |matcher: &Matcher| matches!(matcher, Matcher::Command(own) if own.args.len().max(own.flags.len()) > 1);
        if !misses.is_empty() && valid.iter().any(has_several) {
            misses.push("all of an entry's `args` and `flags` have to match, so give each alternative an entry".into());
        }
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
            // With its secret taken out, an action may no longer show what was wrong with it.
            let is_whole =
                !self.evidence.before.iter().any(|action| json!(action).to_string().contains(twiceshy_store::MASK));
            let actions =
                self.evidence.before.iter().filter(|_| self.evidence.is_about_those && is_whole && !is_named());
            actions.clone().find(|example| example.reply.is_none()).or(actions.into_iter().next())
        });
        let reversed = self.spoken_against_instead(usable).filter(|action| !stops(action) && !usable.is_empty());
        if let Some(action) = reversed {
            misses.push(format!("it lets `{}` pass, which the user spoke against", without_past(action).summary()));
        } else if let Some(action) = should_stop.filter(|_| !stops_mistake && !usable.is_empty()) {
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

    /// A recent call whose program the user speaks against, where they say nothing against what the entries ban.
    fn spoken_against_instead(&self, matchers: &[Matcher]) -> Option<&Example> {
        let words = self.evidence.words;
        let is_a_program = |matcher: &Matcher| matches!(matcher, Matcher::Command(_));
        let mut heads = matchers.iter().flat_map(|matcher| Entry::new(matcher, self.spec).heads());
        let is_against = |action: &&Example| runs_of(action).iter().any(|run| words.forbids(&run.program));
        let may_be_reversed = matchers.iter().all(is_a_program) && !heads.any(|head| words.speaks_against(&head));
        self.evidence.before.first().filter(|_| may_be_reversed).filter(is_against)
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
        for entry in entries.iter().filter(|entry| !is_obligation(&entry.matcher)) {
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
        let needs_its_past = kept.matchers.iter().any(is_obligation);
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
