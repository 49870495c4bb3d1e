//! What has happened to a rule: its story, its standing, and each change.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_core::rule::Scope;
use twiceshy_core::standing::{Outcome, Standing, Tier};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::{calibrate, effects};
use twiceshy_store::history::{Filter, History};
use twiceshy_store::rules::{Rulebook, changes};

use crate::commands::{Report, stats};
use crate::context::Context;
use crate::ui;

fn standing(context: &Context, history: &History, source: &ScopedRule) -> Result<(Standing, Vec<Outcome>)> {
    let project = (source.scope != Scope::Global).then_some(context.project.id.as_str());
    let outcomes = history.outcomes(project)?.remove(&source.rule.id).unwrap_or_default();
    Ok((
        calibrate::standing_of(source, &outcomes, &changes::journal(&context.project)),
        outcomes.into_iter().map(|(_, outcome)| outcome).collect(),
    ))
}

/// As JSON fields, and in words.
pub(super) fn story(
    context: &Context,
    history: &History,
    book: &Rulebook,
    source: &ScopedRule,
) -> Result<(Value, Vec<String>)> {
    let (standing, outcomes) = standing(context, history, source)?;
    let times: Vec<(Outcome, usize)> =
        Outcome::ALL.iter().map(|kind| (*kind, outcomes.iter().filter(|outcome| *outcome == kind).count())).collect();
    let said = history
        .corrections(&Filter { project: Some(&context.project.id), rule: Some(&source.rule.id), ..Filter::default() })?
        .pop();
    let effect = effects::measure(history, &context.project, &book.in_force().cloned().collect::<Vec<_>>())?
        .remove(&source.rule.id);
    let meaning = match standing.tier {
        Tier::Archived => "it was dormant for 90 days",
        Tier::Dormant => "it was overruled too often. Editing it, or saying it again, starts it afresh",
        Tier::Experimental => "it has not been heeded often enough to say more",
        Tier::Probation | Tier::Stable => "the agent has mostly heeded it",
        Tier::Canonical | Tier::Enforced => "the agent has heeded it time after time",
    };
    let seen: Vec<String> =
        times.iter().filter(|(_, times)| *times > 0).map(|(outcome, times)| format!("{times} {outcome}")).collect();
    let lines = [
        said.as_ref().map(|correction| {
            format!("You said  \"{}\" ({})", one_line(&correction.quote, 200), ui::date(correction.first_at))
        }),
        Some(format!(
            "Standing  {}: {meaning}. Confidence {:.2}, demerits {:.1}.",
            standing.tier, standing.confidence, standing.demerits
        )),
        Some(format!("Outcomes  {}", if seen.is_empty() { "none yet".to_owned() } else { seen.join(", ") })),
        effect.as_ref().map(|effect| format!("Effect    {}", stats::effect(effect))),
    ];
    let counts: serde_json::Map<String, Value> =
        times.iter().map(|(outcome, times)| (outcome.to_string(), json!(times))).collect();
    Ok((
        json!({ "quote": said.map(|correction| correction.quote), "standing": standing, "outcomes": counts, "effect": effect }),
        lines.into_iter().flatten().collect(),
    ))
}

pub(super) fn history(context: &Context, id: &str, report: Report) -> Result<()> {
    let history = context.history()?;
    let mut events: Vec<_> = changes::journal(&context.project)
        .into_iter()
        .filter(|change| change.rule == id)
        .map(|change| (change.at, change.why))
        .collect();
    match Rulebook::load(&context.project).find(id) {
        Ok(listed) => events.extend(
            standing(context, &history, &listed.source)?
                .0
                .moves
                .iter()
                .map(|(at, tier)| (*at, format!("standing became {tier}"))),
        ),
        Err(error) if events.is_empty() => return Err(error),
        Err(_) => {}
    }
    events.sort_by_key(|event| event.0);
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
