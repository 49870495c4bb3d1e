//! Handles a stop that the user has marked as wrong.

use anyhow::{Context, Result};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Example, Matcher, Rule, Scope, Spec};
use twiceshy_core::standing::Outcome;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_judge::examples::failures;
use twiceshy_reports::marks::main_words;
use twiceshy_rules::Transaction;
use twiceshy_store::Project;
use twiceshy_store::allowance::Denial;
use twiceshy_store::history::History;

use crate::jobs::narrow;
use crate::proposals::{self, Idea, ProposalOrigin};

/// An exception is made of at most this many of the command's first words.
const MAX_EXCEPTION_WORDS: usize = 6;

/// How the rule can become narrower.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Narrowing {
    Proposed,
    /// A job asks the user's agent for a narrower check.
    LeftToAgent,
    /// It is the team's rule, which twiceshy never changes by itself, or the same proposal has been made before.
    LeftToUser,
}

/// The call becomes a `pass` example of the rule, and a narrower rule is proposed if one can be found.
pub fn mark(history: &History, project: &Project, source: &ScopedRule, denial: &Denial) -> Result<Narrowing> {
    history.add_outcome(None, &project.id, &(source.rule.id.clone(), denial.at, Outcome::Wrong))?;
    let example = Example::of(&denial.call, &project.root, &project.root)
        .context(Error::invalid("the call was outside the project, so it cannot be an example"))?;
    if source.scope == Scope::Team {
        return Ok(Narrowing::LeftToUser);
    }
    let add_example = |spec: &mut Spec| {
        if !spec.examples.pass.contains(&example) {
            spec.examples.pass.push(example.clone());
        }
    };
    let amend = |change: &mut Transaction| change.amend(source, add_example);
    let amended = Transaction::run(project, ChangeReason::FalseBlockNoted, Mode::Apply, amend)?.rule;
    let Some(mut rule) = with_exception(&amended, &example, denial) else {
        narrow::open(project, source, Some(example), None)?;
        return Ok(Narrowing::LeftToAgent);
    };
    rule.spec.supersedes.0.push(source.rule.id.clone());
    let why = format!("You marked the stop of `{}` as wrong.", denial.call.summary());
    let idea = Idea { rule, why, scope: source.scope, correction: None };
    let is_new = !proposals::propose(history, project, ProposalOrigin::FalseBlock, vec![idea], Mode::Apply)?.is_empty();
    Ok(if is_new { Narrowing::Proposed } else { Narrowing::LeftToUser })
}

/// The rule with the broadest exception for the call under which all of its examples hold.
fn with_exception(rule: &Rule, example: &Example, denial: &Denial) -> Option<Rule> {
    let words: Vec<&str> = denial.call.command().and_then(main_words).unwrap_or_default();
    // The first word alone would except the whole program.
    let by_command = (2..=words.len().min(MAX_EXCEPTION_WORDS)).map(|length| {
        let mut rule = rule.clone();
        for matcher in &mut rule.spec.matchers {
            if let Matcher::Command(command) = matcher {
                command.except.0.push(words[..length].join(" "));
            }
        }
        rule
    });
    let by_path = example.path.iter().map(|path| {
        let mut rule = rule.clone();
        rule.spec.paths.0.push(format!("!/{path}"));
        rule
    });
    by_command.chain(by_path).find(|rule| twiceshy_judge::validate_new(&rule.spec).is_ok() && failures(rule).is_empty())
}
