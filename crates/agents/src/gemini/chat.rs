//! Gemini CLI's transcripts: a log of changes, in which a message is written again each time that it grows.

use std::path::Path;

use serde_json::Value;
use twiceshy_core::event::Author;
use twiceshy_core::record::Status;
use twiceshy_core::text::digest;

use super::wire;
use crate::scribe::Scribe;
use crate::status_of;
use crate::tool_input::{text_of, word};

const FEEDBACK_WARNING: &str = "Agent execution blocked: ";

/// The file itself names no folder.
pub(crate) fn project_of(transcript: &Path) -> Option<String> {
    let root = std::fs::read_to_string(transcript.parent()?.with_file_name(".project_root")).ok()?;
    Some(root.trim().to_owned())
}

pub(crate) fn line(scribe: &mut Scribe, line: &Value) {
    if line["projectHash"].is_string() {
        scribe.state.author = Some(if line["kind"] == "subagent" { Author::Machine } else { Author::Person });
    }
    if scribe.state.author == Some(Author::Machine) {
        return;
    }
    scribe.place(line["sessionId"].as_str(), None, line["timestamp"].as_str());
    let (id, text) = (word(&line["id"]), text_of(&line["content"]));
    match line["type"].as_str() {
        // A stop hook's reason comes back as a prompt, and this is the only sign of it.
        Some("warning") => drop(text.strip_prefix(FEEDBACK_WARNING).map(|reason| scribe.is_new(digest(reason)))),
        Some("user")
            if scribe.is_new(id.clone())
                && !text.starts_with("I ran the following shell command:")
                && !scribe.has_seen(&digest(&text)) =>
        {
            let is_result =
                line["content"].as_array().into_iter().flatten().any(|part| part["functionResponse"].is_object());
            if !is_result {
                scribe.prompt(wire::prompt(&text), Some(format!("{id} {}", digest(&text))));
            }
        }
        Some("gemini") => {
            if scribe.is_new(digest(&format!("{id} {text}"))) {
                scribe.say(&text);
            }
            line["toolCalls"].as_array().into_iter().flatten().for_each(|call| finished_call(scribe, call));
        }
        _ => {}
    }
}

fn finished_call(scribe: &mut Scribe, call: &Value) {
    let response = &call["result"][0]["functionResponse"]["response"];
    let output = word(response.get("error").unwrap_or(&response["output"]));
    let status = match call["status"].as_str() {
        Some("cancelled") => Status::Rejected,
        Some("error") if output.starts_with("Tool execution blocked") => Status::Denied,
        Some(end @ ("success" | "error")) => status_of(end == "error" || wire::has_failed(&output), &output),
        _ => return,
    };
    if scribe.is_new(word(&call["id"])) {
        // Without the id, as the hook has it, so that the two are seen to be one call.
        scribe.place(None, None, call["timestamp"].as_str());
        scribe.call("", wire::call(&word(&call["name"]), &call["args"]).ok());
        scribe.result("", status, &output);
    }
}
