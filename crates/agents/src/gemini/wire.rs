//! Hook input and output. Calls have no ids, and Claude Code's form of a denial is ignored.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use twiceshy_core::event::{Author, Call, Decision, Event, EventKind, Prompt, Reply};

use crate::tool_input::{Input, text_of, word};
use crate::typed;

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    let input = Input { tool, fields };
    match tool {
        "run_shell_command" => input.shell("is_background"),
        "write_file" => input.write("file_path"),
        "replace" => input.edit("file_path", vec![input.replacement(["old_string", "new_string", "allow_multiple"])?]),
        _ => input.other(),
    }
}

/// Only a headless run puts the start's context in front of the prompt. A file that it names follows it.
pub(super) fn prompt(text: &str) -> Prompt {
    let author = if text.starts_with("<hook_context>") { Author::Unattended } else { Author::Person };
    typed::prompt(text.split("--- Content from referenced files ---").next().unwrap_or_default(), author)
}

/// A command's failure is only a line near the end of what the model reads.
pub(super) fn has_failed(output: &str) -> bool {
    output
        .lines()
        .rev()
        .take(5)
        .filter_map(|line| line.strip_prefix("Exit Code: "))
        .any(|code| code.parse::<i32>().is_ok_and(|code| code != 0))
}

pub(super) fn decode(payload: &Value) -> Result<Option<Event>> {
    let (fields, server) = (&payload["tool_input"], &payload["mcp_context"]);
    let cwd = PathBuf::from(word(&payload["cwd"]));
    let call = || {
        // Rules name MCP tools in one way for all agents.
        let mcp = server["server_name"].as_str().map(|name| format!("mcp__{name}__{}", word(&server["tool_name"])));
        call(mcp.as_deref().or(payload["tool_name"].as_str()).context("it names no tool")?, fields)
            .map(|call| call.within(&cwd))
    };
    let kind = match payload["hook_event_name"].as_str().context("it names no event")? {
        "SessionStart" => EventKind::Start { compacted: false },
        "BeforeAgent" => EventKind::Prompt(prompt(payload["prompt"].as_str().context("it holds no prompt")?)),
        "BeforeTool" => EventKind::BeforeCall { id: String::new(), call: call()?, is_echo: false },
        "AfterTool" => {
            let (call, output) = (call()?, text_of(&payload["tool_response"]["llmContent"]));
            let failed =
                !payload["tool_response"]["error"].is_null() || call.command().is_some() && has_failed(&output);
            EventKind::AfterCall { id: String::new(), call, failed, output }
        }
        "AfterAgent" => {
            EventKind::Stop { reply: word(&payload["prompt_response"]), again: payload["stop_hook_active"] == true }
        }
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    let folder = fields["dir_path"].as_str().filter(|_| payload["tool_name"] == "run_shell_command");
    let transcript = payload["transcript_path"].as_str().filter(|path| !path.is_empty()).map(PathBuf::from);
    Ok(Some(Event {
        session: word(&payload["session_id"]),
        cwd: folder.map_or(cwd.clone(), |folder| cwd.join(folder)),
        transcript,
        kind,
    }))
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut output = Map::new();
    if let Some(Decision::Deny(reason) | Decision::Ask(reason) | Decision::SendBack(reason)) = &reply.decision {
        output.extend([("decision".into(), json!("deny")), ("reason".into(), json!(reason))]);
    }
    if !reply.notices.is_empty() {
        output.insert("systemMessage".into(), reply.notices.join("\n").into());
    }
    let name = match event {
        Some(EventKind::Start { .. }) => Some("SessionStart"),
        Some(EventKind::Prompt(_)) => Some("BeforeAgent"),
        Some(EventKind::AfterCall { .. }) => Some("AfterTool"),
        _ => None,
    };
    if let Some(name) = name.filter(|_| !reply.context.is_empty()) {
        output.insert(
            "hookSpecificOutput".into(),
            json!({ "hookEventName": name, "additionalContext": reply.context.join("\n\n") }),
        );
    }
    if output.is_empty() { String::new() } else { format!("{}\n", json!(output)) }
}
