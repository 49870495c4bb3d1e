//! The payloads that Codex sends to a hook, and the answers that it accepts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Author, Call, Event, EventKind, Prompt, Reply};

use super::transcript;
use crate::decoding::command_output::{Summary, summary_of};
use crate::decoding::loose_json::string_of;
use crate::decoding::tool_input::ToolInput;
use crate::decoding::typed_text;
use crate::encoding::hook_output;

/// The events that twiceshy hooks into.
pub(super) const EVENTS: &[&str] =
    &["SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "PreCompact"];

pub(super) fn decode(payload: &Value) -> Result<Option<Event>> {
    let cwd = PathBuf::from(string_of(&payload["cwd"]));
    let transcript = payload["transcript_path"].as_str().map(Path::new);
    // A patch inside a shell command comes twice: as that command, and then by itself with the command as its parent.
    let parent_id = if payload["tool_name"] == "apply_patch" { payload["parent_tool_use_id"].as_str() } else { None };
    let id = parent_id.or(payload["tool_use_id"].as_str()).unwrap_or_default().to_owned();

    let kind = match payload["hook_event_name"].as_str().context("it names no event")? {
        "SessionStart" => EventKind::Start { compacted: payload["source"] == "compact" },
        "SubagentStart" => EventKind::SubagentStart,
        "UserPromptSubmit" => EventKind::Prompt(prompt_in(payload, transcript)?),
        "PreToolUse" => EventKind::BeforeCall { id, call: call_in(payload, &cwd)?, is_echo: parent_id.is_some() },
        "PostToolUse" => {
            let call = call_in(payload, &cwd)?;
            let output = string_of(&payload["tool_response"]);
            let failed = call.command().is_some() && command_failed(&id, &output, transcript);
            EventKind::AfterCall { id, call, failed, output }
        }
        "Stop" => EventKind::Stop {
            reply: string_of(&payload["last_assistant_message"]),
            again: payload["stop_hook_active"] == true,
        },
        "PreCompact" => EventKind::Compact,
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    Ok(Some(Event {
        session: string_of(&payload["session_id"]),
        cwd,
        transcript: transcript.map(PathBuf::from),
        took: None,
        subagent: payload["agent_id"].as_str().map(str::to_owned),
        kind,
    }))
}

fn prompt_in(payload: &Value, transcript: Option<&Path>) -> Result<Prompt> {
    let is_subagent = payload["agent_id"].is_string();
    let author = if is_subagent { Author::Machine } else { transcript.map_or(Author::Person, transcript::author) };
    Ok(typed_text::prompt(payload["prompt"].as_str().context("it holds no prompt")?, author))
}

fn call_in(payload: &Value, cwd: &Path) -> Result<Call> {
    let tool = payload["tool_name"].as_str().context("it names no tool")?;
    let input = ToolInput { tool, fields: &payload["tool_input"] };
    match tool {
        "Bash" if is_heredoc_patch(&input.text("command")?) => input.shell("background"),
        "Bash" => input.system_shell("background"),
        "apply_patch" => Ok(input.patch("command")?.within(cwd)),
        _ => input.other(),
    }
}

/// Codex applies such a patch itself, and reads the line as bash would, also where its shell is PowerShell.
fn is_heredoc_patch(command: &str) -> bool {
    let program = command.split_once("<<").and_then(|(before, _)| before.split_whitespace().next_back());
    matches!(program, Some("apply_patch" | "applypatch"))
}

/// The payload has no exit code. If the transcript has none yet either, only the output can tell.
fn command_failed(id: &str, output: &str, transcript: Option<&Path>) -> bool {
    match transcript.and_then(|path| transcript::exit_code(path, id)) {
        Some(code) => code != 0,
        None => summary_of(output) == Some(Summary::SomeFailed),
    }
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    match event {
        // Codex has no event for a failed call, so this answer names no event. It only ever carries a notice.
        Some(EventKind::AfterCall { .. }) => hook_output::encode(None, reply),
        _ => hook_output::encode(event, reply),
    }
}
