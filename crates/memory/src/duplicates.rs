//! Finds one lesson said in different words, or in two languages. No rule is changed on an embedding's word.

use std::time::Duration;

use anyhow::Result;
use twiceshy_core::correction::{Correction, LinkKind, State};
use twiceshy_core::terms::is_negative;
use twiceshy_embed::{Model, Vector, cosine};
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Link};

use crate::search_db::SearchDb;

const TWIN_COSINE: f32 = 0.75;
const COMPARED: usize = 300;

/// Twins that no rule holds become one correction, which has then recurred and gets a proposal from `coach`.
/// Others are only linked: a recurrence would make their rule stronger.
pub fn merge(history: &History, project: &Project, model: &Model) -> Result<()> {
    let search_db = SearchDb::open(&project.home, Duration::from_secs(20))?;
    let mut corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
    corrections.retain(|correction| !matches!(correction.state, State::False | State::Abandoned));
    let (mut earlier, mut budget) = (Vec::<(&Correction, Vector)>::new(), COMPARED);
    for correction in corrections.iter().take(COMPARED).rev() {
        let Some(vector) = search_db.vector(model, &correction.quote, &mut budget)? else { break };
        let is_twin = |(other, known): &&(&Correction, Vector)| {
            cosine(&vector, known) >= TWIN_COSINE && is_negative(&correction.quote) == is_negative(&other.quote)
        };
        match earlier.iter().find(is_twin).map(|twin| twin.0) {
            Some(twin) if twin.rule.is_none() && correction.rule.is_none() => {
                history.atomically(|| {
                    history.merge_corrections(correction.id, twin.id)?;
                    history.save_correction(&Correction { state: State::Recurring, ..twin.clone() })
                })?;
                continue;
            }
            Some(twin) => history.link(&Link { from: correction.id, to: twin.id, kind: LinkKind::Semantic })?,
            None => {}
        }
        earlier.push((correction, vector));
    }
    Ok(())
}
