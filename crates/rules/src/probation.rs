//! A check that a model drafted warns until the user accepts it, repeats its lesson, or the agent has heeded it.

use anyhow::Result;
use twiceshy_core::Mode;
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::rule::{Action, Matcher, Rule, Spec};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::matchers;
use twiceshy_store::Project;

use crate::Transaction;

/// This many heeded warnings, and no override, end a probation.
pub const HEEDED_TO_BLOCK: usize = 3;

/// The change that makes a warning a block.
pub fn to_block(spec: &mut Spec) {
    (spec.action, spec.probation) = (Some(Action::Block), None);
}

/// Ends a rule's probation. Returns the rule, which now blocks.
pub fn end(project: &Project, source: &ScopedRule, by: ProbationEnd) -> Result<ScopedRule> {
    let reason = ChangeReason::ProbationEnded { by };
    Transaction::run(project, reason, Mode::Apply, |transaction| transaction.amend(source, to_block))
}

/// What a rule does, in a few words: "block", or "blocks `go get -u`; on probation, so it warns about the rest".
pub fn describe(rule: &Rule) -> String {
    let probation = match &rule.spec.probation {
        Some(probation) if rule.is_on_probation() => probation,
        _ => return rule.action.to_string(),
    };
    let is_obligation = rule.spec.matchers.iter().all(matchers::is_obligation);
    let seen = match (probation.blocks.first(), probation.paths.first()) {
        (None, _) => return "warn, on probation".into(),
        (Some(_), Some(file)) => format!("the same line in {}", file.trim_start_matches('/')),
        (Some(Matcher::Command(command)), _) if is_obligation => format!("`{command}` until that is done"),
        (Some(Matcher::Command(command)), _) if command.has_shape() => format!("`{command}` run in the same way"),
        (Some(Matcher::Command(command)), _) => format!("`{command}`"),
        (Some(Matcher::Path(path)), _) => format!("changes to {}", path.glob[0].trim_start_matches('/')),
        (Some(_), _) => "the same again".into(),
    };
    format!("blocks {seen}, and warns about the rest on probation")
}
