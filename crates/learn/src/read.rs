//! From a person's words to rules that are proved and ready to store. Nothing here writes.

use std::path::Path;

use twiceshy_core::rule::{Action, Matcher, Rule};
use twiceshy_judge::examples::Trial;
use twiceshy_store::redact;

use crate::draft::{self, Deed, Evidence, Occasion};
use crate::grammar::{self, Force, Setting, Statement};

/// A longer message is a brief or a paste, whose "never" is about the task.
pub(crate) const MAX_MESSAGE_BYTES: usize = 1500;
/// Advice is a line that the agent can keep in view.
const MAX_ADVICE_BYTES: usize = 240;

#[derive(Clone, Debug)]
pub struct Reading {
    pub rule: Rule,
    pub everywhere: bool,
    /// The action that drew the words, if the rule stops it.
    pub mistake: Option<Deed>,
    /// Some of the words are not covered by the check.
    pub partial: bool,
}

/// What `teach` makes of a sentence: a blocking check where it can, and advice where it cannot.
pub fn instruction(text: &str, root: &Path) -> Vec<Reading> {
    let text = redact(text.trim());
    let statements = grammar::read(&text, Setting::Instruction);
    let evidence = Evidence::of(&[], root, Occasion::Teaching);
    let mut readings: Vec<Reading> = Vec::new();
    let mut preamble = String::new();
    for statement in &statements {
        let checked = draft::check(statement, &evidence)
            .map(|draft| (with_action(draft.rule, statement.soft.then_some(Action::Warn)), draft.partial));
        match (checked, readings.last_mut()) {
            (Some((rule, partial)), _) => {
                readings.push(Reading { rule, everywhere: statement.everywhere, mistake: None, partial })
            }
            (None, Some(last)) => {
                last.rule.text = format!("{} {}", last.rule.text, statement.sentence);
                last.partial |= statement.force != Force::None;
            }
            (None, None) => preamble = format!("{preamble}{} ", statement.sentence),
        }
    }
    match readings.first_mut() {
        Some(first) => first.rule.text.insert_str(0, &preamble),
        None => {
            let everywhere = statements.iter().any(|statement| statement.everywhere);
            readings.push(Reading {
                rule: draft::advice(&text.split_whitespace().collect::<Vec<_>>().join(" ")),
                everywhere,
                mistake: None,
                partial: false,
            });
        }
    }
    readings
}

/// Whether the words are meant for the moment only.
pub fn is_temporary(text: &str) -> bool {
    let statements = grammar::read(text, Setting::Instruction);
    !statements.is_empty() && statements.iter().all(|statement| statement.temporary)
}

pub fn is_lasting(text: &str) -> bool {
    crate::detect::Prose::new(text)
        .has("always|never|from now on|going forward|in the future|we use|every time|以后|永远|总是|禁止|我们用")
}

pub(crate) fn is_everywhere(text: &str) -> bool {
    grammar::read(text, Setting::Conversation)
        .iter()
        .any(|statement| statement.everywhere && statement.force != Force::None)
}

/// The rules in a message of a conversation. `deeds` is only called if the message holds a statement.
pub fn message(text: &str, root: &Path, deeds: impl FnOnce() -> Vec<Deed>) -> Vec<Reading> {
    if text.len() > MAX_MESSAGE_BYTES {
        return Vec::new();
    }
    let mut statements = grammar::read(&redact(text), Setting::Conversation);
    // "Use the new one" and "run it" can rule nothing out, and are the commonest statements by far.
    let may_teach = |statement: &Statement| {
        statement.force == Force::Lasting || !statement.bans.is_empty() || draft::names_rival(statement)
    };
    statements.retain(|statement| statement.force != Force::None && !statement.temporary && may_teach(statement));
    if statements.is_empty() {
        return Vec::new();
    }
    let deeds = deeds();
    let evidence = Evidence::of(&deeds, root, Occasion::Conversation);
    statements.iter().filter_map(|statement| from_statement(statement, &evidence, &deeds, root)).collect()
}

fn from_statement(statement: &Statement, evidence: &Evidence, deeds: &[Deed], root: &Path) -> Option<Reading> {
    let is_lasting = statement.force == Force::Lasting;
    let reading = |rule, mistake, partial| Reading { rule, everywhere: statement.everywhere, mistake, partial };
    let Some(draft) = draft::check(statement, evidence) else {
        // "Never do that again" means nothing in another conversation.
        let points_back = statement
            .plain
            .to_lowercase()
            .split([' ', ','])
            .any(|word| ["that", "this", "it", "those", "these"].contains(&word))
            && statement.plain.split(' ').count() < 6;
        let is_advice =
            is_lasting && !points_back && statement.plain.contains(' ') && statement.sentence.len() <= MAX_ADVICE_BYTES;
        return is_advice.then(|| reading(draft::advice(&statement.sentence), None, false));
    };
    let trial = Trial::new(&draft.rule);
    let mistake = deeds.iter().find(|deed| trial.on_call(&deed.call, &deed.cwd, root).is_some()).cloned();
    let matchers = &draft.rule.spec.matchers;
    let is_about_tools = matchers.iter().all(|matcher| matches!(matcher, Matcher::Command(_) | Matcher::Dependency(_)));
    // "Don't commit" and "don't touch a.ts" are mostly about the task at hand.
    let is_often_passing = draft.rule.spec.unless_asked && !statement.limits.unless_asked
        || matchers.iter().any(
            |matcher| matches!(matcher, Matcher::Path(path) if !path.by_hand && !path.glob[0].ends_with(['/', '*'])),
        );
    let replaces =
        draft.rule.spec.instead.is_some() || statement.instead.is_some() && !is_often_passing && !is_about_tools;
    let action = match (&mistake, is_lasting || statement.limits.unless_asked) {
        _ if statement.local && !is_about_tools && !is_lasting => return None,
        _ if statement.soft => Action::Warn,
        (_, true) => draft.rule.action,
        (Some(_), false) if replaces => draft.rule.action,
        (Some(_), false) => Action::Warn,
        (None, false)
            if !is_often_passing
                && (statement.stands_alone || draft.rule.spec.instead.is_some())
                && !statement.bans.is_empty() =>
        {
            Action::Warn
        }
        (None, false) => return None,
    };
    Some(reading(with_action(draft.rule, Some(action)), mistake, draft.partial))
}

pub(crate) fn with_action(mut rule: Rule, action: Option<Action>) -> Rule {
    rule.action = action.unwrap_or(rule.action);
    rule.spec.action = Some(rule.action);
    rule
}
