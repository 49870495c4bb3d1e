//! The tools for memory and search. They never reach into another project.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::fact::plain_key;
use twiceshy_learn::capture::Said;
use twiceshy_learn::facts::{self, Draft};
use twiceshy_recall::search::{KINDS, Query};
use twiceshy_store::memory::{Memory, Occasion};
use twiceshy_store::outbox;

use super::tools::Request;
use crate::commands::memory::fact_json;
use crate::commands::search::{find, to_json};

const MAX_HITS: usize = 100;

pub(super) fn remember(request: &Request) -> Result<Value> {
    let said = Said::find(&request.history, request.project, &request.required::<String>("quote")?)?;
    let fact = request.whole::<Draft>()?.backed_by(&said)?;
    let outdated = request.optional::<String>("replaces")?;
    ensure!(said.is_latest || outdated.is_none(), "only the user's latest message can outdate a fact");
    let occasion = if said.is_latest { Occasion::Now } else { Occasion::Found };
    let news = facts::keep_in_place_of(request.project, &fact, occasion, outdated.as_deref())?;
    news.iter().try_for_each(|line| outbox::post(request.project, line))?;
    let result = if news.is_empty() {
        "That is known already, or the user has since changed it.".into()
    } else {
        news.join("\n")
    };
    Ok(json!({ "result": result }))
}

pub(super) fn recall(request: &Request) -> Result<Value> {
    let memories = Memory::both(request.project);
    let mut facts = memories.iter().map(Memory::facts).collect::<Result<Vec<_>>>()?.concat();
    match request.optional::<String>("query")?.filter(|text| !text.trim().is_empty()) {
        None => facts.retain(|held| !held.is_expired()),
        Some(text) => {
            let hits = find(
                request.context,
                &request.history,
                &Query { text: &text, kind: Some("memory"), here: true, limit: MAX_HITS },
            )?;
            let place = |key: &str| hits.iter().position(|hit| plain_key(&hit.passage.id) == plain_key(key));
            facts.retain(|held| place(&held.fact.key).is_some());
            facts.sort_by_key(|held| place(&held.fact.key));
            facts
                .iter()
                .take(3)
                .try_for_each(|held| Memory::new(request.project, held.scope).mark_used(&held.fact.key))?;
        }
    }
    request.page("facts", facts.iter().map(|held| fact_json(&held.fact)))
}

pub(super) fn search(request: &Request) -> Result<Value> {
    let (text, kind) = (request.required::<String>("query")?, request.optional::<String>("kind")?);
    ensure!(kind.as_deref().is_none_or(|kind| KINDS.contains(&kind)), "`kind` is one of: {}", KINDS.join(", "));
    let hits = find(
        request.context,
        &request.history,
        &Query { text: &text, kind: kind.as_deref(), here: true, limit: MAX_HITS },
    )?;
    request.page("hits", hits.iter().map(to_json))
}
