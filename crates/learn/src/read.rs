//! Turns a person's words into rules, with the grammar alone and no model. Nothing here writes.

use std::cell::{LazyCell, OnceCell};
use std::path::Path;

use twiceshy_core::deed::Deed;
use twiceshy_core::effect::Effects;
use twiceshy_core::record::{Record, this_turn};
use twiceshy_core::rule::{Example, Rule, Spec};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::{Imagined, effects, matchers};
use twiceshy_language::grammar::{self, Duration, Order, Setting, Surroundings, lesson};
use twiceshy_language::{Cue, Utterance};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_rules::proof;
use twiceshy_rules::secrets::without_secrets;
use twiceshy_store::{git, redact};

use crate::detect;

#[derive(Clone, Debug)]
pub struct ParsedRule {
    pub rule: Rule,
    /// The user said that it holds in every project.
    pub everywhere: bool,
    /// The agent's recent action that the rule stops, which is presumably what the user was correcting.
    pub mistake: Option<Deed>,
    /// Part of the rule's text gives an order that no check covers, so a model should try to draft one.
    pub wants_draft: bool,
}

/// How hard the grammar looks at a message.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// As the hook does, which has to know whether to nudge the agent.
    Thorough,
    /// Only for rules that could be proposed. A model reads the history anyway, and the search for hints is slow.
    Quick,
}

/// What the grammar makes of a message in a conversation.
#[derive(Default)]
pub struct ParsedMessage {
    /// Rules that are meant to last.
    pub standing: Vec<ParsedRule>,
    /// Checks that the user limited to the moment.
    pub for_now: Vec<Rule>,
    /// Checks that are mostly about the task at hand, such as "Don't commit", unless they repeat a standing rule.
    pub about_the_task: Vec<ParsedRule>,
    /// The message gives an order that may be meant to last, but for which the grammar made no lasting check.
    pub may_be_lesson: bool,
}

/// A project's files, and what the agent has just done in it. Each is loaded only when the grammar asks for it.
pub(crate) struct LazySurroundings<'a> {
    root: &'a Path,
    deeds: LazyCell<Vec<Deed>, Box<dyn FnOnce() -> Vec<Deed> + 'a>>,
    effects: OnceCell<Effects>,
    files: OnceCell<Vec<String>>,
}

impl<'a> LazySurroundings<'a> {
    pub(crate) fn new(root: &'a Path, deeds: impl FnOnce() -> Vec<Deed> + 'a) -> Self {
        Self { root, deeds: LazyCell::new(Box::new(deeds)), effects: OnceCell::new(), files: OnceCell::new() }
    }
}

impl Surroundings for LazySurroundings<'_> {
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
    let plain = advice(&order.text);
    match &order.check {
        Some(check) => without_secrets(Rule {
            id: slug(&check.name),
            spec: check.spec.clone(),
            text: order.text.to_string(),
            ..plain
        }),
        None => plain,
    }
}

/// The order as a rule whose text is the lesson alone. The words as they were said stay in the history.
fn lesson_of(order: &Order, surroundings: &dyn Surroundings) -> Rule {
    let rule = rule_of(order);
    if rule.is_advice() { rule } else { Rule { text: lesson::without_remarks(&rule.text, surroundings), ..rule } }
}

/// The rules in a text that was given as an instruction, as to `teach`: a check for each order that the grammar
/// understands, and advice for the rest. There is always at least one.
pub fn instruction(text: &str, root: &Path) -> Vec<ParsedRule> {
    let text = redact(text.trim());
    let whole = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let utterance = Utterance::new(&text);
    let surroundings = LazySurroundings::new(root, Vec::new);
    let grammar::ParsedOrders { orders, mut unread, .. } =
        grammar::read(&utterance, Setting::Instruction, &surroundings);
    let as_advice = |text: &str| ParsedRule {
        rule: advice(text),
        everywhere: Utterance::new(text).has(Cue::Everywhere),
        mistake: None,
        wants_draft: true,
    };
    let has_check = orders.iter().any(|order| order.check.is_some());
    let is_fully_read = !orders.is_empty() && unread.is_empty();
    let is_temporary = orders.iter().any(|order| order.is_for_now);
    if is_temporary || (!has_check && !is_fully_read) {
        return vec![as_advice(&whole)];
    }
    let as_rule = |order: &Order| ParsedRule {
        rule: action::settle(lesson_of(order, &surroundings), Grounds::Taught(order)),
        everywhere: order.everywhere,
        mistake: None,
        wants_draft: order.check.is_none(),
    };
    let mut rules: Vec<ParsedRule> = orders.iter().map(as_rule).collect();
    unread.retain(|sentence| !lesson::is_remark(sentence));
    let rest = unread.join(" ");
    match rules.as_mut_slice() {
        _ if rest.is_empty() => {}
        [only] => {
            let leads = whole.starts_with(&unread[0]);
            let [first, second] = if leads { [&rest, &only.rule.text] } else { [&only.rule.text, &rest] };
            only.rule.text = format!("{first}{}{second}", if first.ends_with(['。', '！']) { "" } else { " " });
            only.wants_draft = Utterance::new(&rest).directs();
        }
        _ => rules.push(as_advice(&rest)),
    }
    rules
}

/// Whether the words are meant for the moment only.
pub fn is_for_now(text: &str, root: &Path) -> bool {
    let utterance = Utterance::new(text);
    let orders = grammar::read(&utterance, Setting::Instruction, &LazySurroundings::new(root, Vec::new)).orders;
    utterance.is_temporary() || orders.iter().any(|order| order.is_for_now)
}

/// Reads a message of a conversation. `deeds` gives the agent's recent actions, and is only called if the message has
/// the form of an order.
pub fn message(utterance: &Utterance, root: &Path, deeds: impl FnOnce() -> Vec<Deed>) -> ParsedMessage {
    message_at(Depth::Thorough, utterance, root, deeds)
}

pub(crate) fn message_at(
    depth: Depth,
    utterance: &Utterance,
    root: &Path,
    deeds: impl FnOnce() -> Vec<Deed>,
) -> ParsedMessage {
    let surroundings = LazySurroundings::new(root, deeds);
    let grammar::ParsedOrders { orders, unread, has_other_business } =
        grammar::read(utterance, Setting::Conversation, &surroundings);
    let mut parsed = ParsedMessage::default();
    for order in &orders {
        let rule = lesson_of(order, &surroundings);
        if rule.is_advice() {
            let advice = ParsedRule { rule, everywhere: order.everywhere, mistake: None, wants_draft: true };
            parsed.standing.extend((!has_other_business).then_some(advice));
            continue;
        }
        let trial = Trial::of(&rule.spec);
        let mistake =
            surroundings.deeds.iter().find(|deed| trial.on_call(&deed.call, &deed.cwd, root).is_some()).cloned();
        let is_obligation = rule.spec.matchers.iter().any(matchers::is_obligation);
        let is_whole_message = unread.is_empty() || (mistake.is_some() && order.has_alternative);
        match order.duration {
            _ if order.is_terse && mistake.is_none() => {}
            _ if order.is_for_now => parsed.for_now.push(action::settle(rule, Grounds::Passing)),
            Duration::Passing if is_whole_message => {
                let rule = action::settle(rule, Grounds::Passing);
                parsed.about_the_task.push(ParsedRule { rule, everywhere: false, mistake, wants_draft: false });
            }
            // "Run the tests before committing" is as likely to be one step of the task as a lasting rule.
            Duration::Passing | Duration::Unsaid if is_obligation || !is_whole_message => {}
            // Only a model can tell "Never use sudo." from "Here is the banner's text. Never use sudo."
            _ if has_other_business && mistake.is_none() => {}
            _ => {
                let rule = action::settle(rule, Grounds::Said { order, after_mistake: mistake.is_some() });
                parsed.standing.push(ParsedRule { rule, everywhere: order.everywhere, mistake, wants_draft: false });
            }
        }
    }
    let checks = parsed.standing.iter().filter(|standing| !standing.wants_draft).count();
    parsed.may_be_lesson = orders.iter().filter(|order| !order.is_for_now).count() > checks
        || (depth == Depth::Thorough && orders.is_empty() && grammar::has_order_at_an_end(utterance, &surroundings));
    parsed
}

/// A temporary check for the call that the user has just rejected, if they only postponed it: "Not until after lunch".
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
