//! Checks that hold in one conversation only, such as "not until after lunch". They go with its log.

use std::fs;

use anyhow::Result;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;

use crate::files;
use crate::log::Log;

const EXTENSION: &str = "holds";
/// It keeps a hold's id apart from every rule's.
const PREFIX: &str = "for-now-";
/// The oldest gives way to a new one.
const MAX_HOLDS: usize = 20;

/// Every call asks, and nearly always there is no file. A damaged one holds nothing.
pub fn all(log: &Log) -> Vec<ScopedRule> {
    fs::read(log.companion(EXTENSION)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Returns the line that tells the user, unless the same check is held already.
pub fn add(log: &Log, mut rule: Rule) -> Result<Option<String>> {
    rule.id.insert_str(0, PREFIX);
    let mut holds = all(log);
    if holds.iter().any(|held| held.rule.spec.matchers == rule.spec.matchers) {
        return Ok(None);
    }
    let line =
        format!("For this conversation only: \"{}\" To end that, type: allow {}", one_line(&rule.text, 100), rule.id);
    holds.retain(|held| held.rule.id != rule.id);
    holds.push(ScopedRule { scope: Scope::Private, file: log.companion(EXTENSION), rule });
    save(log, &holds[holds.len().saturating_sub(MAX_HOLDS)..]).map(|()| Some(line))
}

/// Returns whether there was a hold with that id.
pub fn lift(log: &Log, id: &str) -> Result<bool> {
    let (lifted, left): (Vec<_>, Vec<_>) = all(log).into_iter().partition(|held| held.rule.id.eq_ignore_ascii_case(id));
    if !lifted.is_empty() {
        save(log, &left)?;
    }
    Ok(!lifted.is_empty())
}

fn save(log: &Log, holds: &[ScopedRule]) -> Result<()> {
    files::replace(&log.companion(EXTENSION), &serde_json::to_vec(holds)?)
}
