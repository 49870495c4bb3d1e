//! Codex's transcripts, which it calls rollouts. Lines of the type `response_item` are not read, because their "user"
//! is often the client itself.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;
use twiceshy_core::event::{Author, Call, Op};
use twiceshy_core::patch::{self, Patched, Patching};
use twiceshy_core::record::{Entry, Status};

use crate::decoding::command_output::status_of;
use crate::decoding::file_end;
use crate::decoding::loose_json::{is_failing_exit_code, items_of, string_of, text_of};
use crate::decoding::tool_input::mcp_tool_name;
use crate::decoding::typed_text;
use crate::recording::{FirstLine, Recorder, TranscriptFormat};

/// A hook reads at most this much of a transcript's start, and this much of its end.
const HEAD_BYTES: u64 = 1 << 20;
const TAIL_BYTES: u64 = 128 << 10;

pub(super) struct Format;

impl TranscriptFormat for Format {
    fn recognises(&self, first_line: &FirstLine) -> bool {
        first_line.kind == "session_meta"
    }

    fn read_line(&self, recorder: &mut Recorder, line: &[u8]) -> bool {
        recorder.read_json(line, record_line)
    }
}

fn record_line(recorder: &mut Recorder, line: &Value) {
    let payload = &line["payload"];
    if line["type"] == "session_meta" && recorder.author().is_none() {
        recorder.set_author(author_in(payload));
        recorder.set_session(payload["id"].as_str());
    }
    // A subagent's file repeats its parent's prompts, or gives the parent model's words as the user's.
    let Some(author @ (Author::Person | Author::Unattended)) = recorder.author() else { return };
    recorder.set_time(line["timestamp"].as_str());
    if line["type"] == "event_msg" {
        record_event(recorder, payload, author);
        return;
    }
    recorder.set_cwd(payload["cwd"].as_str());
    if line["type"] == "compacted" {
        recorder.entry(Entry::Compact);
    }
}

fn record_event(recorder: &mut Recorder, event: &Value, author: Author) {
    match event["type"].as_str() {
        Some("item_completed") => record_item(recorder, &event["item"], author),
        Some("turn_aborted") if event["reason"] == "interrupted" => recorder.entry(Entry::Interrupt),
        // Older clients wrote messages in these two forms.
        Some("user_message") => recorder.prompt(typed_text::prompt(&string_of(&event["message"]), author), None),
        Some("agent_message") => recorder.reply(&string_of(&event["message"])),
        _ => {}
    }
}

fn record_item(recorder: &mut Recorder, item: &Value, author: Author) {
    match item["type"].as_str() {
        Some("UserMessage") => {
            // A short id may recur in another conversation, so only a long one identifies the prompt.
            let id = item["id"].as_str().filter(|id| id.len() > 30).map(str::to_owned);
            recorder.prompt(typed_text::prompt(&text_of(&item["content"]), author), id);
        }
        Some("AgentMessage") => recorder.reply(&text_of(&item["content"])),
        Some("CommandExecution") if item["source"] != "user_shell" => {
            record_call(recorder, item, shell_call(&item["command"]));
        }
        Some("FileChange") => {
            let changes = item["changes"].as_object().into_iter().flatten();
            let files = changes.flat_map(|(path, change)| patched_files(path, change)).collect();
            record_call(recorder, item, Call::patch("apply_patch", files));
        }
        Some("McpToolCall") => {
            let tool = mcp_tool_name(&string_of(&item["server"]), &string_of(&item["tool"]));
            record_call(recorder, item, Call { tool, op: Op::Other { input: item["arguments"].to_string() } });
        }
        _ => {}
    }
}

/// One item holds both the call and its result.
fn record_call(recorder: &mut Recorder, item: &Value, call: Call) {
    let id = string_of(&item["id"]);
    let output = string_of(&item["aggregated_output"]);
    let failed = item["status"] == "failed" || is_failing_exit_code(&item["exit_code"]);
    let status = if item["status"] == "declined" { Status::Rejected } else { status_of(failed, &output) };
    recorder.call(&id, Some(call));
    recorder.result(&id, status, &output);
}

/// The client wraps most commands, as in `["bash", "-lc", SCRIPT]`. The hook sees only the script.
fn shell_call(arguments: &Value) -> Call {
    match items_of(arguments) {
        [_shell, Value::String(flag), script] if flag.starts_with('-') && flag.ends_with('c') => {
            Call::shell(string_of(script))
        }
        [_shell, .., flag, script] if flag == "-Command" => Call::powershell(string_of(script)),
        _ => Call::shell(text_of(arguments).replace('\n', " ")),
    }
}

fn patched_files(path: &str, change: &Value) -> Vec<Patched> {
    match change["type"].as_str() {
        Some("add") => vec![Patched { path: path.into(), change: Patching::Write(string_of(&change["content"])) }],
        Some("delete") => vec![Patched { path: path.into(), change: Patching::Delete }],
        _ => patch::parse(&update_as_patch(path, change)),
    }
}

/// Rewrites a unified diff in the form that the hook sees, so that one parser reads both.
fn update_as_patch(path: &str, change: &Value) -> String {
    let move_line = change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n")).unwrap_or_default();
    let diff = change["unified_diff"].as_str().unwrap_or_default();
    let hunks: Vec<&str> = diff.lines().map(|line| if line.starts_with("@@") { "@@" } else { line }).collect();
    format!("*** Update File: {path}\n{move_line}{}", hunks.join("\n"))
}

fn author_in(session_meta: &Value) -> Author {
    let source = &session_meta["source"];
    if source.is_object() || session_meta["thread_source"] == "subagent" {
        Author::Machine
    } else if source == "exec" || source == "mcp" {
        Author::Unattended
    } else {
        Author::Person
    }
}

/// Who writes this conversation's prompts. The hook needs the transcript for this, because its payload does not say.
pub(super) fn author(transcript: &Path) -> Author {
    first_line(transcript).map_or(Author::Person, |line| author_in(&line["payload"]))
}

fn first_line(transcript: &Path) -> Option<Value> {
    let mut line = String::new();
    BufReader::new(file_end::open(transcript)?.take(HEAD_BYTES)).read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

/// The exit code of a command that has just ended, if the client has written it yet.
pub(super) fn exit_code(transcript: &Path, id: &str) -> Option<i64> {
    let tail = file_end::read(transcript, TAIL_BYTES)?;
    let first_key = memchr::memmem::rfind(&tail, format!(r#""type":"CommandExecution","id":"{id}""#).as_bytes())?;
    let opening_brace = first_key.checked_sub(1)?;
    let item: Value = serde_json::Deserializer::from_slice(&tail[opening_brace..]).into_iter().next()?.ok()?;
    item["exit_code"].as_i64()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_is_in_the_language_of_the_shell_around_it() {
        assert_eq!(shell_call(&json!(["bash", "-lc", "ls"])), Call::shell("ls"));
        assert_eq!(shell_call(&json!(["pwsh.exe", "-NoProfile", "-Command", "ls"])), Call::powershell("ls"));
    }
}
