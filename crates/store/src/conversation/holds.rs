//! A hold is a check for one conversation only, such as "not until after lunch". Holds are deleted with the log.

use std::fs;

use anyhow::Result;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;

use crate::files;
use crate::log::Log;

const EXTENSION: &str = "holds";
/// Starts a hold's id, so that it differs from every rule's.
const PREFIX: &str = "for-now-";
/// Past this number, a new hold pushes out the oldest.
const MAX_HOLDS: usize = 20;

/// The conversation's holds. Every call reads them, and nearly always finds no file. A damaged file counts as empty.
pub fn all(log: &Log) -> Vec<ScopedRule> {
    fs::read(log.companion(EXTENSION)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Adds a hold, and returns the line that tells the user. `None` if a hold has the same check already.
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
    save(log, &holds[holds.len().saturating_sub(MAX_HOLDS)..])?;
    Ok(Some(line))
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
