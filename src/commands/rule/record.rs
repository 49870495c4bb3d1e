//! What has happened to a rule: its story, its standing, and each change.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_core::standing::Tier;
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::story::{Story, stories};
use twiceshy_store::history::History;
use twiceshy_store::rules::Rulebook;

use crate::commands::{Report, stats};
use crate::context::Context;
use crate::ui;

/// As JSON fields, and in words.
pub(super) fn story(
    context: &Context,
    history: &History,
    book: &Rulebook,
    source: &ScopedRule,
) -> Result<(Value, Vec<String>)> {
    let Story { said, standing, effect, times, .. } =
        stories(history, &context.project, book)?.remove(&source.rule.id).unwrap_or_default();
    let meaning = match standing.tier {
        Tier::Archived => "it was dormant for 90 days",
        Tier::Dormant => "it was overruled too often. Editing it, or saying it again, starts it afresh",
        Tier::Experimental => "it has not been heeded often enough to say more",
        Tier::Probation | Tier::Stable => "the agent has mostly heeded it",
        Tier::Canonical | Tier::Enforced => "the agent has heeded it time after time",
    };
    let seen: Vec<String> =
        times.iter().filter(|(_, times)| *times > 0).map(|(outcome, times)| format!("{times} {outcome}")).collect();
    let project = source.limited_to(&context.project.id);
    let touches = history.count_touches(&source.rule.id, project)?;
    let quiet: Vec<String> = touches.iter().map(|(response, times)| format!("{times} {response}")).collect();
    let lines = [
        said.as_ref().map(|correction| {
            format!("You said  \"{}\" ({})", one_line(&correction.quote, 200), ui::date(correction.first_at))
        }),
        Some(format!(
            "Standing  {}: {meaning}. Confidence {:.2}, demerits {:.1}.",
            standing.tier, standing.confidence, standing.demerits
        )),
        Some(format!("Outcomes  {}", if seen.is_empty() { "none yet".to_owned() } else { seen.join(", ") })),
        (!quiet.is_empty()).then(|| format!("No stop   {}", quiet.join(", "))),
        effect.as_ref().map(|effect| format!("Effect    {}", stats::effect(effect))),
    ];
    let counts: serde_json::Map<String, Value> =
        times.iter().map(|(outcome, times)| (outcome.to_string(), json!(times))).collect();
    let without_stop: serde_json::Map<String, Value> =
        touches.iter().map(|(response, times)| (response.to_string(), json!(times))).collect();
    Ok((
        json!({ "quote": said.map(|correction| correction.quote), "standing": standing, "outcomes": counts, "without_stop": without_stop, "effect": effect }),
        lines.into_iter().flatten().collect(),
    ))
}

pub(super) fn history(context: &Context, id: &str, report: Report) -> Result<()> {
    let (history, book) = (context.history()?, Rulebook::load(&context.project));
    let mut stories = stories(&history, &context.project, &book)?;
    let id = if stories.contains_key(id) { id } else { &book.find(id)?.source.rule.id };
    let events = stories.remove(id).unwrap_or_default().events();
    if report.json {
        return ui::json(
            &events.iter().map(|(at, why)| json!({ "at": ui::timestamp(*at), "why": why })).collect::<Vec<_>>(),
        );
    }
    events.iter().for_each(|(at, why)| say!("{}  {}", ui::date(*at), ui::plain(why)));
    if events.is_empty() {
        ui::note("Nothing has happened to this rule.");
    }
    Ok(())
}
