//! Tries one rule on its own, on its examples or on any call.

use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};

use twiceshy_core::effect::Run;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::rule::{Example, Examples, Matcher, Rule, Scope, Spec, TextMatcher};
use twiceshy_core::verdict::{Finding, ScopedRule};

use crate::effects::effects;
use crate::index::{Index, compile};
use crate::paths::absolute;
use crate::validate::why_it_never_fires;
use crate::verdict::{Subject, judge};
use crate::world::{Imagined, World};
use crate::{matchers, pattern};

const ROOT: &str = "/project";

/// An index that holds one rule.
#[derive(Clone)]
pub struct Trial(Vec<u8>);

impl Trial {
    pub fn new(rule: &Rule) -> Self {
        Self(compile(&[ScopedRule { scope: Scope::Private, file: PathBuf::new(), rule: rule.clone() }], &[]))
    }

    /// For a check that is not yet a rule.
    pub fn of(spec: &Spec) -> Self {
        Self::new(&Rule { spec: Spec { examples: Examples::default(), ..spec.clone() }, ..Rule::default() })
    }

    pub fn on(&self, subject: Subject, world: &dyn World) -> Option<Finding> {
        let verdict = judge(&Index::open(&self.0).ok()?, subject, world).ok()?;
        verdict.hits.into_iter().next()?.findings.into_iter().next()
    }

    /// For a call from the past, whose files are gone.
    pub fn on_call(&self, call: &Call, cwd: &Path, root: &Path) -> Option<Finding> {
        self.on(Subject::Call { call, cwd }, &Imagined::at(root))
    }

    pub fn on_example(&self, example: &Example) -> Option<Finding> {
        let world = world_before(example);
        match &example.call() {
            Some(call) => self.on(Subject::Call { call, cwd: Path::new(ROOT) }, &world),
            None => self.on(Subject::Finish { reply: example.reply.as_deref().unwrap_or_default() }, &world),
        }
    }
}

/// A project with the example's branch, the old text of its file, and its earlier calls.
fn world_before(example: &Example) -> Imagined {
    let mut world = Imagined { branch: example.branch.clone(), ..Imagined::at(ROOT) };
    if let (Some(path), Some(was)) = (&example.path, &example.was) {
        world.files.insert(absolute(Path::new(ROOT), Path::new(path)), was.clone());
    }
    for (at, call) in (0..).zip(example.after.iter().filter_map(Example::call)) {
        let (id, status) = (at.to_string(), Status::Succeeded);
        let entry = Entry::Result { id, cwd: ROOT.into(), call, status, excerpt: String::new() };
        world.records.push(Record { at, entry });
    }
    world
}

/// The programs that an example would run.
pub fn runs_of(example: &Example) -> Vec<Run> {
    let found = example.call().and_then(|call| effects(&call, Path::new(ROOT), &Imagined::at(ROOT)).ok());
    found.map(|found| found.runs).unwrap_or_default()
}

/// What is wrong with the rule or its examples, one sentence each.
pub fn failures(rule: &Rule) -> Vec<String> {
    let trial = Trial::new(rule);
    let examples = &rule.spec.examples;
    let misses = examples.stop.iter().filter(|example| trial.on_example(example).is_none());
    let false_alarms = examples.pass.iter().filter(|example| trial.on_example(example).is_some());
    misses
        .map(|example| format!("it misses `{}`, which it should stop", example.summary()))
        .chain(false_alarms.map(|example| format!("it stops `{}`, which should pass", example.summary())))
        .chain(why_it_never_fires(&rule.spec).map(|flaw| flaw.message))
        .collect()
}

/// The rule's `instead` as a call. A `pass` example that ends with it may show where it is run.
fn replacement(rule: &Rule) -> Option<Example> {
    let instead = rule.spec.instead.as_deref()?;
    let shows_it = |example: &&Example| example.command.as_ref().is_some_and(|command| command.ends_with(instead));
    let shown = rule.spec.examples.pass.iter().find(shows_it);
    Some(shown.cloned().unwrap_or_else(|| instead.into()))
}

/// The programs and packages that a rule is against.
pub fn banned_names(rule: &Rule) -> impl Iterator<Item = &str> {
    rule.spec.matchers.iter().filter_map(matchers::banned_name)
}

/// The program or package that a rule says to use.
pub fn advised_name(rule: &Rule) -> Option<&str> {
    rule.spec.instead.as_deref()?.split(' ').next()
}

/// Whether one rule stops what the other says to use or demands, so that the agent could obey neither.
pub fn contradicts(a: &Rule, b: &Rule) -> bool {
    let stops_advice = |rule: &Rule, other: &Rule| {
        rule.action.stops()
            && advised_name(other).is_some_and(|name| banned_names(rule).any(|banned| banned == name))
            && replacement(other).is_some_and(|example| Trial::new(rule).on_example(&example).is_some())
    };
    let limits = |Rule { spec, .. }: &Rule| (spec.paths.clone(), spec.branches.clone(), spec.outside_tests);
    limits(a) == limits(b) && (stops_advice(a, b) || stops_advice(b, a) || have_opposite_demands(a, b))
}

/// Whether the rule is one that says how some text has to be.
pub fn makes_a_demand(rule: &Rule) -> bool {
    rule.action.stops() && demands(rule).next().is_some()
}

fn demands(rule: &Rule) -> impl Iterator<Item = (Discriminant<Matcher>, &TextMatcher)> {
    let demands = rule.spec.matchers.iter().filter_map(|matcher| Some((discriminant(matcher), matcher.text()?)));
    demands.filter(|(_, text)| text.written_in.is_some() || text.must_match.is_some())
}

/// Two languages for one text, or two patterns for how it starts, of which each stops what the other shows as right.
fn have_opposite_demands(a: &Rule, b: &Rule) -> bool {
    let stops_the_right_way = |rule: &Rule, other: &Rule| {
        let (trial, right) = (Trial::new(rule), &other.spec.examples.pass);
        right.iter().any(|example| trial.on_example(example).is_some())
    };
    let is_about_the_start = |text: &TextMatcher| text.must_match.as_ref().is_some_and(|regex| regex.starts_with('^'));
    let clash = |one: &TextMatcher, other: &TextMatcher| match (&one.written_in, &other.written_in) {
        _ if one.within != other.within => false,
        (Some(one), Some(other)) => !pattern::is_same_language(one, other),
        _ => [one, other].into_iter().all(is_about_the_start) && stops_the_right_way(a, b) && stops_the_right_way(b, a),
    };
    makes_a_demand(a)
        && makes_a_demand(b)
        && demands(a).any(|(kind, one)| demands(b).any(|(its_kind, other)| kind == its_kind && clash(one, other)))
}
