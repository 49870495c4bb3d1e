//! The audit, cut down to what an agent shows in a conversation.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_core::text::one_line;
use twiceshy_reports::audit::{Group, RuleRecord};
use twiceshy_store::history::Repeat;

use super::tools::Arguments;
use crate::json;

const SHOWN: usize = 5;
const MAX_CHARS: usize = 200;

pub(super) fn call(app: &App, arguments: &Arguments) -> Result<Value> {
    let limit = arguments.optional("limit")?.unwrap_or(SHOWN);
    let audit = app.audit(&|_, _| {})?;
    let repeat = |Repeat { lesson, conversations, quotes, rule, proposal, .. }: &Repeat| {
        let (lesson, example) = (one_line(lesson, MAX_CHARS), quotes.first().map(|own| one_line(&own.text, MAX_CHARS)));
        json!({ "lesson": lesson, "conversations": conversations, "example": example, "rule": rule, "proposal": proposal })
    };
    let broken = |RuleRecord { key, text, opportunities, breaches, .. }: &RuleRecord| {
        json!({
            "id": key.id,
            "text": one_line(text, MAX_CHARS),
            "broken": breaches.len(),
            "opportunities": opportunities,
            "example": breaches.first().map(|breach| one_line(&breach.hit.call, MAX_CHARS)),
        })
    };
    Ok(json!({
        "repeats": json::list(audit.repeats.iter().take(limit), repeat),
        "broken_rules": json::list(audit.most_broken().take(limit), broken),
        "totals": {
            "repeats": audit.repeats.len(),
            "rules_in_force": audit.rules.len(),
            "rules_with_a_check": audit.coverage.checks,
            "rules_broken": audit.group(Group::Broken).len(),
            "rules_newer_than_every_call": audit.group(Group::Untried).len(),
            "conversations": audit.reading.conversations,
            "conversations_read_for_lessons": audit.reading.conversations_read,
            "conversations_replayed": audit.coverage.conversations,
        },
    }))
}
