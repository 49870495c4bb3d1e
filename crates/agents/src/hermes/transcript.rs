//! Hermes' history: its database, or the file that `hermes sessions export` makes, with one conversation a line.

use serde_json::{Value, json};
use twiceshy_core::text::digest;

use super::messages;
use crate::decoding::command_output::status_of;
use crate::decoding::loose_json::{items_of, string_of, text_of};
use crate::recording::{DatabaseFormat, FirstLine, Recorder, TranscriptFormat};

/// The database stores a message that has several parts as JSON after this prefix.
const PARTS_PREFIX: &str = "\0json:";

pub(super) const DATABASE: DatabaseFormat = DatabaseFormat {
    file_name: "state.db",
    tables: &["messages"],
    version_query: "SELECT max(version) FROM schema_version",
    newest_version: 22,
    rows_query: "SELECT s.id, s.source, s.cwd, role, content, tool_calls, tool_call_id, timestamp
                 FROM messages m JOIN sessions s ON s.id = m.session_id
                 WHERE m.rowid > ?1 AND m.rowid <= ?2 ORDER BY s.id, m.rowid",
    read_row,
};

pub(super) struct Format;

impl TranscriptFormat for Format {
    fn recognises(&self, first_line: &FirstLine) -> bool {
        first_line.has_no_type_but_keys(&["source", "user_id"])
    }

    fn read_line(&self, recorder: &mut Recorder, line: &[u8]) -> bool {
        recorder.read_json(line, |recorder, session| {
            for message in items_of(&session["messages"]) {
                record_message(recorder, session, message);
            }
        })
    }

    fn databases(&self) -> &'static [DatabaseFormat] {
        &[DATABASE]
    }
}

/// Gives the row the shape of an exported message, so that one function reads both.
fn read_row(recorder: &mut Recorder, row: &rusqlite::Row) -> rusqlite::Result<bool> {
    let text = |column: usize| row.get::<_, Option<String>>(column);
    let session = json!({ "id": text(0)?, "source": text(1)?, "cwd": text(2)? });
    let calls: Value = serde_json::from_str(&text(5)?.unwrap_or_default()).unwrap_or_default();
    let message = json!({
        "role": text(3)?,
        "content": text(4)?,
        "tool_calls": calls,
        "tool_call_id": text(6)?,
        "timestamp": row.get::<_, f64>(7)?,
    });
    record_message(recorder, &session, &message);
    Ok(true)
}

fn record_message(recorder: &mut Recorder, session: &Value, message: &Value) {
    recorder.set_session(session["id"].as_str());
    recorder.set_cwd(session["cwd"].as_str());
    recorder.set_millis(message["timestamp"].as_f64().map(|seconds| (seconds * 1000.0) as i64));
    let text = text_in(message);
    match message["role"].as_str() {
        Some("user") => {
            // Compaction copies the latest turns into a new conversation, with the same time and text.
            let id = format!("{} {}", recorder.now(), digest(&text));
            recorder.prompt(messages::prompt(&text, &string_of(&session["source"]), false), Some(id));
        }
        Some("assistant") => {
            recorder.reply(&text);
            for call in items_of(&message["tool_calls"]) {
                let function = &call["function"];
                let arguments = serde_json::from_str(&string_of(&function["arguments"])).unwrap_or_default();
                recorder.call(&string_of(&call["id"]), messages::call(&string_of(&function["name"]), &arguments).ok());
            }
        }
        Some("tool") => {
            let messages::ToolResult { failed, output } = messages::tool_result(&text);
            recorder.result(&string_of(&message["tool_call_id"]), status_of(failed, &output), &output);
        }
        _ => {}
    }
}

fn text_in(message: &Value) -> String {
    let content = text_of(&message["content"]);
    match content.strip_prefix(PARTS_PREFIX) {
        Some(parts) => text_of(&serde_json::from_str(parts).unwrap_or_default()),
        None => content,
    }
}
