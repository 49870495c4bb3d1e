//! Codex's transcripts. Only completed items count: a `response_item` from the "user" is often the client's own.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;
use twiceshy_core::event::{Author, Call, Op};
use twiceshy_core::patch::{self, Patched, Patching};
use twiceshy_core::record::{Entry, Status};

use crate::scribe::Scribe;
use crate::tool_input::{text_of, word};
use crate::{status_of, typed};

const TAIL_BYTES: u64 = 128 << 10;

pub(crate) fn line(scribe: &mut Scribe, line: &Value) {
    let payload = &line["payload"];
    if line["type"] == "session_meta" && scribe.state.author.is_none() {
        scribe.state.author = Some(author_of(payload));
        scribe.place(payload["id"].as_str(), None, None);
    }
    // A subagent's file repeats its parent's prompts, or gives the parent model's words as the user's.
    let Some(author) = scribe.state.author.filter(|&author| author != Author::Machine) else { return };
    scribe.place(None, payload["cwd"].as_str().filter(|_| line["type"] != "event_msg"), line["timestamp"].as_str());
    match (line["type"].as_str(), payload["type"].as_str()) {
        (Some("compacted"), _) => scribe.push(Entry::Compact),
        (Some("event_msg"), Some("item_completed")) => item(scribe, &payload["item"], author),
        (Some("event_msg"), Some("turn_aborted")) if payload["reason"] == "interrupted" => {
            scribe.push(Entry::Interrupt)
        }
        // As older clients wrote them.
        (Some("event_msg"), Some("user_message")) => {
            scribe.prompt(typed::prompt(&word(&payload["message"]), author), None)
        }
        (Some("event_msg"), Some("agent_message")) => scribe.say(&word(&payload["message"])),
        _ => {}
    }
}

fn item(scribe: &mut Scribe, item: &Value, author: Author) {
    let (id, output) = (word(&item["id"]), word(&item["aggregated_output"]));
    let call = match item["type"].as_str().unwrap_or_default() {
        "UserMessage" => {
            return scribe
                .prompt(typed::prompt(&text_of(&item["content"]), author), Some(id).filter(|id| id.len() > 30));
        }
        "AgentMessage" => return scribe.say(&text_of(&item["content"])),
        "CommandExecution" if item["source"] != "user_shell" => match item["command"].as_array().map(Vec::as_slice) {
            Some([_, flag, script]) if word(flag).starts_with('-') && word(flag).ends_with('c') => {
                Call::shell(word(script))
            }
            _ => Call::shell(text_of(&item["command"]).replace('\n', " ")),
        },
        "FileChange" => {
            Call::patch("apply_patch", item["changes"].as_object().into_iter().flatten().flat_map(patched).collect())
        }
        "McpToolCall" => Call {
            tool: format!("mcp__{}__{}", word(&item["server"]), word(&item["tool"])),
            op: Op::Other { input: item["arguments"].to_string() },
        },
        _ => return,
    };
    let failed = item["status"] == "failed" || item["exit_code"].as_i64().is_some_and(|code| code != 0);
    scribe.call(&id, Some(call));
    scribe.result(
        &id,
        if item["status"] == "declined" { Status::Rejected } else { status_of(failed, &output) },
        &output,
    );
}

fn patched((path, change): (&String, &Value)) -> Vec<Patched> {
    let moved = change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n")).unwrap_or_default();
    match change["type"].as_str() {
        Some("add") => vec![Patched { path: path.into(), change: Patching::Write(word(&change["content"])) }],
        Some("delete") => vec![Patched { path: path.into(), change: Patching::Delete }],
        _ => {
            let hunks: Vec<&str> = change["unified_diff"]
                .as_str()
                .unwrap_or_default()
                .lines()
                .map(|line| if line.starts_with("@@") { "@@" } else { line })
                .collect();
            patch::parse(&format!("*** Update File: {path}\n{moved}{}", hunks.join("\n")))
        }
    }
}

fn author_of(meta: &Value) -> Author {
    match &meta["source"] {
        source if source.is_object() || meta["thread_source"] == "subagent" => Author::Machine,
        source if source == "exec" || source == "mcp" => Author::Unattended,
        _ => Author::Person,
    }
}

/// Who writes this conversation's prompts. The hook's payload does not say.
pub(super) fn author(rollout: &Path) -> Author {
    let mut first = String::new();
    let _ = open(rollout).map(|file| BufReader::new(file.take(1 << 20)).read_line(&mut first));
    serde_json::from_str::<Value>(&first).map_or(Author::Person, |line| author_of(&line["payload"]))
}

pub(super) fn exit_code(rollout: &Path, id: &str) -> Option<i64> {
    let (mut file, mut tail) = (open(rollout)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let at = memchr::memmem::rfind(&tail, format!(r#""type":"CommandExecution","id":"{id}""#).as_bytes())?;
    let item = serde_json::Deserializer::from_slice(&tail[at.checked_sub(1)?..]).into_iter::<Value>().next()?;
    item.ok()?["exit_code"].as_i64()
}

/// Opening a pipe could wait for ever.
fn open(rollout: &Path) -> Option<File> {
    rollout.is_file().then(|| File::open(rollout).ok())?
}
