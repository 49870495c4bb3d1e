//! Gemini CLI's transcripts. They log changes, so a message is written again each time that it grows.

use std::path::Path;

use serde_json::Value;
use twiceshy_core::event::Author;
use twiceshy_core::record::Status;
use twiceshy_core::text::digest;

use super::messages;
use crate::decoding::command_output::status_of;
use crate::decoding::loose_json::{items_of, string_of, text_of};
use crate::recording::{FirstLine, Recorder, TranscriptFormat};

const STOP_HOOK_WARNING: &str = "Agent execution blocked: ";
/// The client writes this as the user's message when the user runs a command directly.
const SHELL_MODE_OPENING: &str = "I ran the following shell command:";

pub(super) struct Format;

impl TranscriptFormat for Format {
    fn recognises(&self, first_line: &FirstLine) -> bool {
        first_line.has_no_type_but_keys(&["projectHash"])
    }

    fn read_line(&self, recorder: &mut Recorder, line: &[u8]) -> bool {
        recorder.read_json(line, record_line)
    }

    /// A file beside the folder of chats names the project.
    fn cwd_of(&self, path: &Path) -> Option<String> {
        let root = std::fs::read_to_string(path.parent()?.with_file_name(".project_root")).ok()?;
        Some(root.trim().to_owned())
    }
}

fn record_line(recorder: &mut Recorder, line: &Value) {
    if line["projectHash"].is_string() {
        recorder.set_author(if line["kind"] == "subagent" { Author::Machine } else { Author::Person });
    }
    if recorder.author() == Some(Author::Machine) {
        return;
    }
    recorder.set_session(line["sessionId"].as_str());
    recorder.set_time(line["timestamp"].as_str());
    let id = string_of(&line["id"]);
    let text = text_of(&line["content"]);
    match line["type"].as_str() {
        Some("warning") => {
            // A stop hook's reason comes back as a user's message. Only this warning shows that nobody typed it.
            if let Some(reason) = text.strip_prefix(STOP_HOOK_WARNING) {
                recorder.mark_seen(digest(reason));
            }
        }
        Some("user") => record_user_message(recorder, &id, &text, &line["content"]),
        Some("gemini") => {
            if recorder.mark_seen(digest(&format!("{id} {text}"))) {
                recorder.reply(&text);
            }
            for call in items_of(&line["toolCalls"]) {
                record_call_if_finished(recorder, call);
            }
        }
        _ => {}
    }
}

fn record_user_message(recorder: &mut Recorder, id: &str, text: &str, content: &Value) {
    let is_new = recorder.mark_seen(id.to_owned());
    let is_hook_reason = recorder.has_seen(&digest(text));
    let is_result = items_of(content).iter().any(|part| part["functionResponse"].is_object());
    if is_new && !is_hook_reason && !is_result && !text.starts_with(SHELL_MODE_OPENING) {
        recorder.prompt(messages::prompt(text), Some(format!("{id} {}", digest(text))));
    }
}

fn record_call_if_finished(recorder: &mut Recorder, call: &Value) {
    let response = &call["result"][0]["functionResponse"]["response"];
    let output = string_of(response.get("error").unwrap_or(&response["output"]));
    let status = match call["status"].as_str() {
        Some("cancelled") => Status::Rejected,
        Some("error") if output.starts_with("Tool execution blocked") => Status::Denied,
        Some("error") => status_of(true, &output),
        Some("success") => status_of(messages::shows_failure(&output), &output),
        _ => return,
    };
    if recorder.mark_seen(string_of(&call["id"])) {
        recorder.set_time(call["timestamp"].as_str());
        // The hook gets no id. Leaving the id out here too lets the two records be recognised as one call.
        recorder.call("", messages::call(&string_of(&call["name"]), &call["args"]).ok());
        recorder.result("", status, &output);
    }
}
