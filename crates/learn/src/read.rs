//! From a person's words to the rules that the grammar reads in them. Nothing here writes.

use std::cell::{LazyCell, OnceCell};
use std::path::Path;

use twiceshy_core::deed::Deed;
use twiceshy_core::effect::Effects;
use twiceshy_core::record::{Record, this_turn};
use twiceshy_core::rule::{Example, Rule, Spec};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::{Imagined, effects, matchers};
use twiceshy_language::Utterance;
use twiceshy_language::grammar::{self, Duration, Order, Setting, Surroundings};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_rules::proof;
use twiceshy_store::{git, redact};

use crate::detect;

#[derive(Clone, Debug)]
pub struct ReadRule {
    pub rule: Rule,
    pub everywhere: bool,
    /// The action that drew the words, if the rule stops it.
    pub mistake: Option<Deed>,
    /// Some of the rule's text gives an order that no check holds, so a model may find one.
    pub wants_draft: bool,
}

/// What the grammar makes of a message in a conversation.
#[derive(Default)]
pub struct Heard {
    pub standing: Vec<ReadRule>,
    /// Checks that are said to be for now.
    pub passing: Vec<Rule>,
    /// Checks that are mostly about the task at hand, such as "Don't commit", unless they repeat a standing rule.
    pub of_the_task: Vec<ReadRule>,
    /// It has the form of an order that may be meant to last, and made no standing check.
    pub may_be_lesson: bool,
}

/// A project, and what the agent has just done in it. Each is looked at when the grammar first asks.
pub(crate) struct Scene<'a> {
    root: &'a Path,
    deeds: LazyCell<Vec<Deed>, Box<dyn FnOnce() -> Vec<Deed> + 'a>>,
    effects: OnceCell<Effects>,
    files: OnceCell<Vec<String>>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(root: &'a Path, deeds: impl FnOnce() -> Vec<Deed> + 'a) -> Self {
        Self { root, deeds: LazyCell::new(Box::new(deeds)), effects: OnceCell::new(), files: OnceCell::new() }
    }
}

impl Surroundings for Scene<'_> {
    fn effects(&self) -> &Effects {
        self.effects.get_or_init(|| {
            let mut all = Effects::default();
            for found in self.deeds.iter().flat_map(|deed| effects(&deed.call, &deed.cwd, &Imagined::at(self.root))) {
                all.runs.extend(found.runs);
                all.installs.extend(found.installs);
            }
            all
        })
    }

    fn files(&self) -> &[String] {
        self.files.get_or_init(|| git::files(self.root))
    }
}

/// The order as a rule, which has no action yet.
pub(crate) fn rule_of(order: &Order) -> Rule {
    let plain = advice(&redact(&order.text));
    match &order.check {
        Some(check) => Rule { id: slug(&redact(&check.name)), spec: check.spec.clone(), ..plain },
        None => plain,
    }
}

/// What `teach` makes of some sentences: a check for each closed form, and advice of the rest. Never empty.
pub fn instruction(text: &str, root: &Path) -> Vec<ReadRule> {
    let text = redact(text.trim());
    let whole = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let utterance = Utterance::new(&text);
    let grammar::ParsedOrders { orders, unread } =
        grammar::read(&utterance, Setting::Instruction, &Scene::new(root, Vec::new));
    let as_advice = |text: &str| ReadRule {
        rule: advice(text),
        everywhere: Utterance::new(text).has(twiceshy_language::Cue::Everywhere),
        mistake: None,
        wants_draft: true,
    };
    if orders.iter().all(|order| order.check.is_none()) && (orders.is_empty() || !unread.is_empty())
        || orders.iter().any(|order| order.is_for_now)
    {
        return vec![as_advice(&whole)];
    }
    let reading = |order: &Order| ReadRule {
        rule: action::settle(rule_of(order), Grounds::Taught(order)),
        everywhere: order.everywhere,
        mistake: None,
        wants_draft: order.check.is_none(),
    };
    let mut readings: Vec<ReadRule> = orders.iter().map(reading).collect();
    let rest = unread.join(" ");
    match readings.as_mut_slice() {
        _ if rest.is_empty() => {}
        [only] => (only.rule.text, only.wants_draft) = (whole, Utterance::new(&rest).directs()),
        _ => readings.push(as_advice(&rest)),
    }
    readings
}

/// Whether the words are meant for the moment only.
pub fn is_for_now(text: &str, root: &Path) -> bool {
    let utterance = Utterance::new(text);
    let orders = grammar::read(&utterance, Setting::Instruction, &Scene::new(root, Vec::new)).orders;
    utterance.is_temporary() || orders.iter().any(|order| order.is_for_now)
}

/// `deeds` is only called if the message has the form of an order.
pub fn message(utterance: &Utterance, root: &Path, deeds: impl FnOnce() -> Vec<Deed>) -> Heard {
    let scene = Scene::new(root, deeds);
    let grammar::ParsedOrders { orders, unread } = grammar::read(utterance, Setting::Conversation, &scene);
    let mut heard = Heard::default();
    for order in &orders {
        let rule = rule_of(order);
        if rule.is_advice() {
            heard.standing.push(ReadRule { rule, everywhere: order.everywhere, mistake: None, wants_draft: true });
            continue;
        }
        let trial = Trial::of(&rule.spec);
        let mistake = scene.deeds.iter().find(|deed| trial.on_call(&deed.call, &deed.cwd, root).is_some()).cloned();
        let is_obligation = rule.spec.matchers.iter().any(matchers::is_obligation);
        let is_whole_message = unread.is_empty() || mistake.is_some() && order.has_alternative;
        match order.duration {
            _ if order.is_terse && mistake.is_none() => {}
            _ if order.is_for_now => heard.passing.push(action::settle(rule, Grounds::Passing)),
            Duration::Passing if is_whole_message => {
                let rule = action::settle(rule, Grounds::Passing);
                heard.of_the_task.push(ReadRule { rule, everywhere: false, mistake, wants_draft: false });
            }
            // "Run the tests before committing" is as often one step of the task.
            Duration::Passing | Duration::Unsaid if is_obligation || !is_whole_message => {}
            _ => {
                let rule = action::settle(rule, Grounds::Said { order, after_mistake: mistake.is_some() });
                heard.standing.push(ReadRule { rule, everywhere: order.everywhere, mistake, wants_draft: false });
            }
        }
    }
    let checks = heard.standing.iter().filter(|reading| !reading.wants_draft).count();
    heard.may_be_lesson = orders.iter().filter(|order| !order.is_for_now).count() > checks
        || orders.is_empty() && grammar::has_order_at_an_end(utterance, &scene);
    heard
}

/// "Not until after lunch", said to a call that the user has just rejected, is a check for that call.
pub fn put_off(text: &str, utterance: &Utterance, before: &[Record], root: &Path) -> Option<Rule> {
    if !utterance.puts_off() || !detect::was_stopped(this_turn(before)) {
        return None;
    }
    let deed = Deed::recent(before).into_iter().next()?;
    let (name, matcher) = proof::same_action(&Example::of(&deed.call, &deed.cwd, root)?)?;
    let spec = Spec { matchers: vec![matcher], ..Spec::default() };
    let rule = Rule { id: slug(&format!("no {name}")), spec, ..advice(&format!("{name}: {}", redact(text.trim()))) };
    Some(action::settle(rule, Grounds::Passing))
}
