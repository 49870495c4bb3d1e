//! The starter packs. None is on until the user adds it.

use anyhow::{Context, Result};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope, Source};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_core::{Error, Mode};
use twiceshy_store::Project;

use crate::{Journal, Rulebook, Transaction, format};

pub struct Pack {
    pub name: &'static str,
    /// A line that describes the pack, then rule files, each under a line `== id`.
    text: &'static str,
}

pub const PACKS: &[Pack] = &[
    Pack { name: "git-safety", text: include_str!("../../packs/git-safety.txt") },
    Pack { name: "node", text: include_str!("../../packs/node.txt") },
    Pack { name: "python", text: include_str!("../../packs/python.txt") },
    Pack { name: "rust", text: include_str!("../../packs/rust.txt") },
];

pub fn find(name: &str) -> Result<&'static Pack> {
    let names = || PACKS.iter().map(|pack| pack.name).collect::<Vec<_>>().join(", ");
    PACKS.iter().find(|pack| pack.name.eq_ignore_ascii_case(name)).with_context(|| {
        Error::not_found(format!("there is no pack `{name}`")).hint(format!("The packs are: {}", names()))
    })
}

impl Pack {
    pub fn description(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }

    pub fn rules(&self) -> Result<Vec<Rule>> {
        let rule = |entry: &str| {
            let (id, text) = entry.split_once('\n').unwrap_or_default();
            let mut rule = format::parse(id.trim(), text).with_context(|| format!("{}/{id}", self.name))?;
            rule.spec.source = Some(Source { pack: Some(self.name.to_owned()), ..Source::default() });
            Ok(rule)
        };
        self.text.split("\n== ").skip(1).map(rule).collect()
    }

    /// The rules that came from this pack.
    pub fn added<'b>(&self, book: &'b Rulebook) -> impl Iterator<Item = &'b ScopedRule> {
        let is_own = |origin: &Source| origin.pack.as_deref() == Some(self.name);
        let sources = book.rules.iter().map(|listed| &listed.source);
        sources.filter(move |source| source.rule.spec.source.as_ref().is_some_and(is_own))
    }

    /// Copies the rules whose ids are free into `scope`, as one operation, and returns them.
    pub fn add(&self, project: &Project, scope: Scope, mode: Mode) -> Result<Vec<ScopedRule>> {
        Transaction::run(project, ChangeReason::PackAdded, mode, |transaction| {
            let book = transaction.book();
            let is_taken = |id: &str| {
                book.problem_with(id).is_some()
                    || book.rules.iter().any(|listed| listed.source.scope <= scope && listed.source.rule.id == id)
            };
            let rules = self.rules()?;
            rules.iter().filter(|rule| !is_taken(&rule.id)).map(|rule| transaction.create(scope, rule)).collect()
        })
    }

    /// Removes the user's copies as one operation, and returns them. Global ones go only if `scope` has none, and had
    /// none: a command that is run twice must not reach all projects the second time.
    pub fn remove(&self, project: &Project, scope: Scope, mode: Mode) -> Result<Vec<ScopedRule>> {
        Transaction::run(project, ChangeReason::PackRemoved, mode, |transaction| {
            let book = transaction.book();
            let has_some = self.added(&book).any(|source| source.scope == scope);
            let scope = if has_some || self.was_removed_from(project, scope)? { scope } else { Scope::Global };
            let own = self.added(&book).filter(|source| source.scope == scope);
            own.map(|source| transaction.remove(source).map(|()| source.clone())).collect()
        })
    }

    fn was_removed_from(&self, project: &Project, scope: Scope) -> Result<bool> {
        let keys: Vec<RuleKey> = self.rules()?.into_iter().map(|rule| RuleKey { scope, id: rule.id }).collect();
        let mut removals =
            Journal::load(project).changes.into_iter().filter(|own| own.reason == ChangeReason::PackRemoved);
        Ok(removals.any(|change| change.rule.is_some_and(|key| keys.contains(&key))))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_examples_that_hold() {
        for rule in super::PACKS.iter().flat_map(|pack| pack.rules().unwrap()) {
            assert!(!rule.spec.examples.stop.is_empty() && !rule.spec.examples.pass.is_empty(), "{}", rule.id);
            assert_eq!(twiceshy_judge::examples::failures(&rule), [""; 0], "{}", rule.id);
        }
    }
}
