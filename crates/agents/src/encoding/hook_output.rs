//! The form of answer, built around `hookSpecificOutput`, that several clients share.
//!
//! These clients ignore a denial that has a `null` field, a key that they do not know, or no `hookEventName`.

use twiceshy_core::event::{EventKind, Intervention, Reply};

use super::{Answer, cap_context};

pub(crate) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    answer(event, reply).into_line()
}

pub(crate) fn answer(event: Option<&EventKind>, reply: &Reply) -> Answer {
    let mut answer = Answer::default();
    if !reply.notices.is_empty() {
        answer.set("systemMessage", reply.notices.join("\n"));
    }
    if let Some(Intervention::SendBack(reason)) = &reply.intervention {
        answer.set("decision", "block");
        answer.set("reason", reason.as_str());
    }
    let mut specific = permission(reply);
    specific.set_unless_empty("additionalContext", cap_context(&reply.context.join("\n\n")));
    if let Some(name) = event.and_then(event_name)
        && !specific.is_empty()
    {
        specific.set("hookEventName", name);
        answer.set("hookSpecificOutput", specific);
    }
    answer
}

/// The keys that deny a call, or have the user confirm it.
pub(crate) fn permission(reply: &Reply) -> Answer {
    let mut specific = Answer::default();
    let permission = match &reply.intervention {
        Some(Intervention::Deny(reason)) => Some(("deny", reason)),
        Some(Intervention::Ask(reason)) => Some(("ask", reason)),
        Some(Intervention::SendBack(_)) | None => None,
    };
    if let Some((decision, reason)) = permission {
        specific.set("permissionDecision", decision);
        specific.set("permissionDecisionReason", reason.as_str());
    }
    specific
}

/// Returns `None` for an event whose answer must have no `hookSpecificOutput`.
fn event_name(event: &EventKind) -> Option<&'static str> {
    match event {
        EventKind::Start { .. } => Some("SessionStart"),
        EventKind::SubagentStart => Some("SubagentStart"),
        EventKind::Prompt(_) | EventKind::OpeningPrompt(_) => Some("UserPromptSubmit"),
        EventKind::BeforeCall { .. } => Some("PreToolUse"),
        EventKind::AfterCall { failed: false, .. } => Some("PostToolUse"),
        EventKind::AfterCall { failed: true, .. } => Some("PostToolUseFailure"),
        // Context at a stop would continue the turn, and the other two events have no place for it.
        EventKind::Stop { .. } | EventKind::Compact | EventKind::End => None,
    }
}
