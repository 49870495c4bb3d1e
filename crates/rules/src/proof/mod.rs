//! Judges each entry of a drafted `match` by what it does. Those that pass are kept, and the rest are held back.
//!
//! The *mistake* is the action that drew the user's correction. An entry is
//! - wrong if it stops something that is known to be right (`contradiction`),
//! - doubtful if it stops something that the user did not forbid (`excess`),
//! - and otherwise kept.
//!
//! Together the entries have to stop the mistake and the draft's examples (`misses`). What else they would stop is put
//! to the drafter (`questions`). Only the action that the user saw may block at once (`seen`), so a kind of matcher
//! that `seen` does not know can be kept, but starts as a warning.

mod case;
mod contradiction;
mod entry;
mod everyday;
mod excess;
mod line;
mod misses;
mod near_miss;
mod questions;
mod repository;
mod seen;

use case::Case;
pub use case::Evidence;
use entry::Entry;
pub use entry::flaw_in;
pub use line::{LineProof, Passage, Sample, prove_line, stopped_sample};
use seen::SeenAction;
pub use seen::same_action;
use serde_json::json;
use twiceshy_core::rule::{Example, Examples, Matcher, Spec};
use twiceshy_core::text::one_line;
use twiceshy_judge::examples::{Trial, runs_of};

use crate::action::Seen;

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
    seen: Option<SeenAction>,
}

impl Proof {
    /// Advice stops nothing, so it only has to be valid.
    pub fn of_advice(spec: Spec, flaw: Option<String>) -> Self {
        Self { kept: spec, failures: flaw.into_iter().collect(), ..Self::default() }
    }

    /// How much of the check the user has seen for themselves.
    pub fn seen(&self) -> Seen {
        match &self.seen {
            Some(seen) if seen.is_whole_entry && self.kept.matchers.len() == 1 => Seen::All,
            Some(seen) => Seen::Part(seen.check.clone()),
            None => Seen::Nothing,
        }
    }

    fn failed(failures: Vec<String>) -> Self {
        Self { failures, ..Self::default() }
    }
}

pub fn prove(spec: &Spec, evidence: &Evidence) -> Proof {
    if let Err(flaw) = twiceshy_judge::validate_new(&Spec { matchers: Vec::new(), ..spec.clone() }) {
        return Proof::failed(vec![format!("`{}`: {}", flaw.key, flaw.message)]);
    }
    let mut spec = spec.clone();
    spec.matchers = spec.matchers.iter().flat_map(alternatives).collect();
    spec.examples.pass.iter_mut().for_each(split_piped_steps);
    let case = Case::new(&spec, evidence);

    let sorted = sort_entries(&case);
    let usable: Vec<Entry> = sorted.kept.iter().chain(&sorted.doubtful).cloned().collect();
    let misses = misses::find(&case, &usable, !sorted.why_wrong.is_empty());
    if usable.is_empty() || !misses.is_empty() {
        // The drafter has few tries, so it hears of the doubts too.
        return Proof::failed([sorted.why_wrong, misses, sorted.why_doubtful].concat());
    }
    let kept = with_the_mistake_banned(&case, sorted.kept, &sorted.doubtful);
    let mistake = kept.iter().find_map(|entry| case.mistake_for(entry));
    Proof {
        failures: Vec::new(),
        kept: Spec { examples: case.examples_for(&kept), ..case.spec_with(&kept) },
        doubtful: sorted.doubtful.into_iter().map(|entry| entry.matcher).collect(),
        held_back: [sorted.why_doubtful, sorted.why_wrong].concat(),
        also_stops: questions::find(&case, &kept),
        mistake: case.mistake.cloned(),
        mistake_in_brief: mistake.filter(|catch| catch.example.reply.is_none()).map(|catch| catch.in_brief()),
        is_named: case.names_one_of(&usable),
        stops_everyday_work: kept.iter().any(|entry| everyday::commands().any(|example| entry.stops(example))),
        has_rival: kept.iter().any(|entry| case.has_rival(entry)),
        examples: case.examples_for(&usable),
        seen: what_may_block(&case, &kept, &usable),
    }
}

/// Something that `new` stops and `old` lets through, among their examples and everyday work.
pub fn wider_than(new: &Spec, old: &Spec) -> Option<String> {
    let (after, before) = (Trial::of(new), Trial::of(old));
    let mut probes = new.examples.stop.iter().chain(&old.examples.pass).chain(everyday::work());
    probes.find(|probe| after.on_example(probe).is_some() && before.on_example(probe).is_none()).map(Example::summary)
}

/// Each part of an `any` is judged as an entry of its own, so that a bad one does not take the others with it.
fn alternatives(matcher: &Matcher) -> Vec<Matcher> {
    match matcher {
        Matcher::Any(inner) if flaw_in(matcher).is_none() => inner.iter().flat_map(alternatives).collect(),
        _ => vec![matcher.clone()],
    }
}

/// A drafter who lists `npm test | tail` under `after` means that the tests passed, which a pipe alone does not show.
fn split_piped_steps(example: &mut Example) {
    let apart = |step: &Example| match step.command.as_deref().filter(|line| line.contains('|')) {
        Some(line) => runs_of(step).iter().filter_map(|run| line.get(run.span.clone())).map(Example::from).collect(),
        None => vec![step.clone()],
    };
    example.after = example.after.iter().flat_map(apart).collect();
}

/// The entries by their outcome. The reasons are sentences for the drafter.
#[derive(Default)]
struct Sorted {
    kept: Vec<Entry>,
    doubtful: Vec<Entry>,
    why_doubtful: Vec<String>,
    why_wrong: Vec<String>,
}

fn sort_entries(case: &Case) -> Sorted {
    let mut sorted = Sorted::default();
    for (number, matcher) in (1..).zip(&case.spec.matchers) {
        let about = |reason: &str| format!("entry {number}, {}, {reason}", one_line(&json!(matcher).to_string(), 100));
        if let Some(flaw) = flaw_in(matcher) {
            sorted.why_wrong.push(about(&format!("is not valid: {flaw}")));
            continue;
        }
        let entry = Entry::new(matcher, case.spec);
        let contradictions = contradiction::find(case, &entry);
        if !contradictions.is_empty() {
            sorted.why_wrong.extend(contradictions.iter().map(|reason| about(reason)));
        } else if let Some(reason) = excess::find(case, &entry) {
            sorted.why_doubtful.push(about(&reason));
            sorted.doubtful.push(entry);
        } else {
            sorted.kept.push(entry);
        }
    }
    sorted
}

/// If only a doubtful entry stops the mistake, an entry for the mistake alone takes its place.
fn with_the_mistake_banned(case: &Case, mut kept: Vec<Entry>, doubtful: &[Entry]) -> Vec<Entry> {
    let narrowed = |wide: &Entry| {
        let seen = seen::find(case, wide).filter(|seen| *seen.matcher() != wide.matcher)?;
        let entry = Entry::new(seen.matcher(), case.spec);
        let is_right = contradiction::find(case, &entry).is_empty() && case.mistake_for(&entry).is_some();
        is_right.then_some(entry)
    };
    if !case.mistake.is_some_and(|mistake| kept.iter().any(|entry| entry.stops(mistake))) {
        kept.extend(doubtful.iter().find_map(narrowed));
    }
    kept
}

fn what_may_block(case: &Case, kept: &[Entry], usable: &[Entry]) -> Option<SeenAction> {
    // The same action may be right next time, if the user only spoke against it under a condition.
    if usable.iter().any(|entry| entry.drops_a_condition(case.evidence.words, case.spec)) {
        return None;
    }
    kept.iter().find_map(|entry| seen::find(case, entry))
}
