//! Hook input and output. The client drops a denial that has a `null` field or lacks `hookEventName`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, json};
use twiceshy_core::event::{Author, Decision, Event, EventKind, Reply};

use super::tools;
use crate::{MAX_CONTEXT_CHARS, typed};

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
    let payload: Payload = serde_json::from_slice(payload)?;
    if payload.cursor_version.is_some() {
        return Ok(None);
    }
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
        "PreToolUse" => EventKind::BeforeCall { id, call: call()? },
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

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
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
        specific.insert(
            "additionalContext".into(),
            reply.context.join("\n\n").chars().take(MAX_CONTEXT_CHARS).collect::<String>().into(),
        );
    }
    // Context at Stop would continue the turn, and the other events have no place for it.
    let name = match event {
        Some(EventKind::Start { .. }) => Some("SessionStart"),
        Some(EventKind::SubagentStart) => Some("SubagentStart"),
        Some(EventKind::Prompt(_)) => Some("UserPromptSubmit"),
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
