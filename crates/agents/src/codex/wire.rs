//! Hook input.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Author, Event, EventKind};

use super::rollout;
use crate::output::reported;
use crate::tool_input::{Input, word};
use crate::typed;

pub(super) fn decode(payload: &Value) -> Result<Option<Event>> {
    let (cwd, transcript) =
        (PathBuf::from(word(&payload["cwd"])), payload["transcript_path"].as_str().map(PathBuf::from));
    // A patch in a shell command comes twice: as that command, and then by itself.
    let parent = payload["parent_tool_use_id"].as_str().filter(|_| payload["tool_name"] == "apply_patch");
    let id = parent.map_or_else(|| word(&payload["tool_use_id"]), str::to_owned);
    let call = || {
        let input =
            Input { tool: payload["tool_name"].as_str().context("it names no tool")?, fields: &payload["tool_input"] };
        match input.tool {
            "Bash" => input.shell("background"),
            "apply_patch" => input.patch("command").map(|call| call.within(&cwd)),
            _ => input.other(),
        }
    };
    let kind = match payload["hook_event_name"].as_str().context("it names no event")? {
        "SessionStart" => EventKind::Start { compacted: payload["source"] == "compact" },
        "SubagentStart" => EventKind::SubagentStart,
        "UserPromptSubmit" => {
            let author = if payload["agent_id"].is_string() {
                Author::Machine
            } else {
                transcript.as_deref().map_or(Author::Person, rollout::author)
            };
            EventKind::Prompt(typed::prompt(payload["prompt"].as_str().context("it holds no prompt")?, author))
        }
        "PreToolUse" => EventKind::BeforeCall { id, call: call()?, is_echo: parent.is_some() },
        "PostToolUse" => {
            let (call, output) = (call()?, word(&payload["tool_response"]));
            // The payload has no exit code. If the rollout has none yet either, only the output can tell.
            let exit_code = || transcript.as_deref().and_then(|rollout| rollout::exit_code(rollout, &id));
            let failed = call.command().is_some()
                && exit_code().map_or_else(|| reported(&output) == Some(false), |code| code != 0);
            EventKind::AfterCall { id, call, failed, output }
        }
        "Stop" => EventKind::Stop {
            reply: word(&payload["last_assistant_message"]),
            again: payload["stop_hook_active"] == true,
        },
        "PreCompact" => EventKind::Compact,
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    Ok(Some(Event { session: word(&payload["session_id"]), cwd, transcript, kind }))
}
