//! Hook input.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use twiceshy_core::event::{Author, Event, EventKind};

use super::tools;
use crate::typed;

#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    agent_id: Option<String>,
    /// Cursor also runs these hooks, with payloads and answers of its own.
    cursor_version: Option<IgnoredAny>,
    source: Option<String>,
    #[serde(borrow)]
    prompt: Option<typed::Text<'a>>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    error: Option<String>,
    stop_hook_active: Option<bool>,
    last_assistant_message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShellResponse {
    stdout: String,
    interrupted: bool,
    #[serde(rename = "backgroundTaskId")]
    background_task: Option<IgnoredAny>,
}

pub(super) fn decode(payload: &[u8], attended: bool) -> Result<Option<Event>> {
    let payload = match serde_json::from_slice::<Payload>(payload) {
        Ok(payload) if payload.cursor_version.is_none() => payload,
        Ok(_) => return Ok(None),
        // An event that is not known, or not Claude Code's, may use the same names for other things.
        Err(error) => {
            let loose: serde_json::Value = serde_json::from_slice(payload)?;
            let is_unknown =
                loose["hook_event_name"].as_str().is_some_and(|event| !super::HOOKS.events.contains(&event));
            return if is_unknown || loose.get("cursor_version").is_some() { Ok(None) } else { Err(error.into()) };
        }
    };
    let id = payload.tool_use_id.unwrap_or_default();
    let call = || {
        let tool = payload.tool_name.as_deref().context("it names no tool")?;
        payload
            .tool_input
            .and_then(|input| tools::call(tool, input))
            .with_context(|| format!("the input of {tool} has an unknown shape"))
    };
    let kind = match payload.hook_event_name.as_str() {
        "SessionStart" => EventKind::Start { compacted: payload.source.as_deref() == Some("compact") },
        "SubagentStart" => EventKind::SubagentStart,
        "UserPromptSubmit" => {
            let author = match (&payload.agent_id, attended) {
                (Some(_), _) => Author::Machine,
                (None, true) => Author::Person,
                (None, false) => Author::Unattended,
            };
            EventKind::Prompt(typed::prompt(&payload.prompt.context("it holds no prompt")?.0, author))
        }
        "PreToolUse" => EventKind::BeforeCall { id, call: call()?, is_echo: false },
        "PostToolUse" => {
            let mut call = call()?;
            let response = payload.tool_response.filter(|_| call.command().is_some());
            let response: ShellResponse =
                response.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
            if let twiceshy_core::event::Op::Shell { background, .. } = &mut call.op {
                *background |= response.background_task.is_some();
            }
            EventKind::AfterCall { id, call, failed: response.interrupted, output: response.stdout }
        }
        "PostToolUseFailure" => {
            EventKind::AfterCall { id, call: call()?, failed: true, output: payload.error.unwrap_or_default() }
        }
        "Stop" => EventKind::Stop {
            reply: payload.last_assistant_message.unwrap_or_default(),
            again: payload.stop_hook_active == Some(true),
        },
        "PreCompact" => EventKind::Compact,
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    Ok(Some(Event {
        session: payload.session_id.unwrap_or_default(),
        cwd: payload.cwd.unwrap_or_default(),
        transcript: payload.transcript_path,
        kind,
    }))
}
