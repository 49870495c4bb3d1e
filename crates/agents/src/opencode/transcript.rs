//! OpenCode's conversations, which are all in one SQLite file. Each version has tables of its own there.
//!
//! The queries leave out the sessions of subagents, and the messages that a fork copied, which are older than it.

use std::path::Path;

use rusqlite::Row;
use serde_json::Value;
use twiceshy_core::record::{Entry, Status};

use super::prompts;
use super::tools::{self, Setup};
use crate::decoding::command_output::status_of;
use crate::decoding::loose_json::{is_failing_exit_code, items_of, string_of, text_of};
use crate::recording::{DatabaseFormat, Recorder, TranscriptFormat};

pub(super) const FILE_NAME: &str = "opencode.db";
const REJECTION: &str = "The user rejected permission to use this specific tool call";
const FEEDBACK_FOLLOWS: &str = "with the following feedback: ";
/// The plugin adds twiceshy's advice to a tool's output.
const ADVICE_FOLLOWS: &str = "\n[twiceshy]";

/// A row is one part of a message.
const VERSION_1: DatabaseFormat = DatabaseFormat {
    file_name: FILE_NAME,
    tables: &["part", "message", "session"],
    // The client counts no versions of its schema.
    version_query: "SELECT 0",
    newest_version: 0,
    rows_query: "SELECT own.session_id, directory, own.time_created, own.data, message.data, permission
                 FROM part own JOIN message ON message.id = message_id JOIN session ON session.id = own.session_id
                 WHERE own.rowid > ?1 AND own.rowid <= ?2 AND parent_id IS NULL
                       AND message.time_created >= session.time_created
                 ORDER BY own.session_id, own.rowid",
    read_row: read_part,
};

macro_rules! messages_query {
    ($condition:literal) => {
        concat!(
            "SELECT session_id, directory, own.time_created, data, type
             FROM session_message own JOIN session_v2 session ON session.id = session_id
             WHERE own.rowid > ?1 AND own.rowid <= ?2 AND parent_id IS NULL
                   AND own.time_created >= session.time_created ",
            $condition,
            " ORDER BY session_id, seq"
        )
    };
}

/// A row is a whole message.
const VERSION_2: DatabaseFormat = DatabaseFormat {
    tables: &["session_message", "session_v2"],
    rows_query: messages_query!(""),
    read_row: read_message,
    ..VERSION_1
};

/// Version 2 copies the messages of version 1 and leaves the originals. Only those still show who sent a prompt.
const VERSION_2_AFTER_1: DatabaseFormat = DatabaseFormat {
    tables: &["session_message", "session_v2", "message"],
    rows_query: messages_query!("AND own.id NOT IN (SELECT id FROM message)"),
    ..VERSION_2
};

pub(super) struct Format;

impl TranscriptFormat for Format {
    fn databases(&self) -> &'static [DatabaseFormat] {
        &[VERSION_1, VERSION_2_AFTER_1, VERSION_2]
    }
}

/// Reads the columns that both versions' queries begin with. Returns the session's folder.
fn begin_row(recorder: &mut Recorder, row: &Row) -> rusqlite::Result<String> {
    let directory: String = row.get(1)?;
    recorder.set_session(Some(&row.get::<_, String>(0)?));
    recorder.set_cwd(Some(&directory));
    recorder.set_millis(row.get(2)?);
    Ok(directory)
}

fn json_in(row: &Row, column: usize) -> rusqlite::Result<Value> {
    Ok(serde_json::from_str(&row.get::<_, Option<String>>(column)?.unwrap_or_default()).unwrap_or_default())
}

fn read_part(recorder: &mut Recorder, row: &Row) -> rusqlite::Result<bool> {
    let directory = begin_row(recorder, row)?;
    let (part, message, permissions) = (json_in(row, 3)?, json_in(row, 4)?, json_in(row, 5)?);
    // `opencode run` forbids questions, since nobody would answer them.
    let is_attended =
        !items_of(&permissions).iter().any(|rule| rule["permission"] == "question" && rule["action"] == "deny");
    let prompt = |text: &str| prompts::read(text, is_attended, Path::new(&directory), None);
    match part["type"].as_str() {
        Some("text") if part["synthetic"] == true || message["summary"] == true => {}
        Some("text") if message["role"] == "user" => recorder.prompt(prompt(&string_of(&part["text"])), None),
        Some("text") => recorder.reply(&string_of(&part["text"])),
        Some("tool") => {
            let (state, error) = (&part["state"], string_of(&part["state"]["error"]));
            let output = state["output"].as_str().unwrap_or(&error);
            record_call(recorder, &directory, [&part["callID"], &part["tool"]], state, output);
            if let Some((_, feedback)) =
                error.strip_prefix(REJECTION).and_then(|rest| rest.split_once(FEEDBACK_FOLLOWS))
            {
                recorder.prompt(prompt(feedback), None);
            }
        }
        Some("compaction") => recorder.entry(Entry::Compact),
        _ => {}
    }
    Ok(part.is_object())
}

fn read_message(recorder: &mut Recorder, row: &Row) -> rusqlite::Result<bool> {
    let directory = begin_row(recorder, row)?;
    let message = json_in(row, 3)?;
    match row.get::<_, String>(4)?.as_str() {
        "user" => {
            // Only an interface for people sends the list of agents that the prompt mentions.
            let is_attended = message["agents"].is_array();
            recorder
                .prompt(prompts::read(&string_of(&message["text"]), is_attended, Path::new(&directory), None), None);
        }
        "assistant" => {
            for part in items_of(&message["content"]) {
                let state = &part["state"];
                if part["type"] == "text" {
                    recorder.reply(&string_of(&part["text"]));
                } else if part["type"] == "tool" {
                    let output = text_of(state["error"].get("message").unwrap_or(&state["content"]));
                    record_call(recorder, &directory, [&part["id"], &part["name"]], state, &output);
                }
            }
        }
        "compaction" if message["status"] != "failed" => recorder.entry(Entry::Compact),
        _ => {}
    }
    Ok(message.is_object())
}

fn record_call(recorder: &mut Recorder, directory: &str, [id, tool]: [&Value; 2], state: &Value, output: &str) {
    let (id, input) = (string_of(id), &state["input"]);
    recorder.set_cwd(tools::folder_of(input, Path::new(directory)).to_str());
    recorder.call(&id, tools::call(&string_of(tool), input, &Setup::default()).ok());
    let own_output = output.split(ADVICE_FOLLOWS).next().unwrap_or_default();
    let status = match state["status"].as_str() {
        Some("completed") => Some(status_of(is_failing_exit_code(&state["metadata"]["exit"]), own_output)),
        Some("error") if output.starts_with(REJECTION) => Some(Status::Rejected),
        Some("error") if state["error"]["type"] == "permission.rejected" => Some(Status::Denied),
        Some("error") => Some(status_of(true, output)),
        _ => None,
    };
    if let Some(status) = status {
        recorder.result(&id, status, own_output);
    }
    recorder.set_cwd(Some(directory));
}
