//! Rules and corrections from other tools. Their files are only read, and importing twice changes nothing.

mod databases;
mod hookify;

use anyhow::Result;
pub use databases::{mybad, teambrain};
pub use hookify::hookify;
use twiceshy_core::correction::Sighting;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::digest;
use twiceshy_store::Project;
use twiceshy_store::history::History;

use crate::keep::{Authority, Fate, Kept, Terms, is_twin, keep};
use crate::ledger::{Filing, Ledger};
use crate::read;

#[derive(Default)]
pub struct Found {
    pub rules: Vec<(Scope, Rule)>,
    /// Each with its category.
    pub corrections: Vec<(Sighting, String)>,
    /// What was left out, and why.
    pub skipped: Vec<String>,
}

/// Returns the rules and the number of corrections that are new.
pub fn store(history: &History, project: &Project, found: &Found, dry_run: bool) -> Result<(Vec<Kept>, usize)> {
    let terms = |scope| Terms { scope, authority: Authority::Other, why: "imported", dry_run };
    let kept: Vec<Kept> =
        found.rules.iter().map(|(scope, rule)| keep(project, rule.clone(), &terms(*scope))).collect::<Result<_>>()?;
    let mut ledger = Ledger::new(history);
    let mut corrections = 0;
    for (sighting, category) in &found.corrections {
        let key = digest(&format!("{} {} {}", project.id, sighting.agent, sighting.session));
        corrections += usize::from(history.sighted(&key)?.is_empty());
        let own = read::instruction(&sighting.quote, &project.root).swap_remove(0).rule;
        let rule =
            kept.iter().map(|kept| &kept.source.rule).find(|rule| is_twin(&own, rule)).map(|rule| rule.id.as_str());
        if !dry_run {
            history.atomically(|| {
                ledger.file(&Filing { project: &project.id, key: &key, sighting, rule, category: Some(category) })
            })?;
        }
    }
    Ok((kept.into_iter().filter(|kept| kept.fate != Fate::Known).collect(), corrections))
}
