//! The payloads that the plugin sends, and the answers that it returns to Hermes. A payload is what a shell hook would
//! get, with a few more fields in `extra`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Call, Event, EventKind, Intervention, Reply};

use super::messages;
use crate::decoding::loose_json::{string_of, text_of};
use crate::encoding::{Answer, cap_context, context_with_notices};

/// `senders` are the user's own ids in chats.
pub(super) fn decode(payload: &Value, senders: &[String]) -> Result<Option<Event>> {
    let extra = &payload["extra"];
    let id = string_of(&extra["tool_call_id"]);
    let mut cwd = PathBuf::from(string_of(&payload["cwd"]));
    let kind = match payload["hook_event_name"].as_str().context("it names no event")? {
        "pre_tool_call" => EventKind::BeforeCall { id, call: call_in(payload, &cwd)?, is_echo: false },
        // A background review's calls are judged, but nothing else in it belongs to the user's conversation.
        _ if is_background_review(extra) => return Ok(None),
        "pre_llm_call" => prompt_event(extra, senders),
        "post_tool_call" if extra["status"] != "blocked" => {
            let result = messages::tool_result(&string_of(&extra["result"]));
            let failed = result.failed || extra["status"] == "error";
            EventKind::AfterCall { id, call: call_in(payload, &cwd)?, failed, output: result.output }
        }
        "pre_verify" => {
            let again = extra["attempt"].as_u64().is_some_and(|attempt| attempt > 0);
            EventKind::Stop { reply: string_of(&extra["final_response"]), again }
        }
        // The turn is over, and the agent can no longer be sent back.
        "post_llm_call" => EventKind::Stop { reply: string_of(&extra["assistant_response"]), again: true },
        _ => return Ok(None),
    };
    if let Some(folder) = payload["tool_input"]["workdir"].as_str() {
        cwd.push(folder);
    }
    Ok(Some(Event { session: session_in(payload), cwd, transcript: None, took: None, subagent: None, kind }))
}

fn is_background_review(extra: &Value) -> bool {
    extra["thread"] == "bg-review" || extra["user_message"].as_str().is_some_and(messages::is_review_prompt)
}

fn prompt_event(extra: &Value, senders: &[String]) -> EventKind {
    let is_from_user = senders.contains(&string_of(&extra["sender_id"]));
    let prompt = messages::prompt(&text_of(&extra["user_message"]), &string_of(&extra["platform"]), is_from_user);
    if extra["is_first_turn"] == true || extra["briefed"] == false {
        EventKind::OpeningPrompt(prompt)
    } else {
        EventKind::Prompt(prompt)
    }
}

fn call_in(payload: &Value, cwd: &Path) -> Result<Call> {
    let tool = payload["tool_name"].as_str().context("it names no tool")?;
    Ok(messages::call(tool, &payload["tool_input"])?.within(cwd))
}

/// A call from inside `execute_code` names only its task.
fn session_in(payload: &Value) -> String {
    let session = string_of(&payload["session_id"]);
    if session.is_empty() { string_of(&payload["extra"]["task_id"]) } else { session }
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut answer = Answer::default();
    // From a plugin, Hermes reads a blocked call only in this form. From a shell hook it reads either form.
    if let Some(Intervention::Deny(reason) | Intervention::Ask(reason)) = &reply.intervention {
        answer.set("action", "block");
        answer.set("message", reason.as_str());
    }
    if let Some(Intervention::Deny(reason) | Intervention::Ask(reason) | Intervention::SendBack(reason)) =
        &reply.intervention
    {
        answer.set("decision", "block");
        answer.set("reason", reason.as_str());
    }
    if let Some(EventKind::Prompt(_) | EventKind::OpeningPrompt(_)) = event {
        let context = [reply.briefing.join("\n\n"), context_with_notices(reply)].join("\n\n");
        answer.set_unless_empty("context", cap_context(context.trim()));
    } else {
        answer.set_unless_empty("context", cap_context(reply.context.join("\n\n").trim()));
        answer.set_unless_empty("notice", reply.notices.join("\n"));
    }
    answer.into_line()
}
