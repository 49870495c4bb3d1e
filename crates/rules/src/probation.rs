//! A check that a model drafted warns until the user accepts it, repeats its lesson, or the agent has heeded it.

use anyhow::Result;
use twiceshy_core::rule::{Action, Matcher, Rule, Spec};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::Project;
use twiceshy_store::rules::changes;

/// This many heeded warnings, and no override, end a probation.
pub const HEEDED_TO_BLOCK: usize = 3;

#[derive(Clone, Copy)]
pub enum Ending {
    Accepted,
    Repeated,
    Heeded,
}

impl Ending {
    /// For the journal, and for the user.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Accepted => "a block now: you accepted it",
            Self::Repeated => "a block now: you had to say it again",
            Self::Heeded => "a block now: the agent has heeded it three times",
        }
    }
}

/// The change that makes a warning a block.
pub fn to_block(spec: &mut Spec) {
    (spec.action, spec.probation) = (Some(Action::Block), None);
}

/// Returns the rule as it now is, and the line that announces it.
pub fn end(project: &Project, source: &ScopedRule, ending: Ending) -> Result<(ScopedRule, String)> {
    let _lock = changes::lock(project)?;
    let firm = changes::amend(project, source, ending.reason(), to_block)?;
    Ok((firm, format!("Rule {0} is {1}. Undo: twiceshy rule revert {0}", source.rule.id, ending.reason())))
}

/// What a rule does, in a few words: "block", or "blocks `go get -u`; on probation, so it warns about the rest".
pub fn describe(rule: &Rule) -> String {
    let Some(probation) = rule.spec.probation.as_ref().filter(|_| rule.is_on_probation()) else {
        return rule.action.to_string();
    };
    let is_obligation = rule.spec.matchers.iter().all(|matcher| matches!(matcher, Matcher::Require(_)));
    let seen = match (probation.blocks.first(), probation.paths.first()) {
        (None, _) => return "warn, on probation".into(),
        (Some(_), Some(file)) => format!("the same line in {}", file.trim_start_matches('/')),
        (Some(Matcher::Command(command)), _) if is_obligation => format!("`{command}` until that is done"),
        (Some(Matcher::Command(command)), _) => format!("`{command}`"),
        (Some(Matcher::Path(path)), _) => format!("changes to {}", path.glob[0].trim_start_matches('/')),
        (Some(_), _) => "the same again".into(),
    };
    format!("blocks {seen}, and warns about the rest on probation")
}
