//! Finds one lesson that was said in different words, or in two languages. Embeddings err, so no rule is changed here.

use std::time::Duration;

use anyhow::Result;
use twiceshy_core::correction::{Correction, LinkKind, State};
use twiceshy_core::terms::is_negative;
use twiceshy_embed::{Model, Vector, cosine};
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Link};

use crate::search_db::SearchDb;

const DUPLICATE_COSINE: f32 = 0.75;
/// Only this many of the latest corrections are compared.
const COMPARED: usize = 300;

/// Merges duplicates that have no rule into one correction, which has then recurred and gets a proposal from `coach`.
/// Duplicates with a rule are only linked, because a recurrence would make that rule stronger.
pub fn merge(history: &History, project: &Project, model: &Model) -> Result<()> {
    let search_db = SearchDb::open(&project.home, Duration::from_secs(20))?;
    let mut corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
    corrections.retain(|correction| !matches!(correction.state, State::False | State::Abandoned));
    let (mut earlier, mut budget) = (Vec::<(&Correction, Vector)>::new(), COMPARED);
    for correction in corrections.iter().take(COMPARED).rev() {
        let Some(vector) = search_db.vector(model, &correction.quote, &mut budget)? else { break };
        let is_duplicate = |(other, known): &&(&Correction, Vector)| {
            cosine(&vector, known) >= DUPLICATE_COSINE && is_negative(&correction.quote) == is_negative(&other.quote)
        };
        match earlier.iter().find(is_duplicate).map(|(original, _)| *original) {
            Some(original) if original.rule.is_none() && correction.rule.is_none() => {
                history.atomically(|| {
                    history.merge_corrections(correction.id, original.id)?;
                    history.save_correction(&Correction { state: State::Recurring, ..original.clone() })
                })?;
                continue;
            }
            Some(original) => history.link(&Link { from: correction.id, to: original.id, kind: LinkKind::Semantic })?,
            None => {}
        }
        earlier.push((correction, vector));
    }
    Ok(())
}
