//! The answer that Claude Code and Codex share. Either drops a denial that has a `null` field, a key that it does not
//! know, or no `hookEventName`.

use serde_json::{Map, json};
use twiceshy_core::event::{Decision, EventKind, Reply};

pub(crate) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let (mut output, mut specific) = (Map::new(), Map::new());
    if !reply.notices.is_empty() {
        output.insert("systemMessage".into(), reply.notices.join("\n").into());
    }
    match &reply.decision {
        Some(decision @ (Decision::Deny(reason) | Decision::Ask(reason))) => {
            specific.insert(
                "permissionDecision".into(),
                if matches!(decision, Decision::Deny(_)) { "deny" } else { "ask" }.into(),
            );
            specific.insert("permissionDecisionReason".into(), reason.as_str().into());
        }
        Some(Decision::SendBack(reason)) => {
            output.extend([("decision".into(), json!("block")), ("reason".into(), json!(reason))])
        }
        None => {}
    }
    if !reply.context.is_empty() {
        specific.insert("additionalContext".into(), crate::capped(&reply.context.join("\n\n")).into());
    }
    // Context at Stop would continue the turn, and the other events have no place for it.
    let name = match event {
        Some(EventKind::Start { .. }) => Some("SessionStart"),
        Some(EventKind::SubagentStart) => Some("SubagentStart"),
        Some(EventKind::Prompt(_) | EventKind::OpeningPrompt(_)) => Some("UserPromptSubmit"),
        Some(EventKind::BeforeCall { .. }) => Some("PreToolUse"),
        Some(EventKind::AfterCall { failed: false, .. }) => Some("PostToolUse"),
        Some(EventKind::AfterCall { failed: true, .. }) => Some("PostToolUseFailure"),
        Some(EventKind::Stop { .. } | EventKind::Compact | EventKind::End) | None => None,
    };
    if let Some(name) = name.filter(|_| !specific.is_empty()) {
        specific.insert("hookEventName".into(), name.into());
        output.insert("hookSpecificOutput".into(), specific.into());
    }
    if output.is_empty() { String::new() } else { format!("{}\n", json!(output)) }
}
