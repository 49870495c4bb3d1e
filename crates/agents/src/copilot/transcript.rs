//! Copilot CLI's transcripts: one file of events for each conversation, which its subagents write to as well.

use std::path::Path;

use serde_json::Value;
use twiceshy_core::event::Author;
use twiceshy_core::record::{Entry, Status};
use twiceshy_core::text::{clip, digest};

use super::session::{SESSIONS_FOLDER, TRANSCRIPT_NAME};
use super::tools;
use crate::decoding::command_output::status_of;
use crate::decoding::loose_json::string_of;
use crate::decoding::tool_input::mcp_tool_name;
use crate::decoding::typed_text;
use crate::recording::{FirstLine, Recorder, TranscriptFormat};

/// The opening of the system prompt is all that shows a run with `-p`. The user's instructions come far later.
const UNATTENDED: &str = "You are running in non-interactive mode";
const OPENING_BYTES: usize = 400;
const REJECTIONS: [&str; 2] = ["The user rejected this tool call", "Denied by user"];
const FEEDBACK_FOLLOWS: [&str; 2] = ["User feedback: ", "The user provided the following feedback: "];

pub(super) struct Format;

impl TranscriptFormat for Format {
    fn recognises(&self, first_line: &FirstLine) -> bool {
        first_line.kind == "session.start"
    }

    fn read_line(&self, recorder: &mut Recorder, line: &[u8]) -> bool {
        // These lines repeat the whole conversation.
        line.starts_with(br#"{"type":"model."#) || recorder.read_json(line, record_line)
    }

    /// The agent keeps files of its own in a conversation's folder.
    fn is_skipped_file(&self, path: &Path) -> bool {
        match path.ancestors().position(|folder| folder.ends_with(SESSIONS_FOLDER)) {
            Some(2) => !path.ends_with(TRANSCRIPT_NAME),
            depth => depth > Some(2),
        }
    }
}

pub(super) fn is_a_subagents(line: &Value) -> bool {
    line["agentId"].is_string() || line["data"]["parentToolCallId"].is_string()
}

/// A stop hook's reason comes back as a user's message. Only this line shows that nobody typed it.
pub(super) fn stop_reason_in(line: &Value) -> Option<&str> {
    let is_stop_hook = line["type"] == "hook.end" && line["data"]["hookType"] == "agentStop";
    line["data"]["output"]["reason"].as_str().filter(|_| is_stop_hook)
}

fn record_line(recorder: &mut Recorder, line: &Value) {
    if is_a_subagents(line) {
        return;
    }
    recorder.set_time(line["timestamp"].as_str());
    if let Some(reason) = stop_reason_in(line) {
        recorder.mark_seen(digest(reason.trim()));
    }
    let data = &line["data"];
    let content = data["content"].as_str().unwrap_or_default();
    match line["type"].as_str().unwrap_or_default() {
        "session.start" | "session.resume" => {
            recorder.set_session(data["sessionId"].as_str());
            record_place(recorder, &data["context"]);
        }
        "session.context_changed" => record_place(recorder, data),
        // This follows the first prompt of a run.
        "system.message" if data["role"] == "system" => {
            let is_unattended = clip(content, OPENING_BYTES).contains(UNATTENDED);
            recorder.set_author_from_last_prompt(if is_unattended { Author::Unattended } else { Author::Person });
        }
        "user.message" => {
            let has_other_source = data["source"].as_str().is_some_and(|source| source != "user");
            let is_injected = has_other_source || data["isAutopilotContinuation"] == true;
            if !is_injected && !recorder.has_seen(&digest(content.trim())) {
                record_prompt(recorder, line, content);
            }
        }
        "assistant.message" => recorder.reply(content),
        "tool.execution_start" => record_call(recorder, data),
        "tool.execution_complete" => record_result(recorder, line),
        "session.compaction_complete" if data["success"] != false => recorder.entry(Entry::Compact),
        "abort" if string_of(&data["reason"]).starts_with("user") => recorder.entry(Entry::Interrupt),
        _ => {}
    }
}

fn record_place(recorder: &mut Recorder, context: &Value) {
    recorder.set_cwd(context["cwd"].as_str());
    recorder.set_branch(context["branch"].as_str());
}

fn record_prompt(recorder: &mut Recorder, line: &Value, text: &str) {
    let prompt = typed_text::prompt(text, recorder.author().unwrap_or(Author::Person));
    recorder.prompt(prompt, line["id"].as_str().map(str::to_owned));
}

fn record_call(recorder: &mut Recorder, data: &Value) {
    let tool = match data["mcpServerName"].as_str().zip(data["mcpToolName"].as_str()) {
        Some((server, tool)) => &mcp_tool_name(server, tool),
        None => tools::hook_name(data["toolName"].as_str().unwrap_or_default()),
    };
    recorder.call_without_id(&string_of(&data["toolCallId"]), tools::call(tool, &data["arguments"]).ok());
}

/// A result can hold the user's own words: the reason for rejecting the call.
fn record_result(recorder: &mut Recorder, line: &Value) {
    let data = &line["data"];
    let (key, error) = (string_of(&data["toolCallId"]), string_of(&data["error"]["message"]));
    let is_rejected = REJECTIONS.iter().any(|opening| error.starts_with(opening));
    let text = data["result"]["content"].as_str().unwrap_or_default();
    let (status, output) = if is_rejected {
        (Status::Rejected, "")
    } else if data["error"]["code"] == "denied" {
        (Status::Denied, "")
    } else if data["success"] == false {
        (Status::Failed, error.as_str())
    } else if recorder.waiting_call(&key).is_some_and(|call| call.command().is_some()) {
        let ending = tools::ending_of(text);
        (status_of(ending.failed, ending.output), ending.output)
    } else {
        (Status::Succeeded, "")
    };
    recorder.result_without_id(&key, status, output);
    if is_rejected && let Some((_, feedback)) = FEEDBACK_FOLLOWS.iter().find_map(|words| error.split_once(words)) {
        record_prompt(recorder, line, feedback);
    }
}
