//! The payloads that the plugin sends, `{hook, event, ctx}`, and the answers that it returns to OpenClaw.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Author, Call, Event, EventKind, Intervention, Prompt, Reply};

use super::tools;
use crate::decoding::loose_json::{string_of, text_of};
use crate::decoding::typed_text;
use crate::encoding::{Answer, context_with_notices};

/// `senders` are the user's own ids in chats.
pub(super) fn decode(payload: &Value, senders: &[String]) -> Result<Option<Event>> {
    let hook = payload["hook"].as_str().context("it names no hook")?;
    let (event, context) = (&payload["event"], &payload["ctx"]);
    // These two tools only carry other calls, and the hook fires again for each of those.
    if event["toolName"] == "tool_call" || event["toolKind"] == "code_mode_exec" {
        return Ok(None);
    }
    let id = string_of(&event["toolCallId"]);
    let mut cwd = PathBuf::from(string_of(context.get("workspaceDir").unwrap_or(&event["cwd"])));
    let kind = match hook {
        // What is added to a prompt lasts for that turn only, so every prompt needs the briefing.
        "before_prompt_build" => EventKind::OpeningPrompt(prompt_in(event, context, senders)),
        "before_tool_call" => EventKind::BeforeCall { id, call: call_in(event, &cwd)?, is_echo: false },
        "after_tool_call" if !tools::was_blocked(&event["result"]) => EventKind::AfterCall {
            id,
            call: call_in(event, &cwd)?,
            failed: event["error"].is_string() || tools::has_failed(&event["result"]),
            output: text_of(&event["result"]["content"]),
        },
        "before_agent_finalize" => {
            EventKind::Stop { reply: string_of(&event["lastAssistantMessage"]), again: event["stopHookActive"] == true }
        }
        _ => return Ok(None),
    };
    if let Some(folder) = event["params"]["workdir"].as_str() {
        cwd.push(folder);
    }
    let session = string_of(context.get("sessionId").unwrap_or(&event["sessionId"]));
    Ok(Some(Event { session, cwd, transcript: None, took: None, subagent: None, kind }))
}

fn call_in(event: &Value, cwd: &Path) -> Result<Call> {
    let tool = event["toolName"].as_str().context("it names no tool")?;
    Ok(tools::call(tool, &event["params"])?.within(cwd))
}

fn prompt_in(event: &Value, context: &Value, senders: &[String]) -> Prompt {
    let is_from_user = is_from_owner(context) || senders.contains(&string_of(&context["senderId"]));
    if !is_from_person(context) || !is_from_user {
        return Prompt::foreign();
    }
    typed_text::prompt(&text_of(event.get("currentUserMessage").unwrap_or(&event["prompt"])), Author::Person)
}

/// Schedules, hooks and other agents also send prompts.
fn is_from_person(context: &Value) -> bool {
    is_absent_or_one_of(&context["trigger"], &["user"])
        && is_absent_or_one_of(&context["inputProvenance"]["kind"], &["external_user"])
        && !session_key_has(context, &["subagent", "cron", "hook", "acp"])
}

/// The client does not always tell this hook whether the sender is its owner. Whoever sits at the machine is.
fn is_from_owner(context: &Value) -> bool {
    let stated = context["requester"]["senderIsOwner"].as_bool().or(context["senderIsOwner"].as_bool());
    stated.unwrap_or_else(|| is_at_machine(context))
}

fn is_at_machine(context: &Value) -> bool {
    let is_local = match context["channel"].as_str() {
        Some(channel) => matches!(channel, "webchat" | "cli" | "tui"),
        None => is_absent_or_one_of(&context["senderId"], &["cli"]),
    };
    is_local && !session_key_has(context, &["group", "channel"])
}

fn is_absent_or_one_of(value: &Value, words: &[&str]) -> bool {
    value.as_str().is_none_or(|word| words.contains(&word))
}

/// A session's key looks like `agent:main:subagent:1`.
fn session_key_has(context: &Value, parts: &[&str]) -> bool {
    context["sessionKey"].as_str().unwrap_or_default().split(':').any(|part| parts.contains(&part))
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut answer = Answer::default();
    match &reply.intervention {
        Some(Intervention::Deny(reason) | Intervention::Ask(reason)) => {
            answer.set("block", true);
            answer.set("blockReason", reason.as_str());
        }
        Some(Intervention::SendBack(reason)) => {
            answer.set("action", "revise");
            answer.set("reason", reason.as_str());
        }
        None => {}
    }
    if let Some(EventKind::OpeningPrompt(_)) = event {
        // The briefing seldom changes, so it goes into the system prompt, which the model's provider caches.
        answer.set_unless_empty("appendSystemContext", reply.briefing.join("\n\n"));
        answer.set_unless_empty("prependContext", context_with_notices(reply));
    } else {
        answer.set_unless_empty("notice", reply.notices.join("\n"));
    }
    answer.into_line()
}
