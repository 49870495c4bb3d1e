//! The lines that the grammar can read with no model.

use twiceshy_core::rule::{Action, Example, Rule};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::matchers;
use twiceshy_language::grammar::{self, Setting, TEST_PATHS};
use twiceshy_language::{Cue, Utterance};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::proof;
use twiceshy_store::redact;

use super::directives::{Directive, Form, Mood, starts_negative};
use super::document::Document;
use super::{context, samples};
use crate::read::{LazySurroundings, rule_of};

/// A list item or a paragraph of an instruction file, with the rules that the grammar reads in it.
pub struct Line {
    pub number: usize,
    pub text: String,
    /// Empty when the line is left to a model.
    pub rules: Vec<Rule>,
    /// Some of the line is left to a model although it has a check.
    pub partial: bool,
}

pub(super) fn lines(document: &Document, surroundings: &LazySurroundings) -> Vec<Line> {
    let prose = document.directives.iter().enumerate().filter(|(_, directive)| directive.form == Form::Prose);
    prose.map(|(place, _)| line(document, place, surroundings)).collect()
}

fn line(document: &Document, place: usize, surroundings: &LazySurroundings) -> Line {
    let directive = &document.directives[place];
    let text = redact(&standalone_text(directive));
    let words = Utterance::new(&text);
    let parsed = grammar::read(&words, Setting::Instruction, surroundings);
    let mut rules = Vec::new();
    for order in &parsed.orders {
        if directive.mood == Mood::Unclear || order.is_for_now || order.check.is_none() {
            continue;
        }
        let Some(mut rule) = within_section(rule_of(order), directive, &document.file.scope) else { continue };
        let is_doubtful = parsed.unread.iter().any(|rest| may_limit(rest, &text, &rule))
            || stops_what_the_line_asks_for(&words, &rule)
            || proof::stopped_sample(&rule.spec, &samples::good(document, place)).is_some();
        if !is_doubtful {
            rule.spec.source = Some(document.source(place));
            rules.push(action::settle(rule, Grounds::Adopted { order, is_leaning: directive.mood == Mood::Leaning }));
        }
    }
    let is_an_order = |text: &str| {
        let words = Utterance::new(text);
        let parsed = grammar::read(&words, Setting::Instruction, surroundings);
        parsed.unread.is_empty() && !parsed.orders.is_empty() && parsed.orders.iter().all(|own| own.check.is_some())
    };
    if rules.iter().any(|rule| rule.action != Action::Suggest) && !context::is_plain(document, place, &is_an_order) {
        rules.clear();
    }
    let is_fully_checked = parsed.unread.is_empty() && rules.len() == parsed.orders.len();
    let partial = !rules.is_empty() && !is_fully_checked;
    Line { number: directive.number, text: directive.text.clone(), partial, rules }
}

/// Words that the grammar could not read may make an exception, above all if they go on to name the banned thing again.
fn may_limit(unread: &str, line: &str, rule: &Rule) -> bool {
    let rest = Utterance::new(unread);
    let mut banned = rule.spec.matchers.iter().flat_map(matchers::head_words);
    rest.has(Cue::Qualifier) || !line.starts_with(unread) && banned.any(|word| rest.mentions(&word))
}

fn stops_what_the_line_asks_for(words: &Utterance, rule: &Rule) -> bool {
    if rule.spec.matchers.iter().any(matchers::is_obligation) {
        return false;
    }
    let trial = Trial::new(rule);
    let file = rule.spec.examples.stop.iter().find_map(|example| example.path.as_deref());
    let file = file.filter(|_| rule.spec.matchers.iter().all(matchers::is_about_content));
    words.endorsed().iter().chain(&rule.spec.instead).any(|wanted| {
        let mut uses = file.map(|file| Example::edit(file, wanted)).into_iter().chain([wanted.as_str().into()]);
        uses.any(|example| trial.on_example(&example).is_some())
    })
}

/// The directive as it reads without its heading: under "Do NOT:", "Use yarn" becomes "Never use yarn".
fn standalone_text(directive: &Directive) -> String {
    let text = &directive.text;
    if directive.mood != Mood::Forbidden || starts_negative(text) {
        return text.clone();
    }
    let is_gerund = text.split(' ').next().is_some_and(|word| word.ends_with("ing"));
    let opening = if is_gerund {
        "Avoid"
    } else if text.starts_with('`') {
        "Never use"
    } else {
        "Never"
    };
    format!("{opening} {}", lower_first(text))
}

/// Under "Tests", a ban on some code or package is about test files.
fn within_section(rule: Rule, directive: &Directive, scope: &[String]) -> Option<Rule> {
    let is_about_code = rule.spec.matchers.iter().all(matchers::is_about_content);
    let is_unlimited = scope.is_empty() && rule.spec.paths.is_empty() && !rule.spec.outside_tests;
    let tests = TEST_PATHS.map(str::to_owned);
    confined(rule, if directive.in_tests && is_about_code && is_unlimited { &tests } else { scope })
}

/// The rule limited to `paths`, if it still has something to stop there.
pub(crate) fn confined(rule: Rule, paths: &[String]) -> Option<Rule> {
    Some(Rule { spec: grammar::confine(rule.spec, paths)?, ..rule })
}

/// Lowers the first letter, unless the first word is a name such as `GitHub` or `README.md`.
fn lower_first(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    let is_plain_word = first_word.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-');
    let mut chars = text.chars();
    match chars.next() {
        Some(first) if is_plain_word => first.to_lowercase().chain(chars).collect(),
        _ => text.to_owned(),
    }
}
