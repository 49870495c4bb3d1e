//! The payloads that Gemini CLI sends to a hook, and the answers that it accepts. Its calls have no ids.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use twiceshy_core::event::{Call, Event, EventKind, Intervention, Reply};

use super::messages;
use crate::decoding::loose_json::{string_of, text_of};
use crate::decoding::tool_input::mcp_tool_name;
use crate::encoding::Answer;

/// The events that twiceshy hooks into. `PreCompress` is left out, because it fires before every request.
pub(super) const EVENTS: &[&str] =
    &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"];

pub(super) fn decode(payload: &Value) -> Result<Option<Event>> {
    let mut cwd = PathBuf::from(string_of(&payload["cwd"]));
    let kind = match payload["hook_event_name"].as_str().context("it names no event")? {
        "SessionStart" => EventKind::Start { compacted: false },
        "BeforeAgent" => EventKind::Prompt(messages::prompt(payload["prompt"].as_str().context("it holds no prompt")?)),
        "BeforeTool" => EventKind::BeforeCall { id: String::new(), call: call_in(payload, &cwd)?, is_echo: false },
        "AfterTool" => finished_call(call_in(payload, &cwd)?, &payload["tool_response"]),
        "AfterAgent" => EventKind::Stop {
            reply: string_of(&payload["prompt_response"]),
            again: payload["stop_hook_active"] == true,
        },
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    if payload["tool_name"] == "run_shell_command"
        && let Some(folder) = payload["tool_input"]["dir_path"].as_str()
    {
        cwd.push(folder);
    }
    let transcript = payload["transcript_path"].as_str().filter(|path| !path.is_empty()).map(PathBuf::from);
    Ok(Some(Event { session: string_of(&payload["session_id"]), cwd, transcript, took: None, subagent: None, kind }))
}

fn call_in(payload: &Value, cwd: &Path) -> Result<Call> {
    let mcp = &payload["mcp_context"];
    let tool = match mcp["server_name"].as_str() {
        Some(server) => &mcp_tool_name(server, &string_of(&mcp["tool_name"])),
        None => payload["tool_name"].as_str().context("it names no tool")?,
    };
    Ok(messages::call(tool, &payload["tool_input"])?.within(cwd))
}

fn finished_call(call: Call, response: &Value) -> EventKind {
    let output = text_of(&response["llmContent"]);
    let failed = !response["error"].is_null() || call.command().is_some() && messages::shows_failure(&output);
    EventKind::AfterCall { id: String::new(), call, failed, output }
}

/// The client ignores a denial inside `hookSpecificOutput`, so the decision goes at the top.
pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut answer = Answer::default();
    if let Some(Intervention::Deny(reason) | Intervention::Ask(reason) | Intervention::SendBack(reason)) =
        &reply.intervention
    {
        answer.set("decision", "deny");
        answer.set("reason", reason.as_str());
    }
    if !reply.notices.is_empty() {
        answer.set("systemMessage", reply.notices.join("\n"));
    }
    if let Some(name) = event.and_then(name_if_it_takes_context)
        && !reply.context.is_empty()
    {
        let context = reply.context.join("\n\n");
        answer.set("hookSpecificOutput", json!({ "hookEventName": name, "additionalContext": context }));
    }
    answer.into_line()
}

fn name_if_it_takes_context(event: &EventKind) -> Option<&'static str> {
    match event {
        EventKind::Start { .. } => Some("SessionStart"),
        EventKind::Prompt(_) => Some("BeforeAgent"),
        EventKind::AfterCall { .. } => Some("AfterTool"),
        _ => None,
    }
}
