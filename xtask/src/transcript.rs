//! Turns a transcript of Claude Code into the events that its hooks got.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::sandbox::items;

/// A user's line that starts with one of these was written by the client.
const MACHINE_OPENINGS: &[&str] = &[
    "<task-notification",
    "<local-command",
    "<command-",
    "<bash-",
    "<teammate-message",
    "[Request interrupted",
    "This session is being continued",
];

pub(crate) struct Event {
    pub name: &'static str,
    pub fields: Value,
    /// The time and the id of the line that gave rise to it.
    pub time: String,
    pub line: String,
    /// The branch that was checked out. Empty if it is not known.
    pub branch: String,
}

/// What Claude Code sent to its hooks in this conversation, as if it had taken place in `project` and
/// not in `folder`, which is otherwise the one where it began.
pub(crate) fn events(transcript: &Path, folder: Option<&Path>, project: &Path) -> Result<Vec<Event>> {
    let lines = messages(transcript, folder, project)?;
    let mut events = Vec::new();
    let mut send = |line: &Value, name, fields| {
        events.push(Event {
            name,
            fields,
            time: text_of(&line["timestamp"]),
            line: text_of(&line["uuid"]),
            branch: text_of(&line["gitBranch"]),
        });
    };
    let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Ok(Vec::new()) };
    send(first, "SessionStart", json!({ "source": "startup" }));
    let ending = |reply: String| json!({ "stop_hook_active": false, "last_assistant_message": reply });
    let (mut calls, mut reply) = (HashMap::new(), None);
    for line in &lines {
        if line["isCompactSummary"] == true {
            send(line, "SessionStart", json!({ "source": "compact" }));
            continue;
        }
        let content = &line["message"]["content"];
        for block in items(content) {
            if block["type"] == "tool_use" {
                let call =
                    json!({ "tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"] });
                calls.insert(text_of(&block["id"]), call.clone());
                send(line, "PreToolUse", call);
            } else if let Some(mut call) = calls.remove(&text_of(&block["tool_use_id"])) {
                let output = text_of(&block["content"]);
                if block["is_error"] == true {
                    call["error"] = output.into();
                    send(line, "PostToolUseFailure", call);
                } else {
                    call["tool_response"] = json!({ "stdout": output, "stderr": "" });
                    send(line, "PostToolUse", call);
                }
            }
        }
        let text = text_of(content);
        let is_by_client = MACHINE_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening));
        if line["type"] == "assistant" {
            reply = Some(if text.is_empty() { reply.unwrap_or_default() } else { text });
        } else if !text.is_empty() && line["isMeta"] != true && !is_by_client {
            reply.take().into_iter().for_each(|reply| send(line, "Stop", ending(reply)));
            send(line, "UserPromptSubmit", json!({ "prompt": text }));
        }
    }
    reply.into_iter().for_each(|reply| send(last, "Stop", ending(reply)));
    Ok(events)
}

/// The lines of the user and the main agent, each once, with `project` in place of the conversation's folder.
fn messages(transcript: &Path, folder: Option<&Path>, project: &Path) -> Result<Vec<Value>> {
    let parse = |text: &str| text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect::<Vec<Value>>();
    let text = fs::read_to_string(transcript)?;
    let first_folder = || parse(&text).iter().find_map(|line| Some(line["cwd"].as_str()?.to_owned()));
    let folder = folder.map(|folder| folder.to_string_lossy().into_owned()).or_else(first_folder);
    let mut lines = parse(&folder.map_or(text.clone(), |folder| text.replace(&folder, &project.to_string_lossy())));
    let mut seen = HashSet::new();
    lines.retain(|line| {
        let is_message = line["type"] == "user" || line["type"] == "assistant";
        is_message && line["isSidechain"] != true && seen.insert(text_of(&line["uuid"]))
    });
    Ok(lines)
}

/// A string, or the text blocks of a list.
pub(crate) fn text_of(content: &Value) -> String {
    let blocks = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}
