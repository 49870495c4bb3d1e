//! Imports rules, corrections and facts from other tools. Their files are only read, and a second import changes
//! nothing.

mod databases;
mod found;
mod hookify;
mod memories;

use anyhow::Result;
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::digest;
use twiceshy_memory::facts::{Memory, Occasion, Remembered};
use twiceshy_rules::Transaction;
use twiceshy_rules::keep::{Authority, Fate, Kept, Terms, is_twin};
use twiceshy_store::Project;
use twiceshy_store::history::History;

use crate::filing::{CorrectionFiler, Filing};
use crate::read;

pub use databases::{mybad, teambrain};
pub use found::Found;
pub use hookify::hookify;
pub use memories::{claude_memory, x_code};

/// Returns the rules and the number of corrections that are new.
pub fn store(history: &History, project: &Project, found: &Found, mode: Mode) -> Result<(Vec<Kept>, usize)> {
    let kept: Vec<Kept> = Transaction::run(project, ChangeReason::Imported, mode, |change| {
        let keep = |(scope, rule): &(Scope, Rule)| change.keep(rule.clone(), &Terms::new(*scope, Authority::Other));
        found.rules.iter().map(keep).collect()
    })?;
    let mut filer = CorrectionFiler::new(history);
    let mut corrections = 0;
    for (sighting, category) in &found.corrections {
        let key = digest(&format!("{} {} {}", project.id, sighting.agent, sighting.session));
        if history.sighted(&key)?.is_empty() {
            corrections += 1;
        }
        // A correction is linked to the imported rule that says the same.
        let lesson = read::instruction(&sighting.quote, &project.root).swap_remove(0).rule;
        let same_rule = kept.iter().map(|kept| &kept.source.rule).find(|rule| is_twin(&lesson, rule));
        let rule = same_rule.map(|rule| rule.id.as_str());
        if mode == Mode::Apply {
            history.atomically(|| {
                filer.file(&Filing { project: &project.id, key: &key, sighting, rule, category: Some(category) })
            })?;
        }
    }
    Ok((kept.into_iter().filter(|kept| kept.fate != Fate::Known).collect(), corrections))
}

/// Returns the facts that are new. A fact that cannot be stored is added to `found.skipped`.
pub fn store_facts(project: &Project, found: &mut Found, mode: Mode) -> Vec<Remembered> {
    let mut new = Vec::new();
    for (scope, fact) in &found.facts {
        match Memory::new(project, *scope).remember(fact, Occasion::Found, mode.is_dry_run()) {
            Ok(stored) => new.extend(stored),
            Err(error) => found.skipped.push(format!("{}: {error:#}", fact.key)),
        }
    }
    new
}
