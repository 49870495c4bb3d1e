//! Stores ideas as proposals. Each idea has a key, so that the user is asked about it only once.

use std::cell::LazyCell;

use anyhow::Result;
use serde_json::json;
use twiceshy_core::Mode;
use twiceshy_core::rule::{Origin, Rule, Scope, Spec};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::{Rulebook, format};
use twiceshy_store::Project;
use twiceshy_store::history::{History, NewProposal, Proposal};

use super::origin::ProposalOrigin;

/// The key of a proposal to change a rule is `change OLD_CHECK_DIGEST RULE_ID NEW_CHECK_DIGEST`.
const CHANGE_PREFIX: &str = "change ";

/// A rule that could be proposed.
pub struct Idea {
    pub rule: Rule,
    /// The evidence, for the user.
    pub why: String,
    pub scope: Scope,
    pub correction: Option<i64>,
}

impl Idea {
    /// An idea that does not come from the user's own words.
    pub(crate) fn inferred(mut rule: Rule, why: String) -> Self {
        rule.spec.origin = Some(Origin::Inferred);
        Self { rule, why, scope: Scope::Private, correction: None }
    }

    /// Advice is identified by its text. A rule with a check is identified by the check, whatever its wording.
    fn key(&self) -> String {
        let Rule { spec, text, .. } = &self.rule;
        if self.rule.is_advice() {
            digest(&text.to_lowercase())
        } else {
            digest(&json!([spec.matchers, spec.paths, self.scope]).to_string())
        }
    }

    /// Whether a rule that the idea would not replace already says the same.
    fn is_in(&self, book: &Rulebook) -> bool {
        book.rules.iter().map(|listed| &listed.source).any(|source| {
            source.scope <= self.scope
                && !self.rule.spec.supersedes.contains(&source.rule.id)
                && is_twin(&self.rule, &source.rule)
        })
    }
}

/// What a proposal does once it is accepted.
pub(super) enum ProposalKind<'a> {
    NewRule,
    /// `old_check` is the `check_digest` of the rule when the change was proposed.
    Change {
        old_check: &'a str,
    },
}

impl<'a> ProposalKind<'a> {
    pub(super) fn of(proposal: &'a Proposal) -> Self {
        match proposal.key.strip_prefix(CHANGE_PREFIX) {
            Some(rest) => Self::Change { old_check: rest.split(' ').next().unwrap_or_default() },
            None => Self::NewRule,
        }
    }
}

/// A digest of what the rule matches. It stays the same when only the action, the text or the examples change.
pub(crate) fn check_digest(rule: &Rule) -> String {
    let Spec { matchers, paths, outside_tests, agents, branches, unless_asked, .. } = &rule.spec;
    digest(&json!([matchers, paths, outside_tests, agents, branches, unless_asked]).to_string())
}

/// Proposes and returns the ideas that are new: no rule says the same, and they were never proposed before.
pub fn propose(
    history: &History,
    project: &Project,
    origin: ProposalOrigin,
    ideas: Vec<Idea>,
    mode: Mode,
) -> Result<Vec<Idea>> {
    let book = LazyCell::new(|| Rulebook::load(project));
    let mut new: Vec<Idea> = Vec::new();
    for idea in ideas {
        let key = idea.key();
        if was_proposed(history, project, &idea)? || new.iter().any(|other| other.key() == key) || idea.is_in(&book) {
            continue;
        }
        if mode == Mode::Apply {
            store(history, project, origin, &key, &idea)?;
        }
        new.push(idea);
    }
    Ok(new)
}

pub(crate) fn was_proposed(history: &History, project: &Project, idea: &Idea) -> Result<bool> {
    history.was_proposed(owner(project, idea.scope), &idea.key())
}

/// Returns the proposal's number, or `None` if the user has already ruled on the same idea.
pub(crate) fn propose_one(
    history: &History,
    project: &Project,
    origin: ProposalOrigin,
    idea: &Idea,
) -> Result<Option<i64>> {
    store(history, project, origin, &idea.key(), idea)
}

/// Proposes that a rule become `changed`, under its own id. Returns `None` for a team's rule, and for a change that
/// the user has already ruled on.
pub(crate) fn propose_change(
    history: &History,
    project: &Project,
    origin: ProposalOrigin,
    source: &ScopedRule,
    changed: &Rule,
    why: &str,
    correction: Option<i64>,
) -> Result<Option<i64>> {
    if source.scope == Scope::Team {
        return Ok(None);
    }
    let key = format!("{CHANGE_PREFIX}{} {} {}", check_digest(&source.rule), source.rule.id, check_digest(changed));
    let rule = Rule { id: source.rule.id.clone(), ..changed.clone() };
    store(history, project, origin, &key, &Idea { rule, why: why.to_owned(), scope: source.scope, correction })
}

/// The id of the project that a proposal is stored under. A global proposal belongs to no project.
fn owner(project: &Project, scope: Scope) -> &str {
    if scope == Scope::Global { "" } else { &project.id }
}

fn store(history: &History, project: &Project, origin: ProposalOrigin, key: &str, idea: &Idea) -> Result<Option<i64>> {
    let owner = owner(project, idea.scope);
    history.propose(&NewProposal {
        project: owner,
        key,
        origin: origin.as_str(),
        why: &idea.why,
        scope: idea.scope,
        name: &idea.rule.id,
        body: &format::render(&idea.rule),
        correction: idea.correction,
    })?;
    history.pending_proposal(owner, key)
}
