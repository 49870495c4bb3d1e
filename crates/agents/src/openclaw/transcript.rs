//! OpenClaw's transcripts. The same events are in its database, and in the files that older releases wrote.

use std::io::Read;

use serde_json::Value;
use twiceshy_core::event::{Author, Prompt};
use twiceshy_core::record::{Entry, Status};

use super::tools;
use crate::decoding::command_output::status_of;
use crate::decoding::loose_json::{items_of, string_of, text_of};
use crate::decoding::typed_text;
use crate::recording::{DatabaseFormat, FirstLine, Recorder, TranscriptFormat};

const MAX_DECOMPRESSED_BYTES: u64 = 8 << 20;

pub(super) const DATABASE: DatabaseFormat = DatabaseFormat {
    file_name: "openclaw-agent.sqlite",
    tables: &["transcript_events"],
    version_query: "PRAGMA user_version",
    newest_version: 23,
    // The last column is the conversation's first event, which names its folder.
    rows_query: "SELECT session_id, event_json, event_zstd,
                        (SELECT event_json FROM transcript_events first
                         WHERE first.session_id = own.session_id ORDER BY seq LIMIT 1)
                 FROM transcript_events own WHERE rowid > ?1 AND rowid <= ?2 ORDER BY session_id, seq",
    read_row,
};

pub(super) struct Format;

impl TranscriptFormat for Format {
    fn recognises(&self, first_line: &FirstLine) -> bool {
        first_line.kind == "session"
    }

    fn read_line(&self, recorder: &mut Recorder, line: &[u8]) -> bool {
        recorder.read_json(line, record_event)
    }

    fn databases(&self) -> &'static [DatabaseFormat] {
        &[DATABASE]
    }
}

fn read_row(recorder: &mut Recorder, row: &rusqlite::Row) -> rusqlite::Result<bool> {
    let text = |column: usize| row.get::<_, Option<String>>(column);
    let first_event: Value = serde_json::from_str(&text(3)?.unwrap_or_default()).unwrap_or_default();
    recorder.set_session(Some(&row.get::<_, String>(0)?));
    recorder.set_cwd(first_event["cwd"].as_str());
    // A row holds its event either compressed or as text.
    let decompressed = row.get::<_, Option<Vec<u8>>>(2)?.and_then(|frame| decompress(&frame));
    let event = decompressed.or(text(1)?).unwrap_or_default();
    Ok(recorder.read_json(event.as_bytes(), record_event))
}

fn decompress(frame: &[u8]) -> Option<String> {
    let decoder = ruzstd::decoding::StreamingDecoder::new(frame).ok()?;
    let mut text = String::new();
    decoder.take(MAX_DECOMPRESSED_BYTES).read_to_string(&mut text).ok()?;
    Some(text)
}

fn record_event(recorder: &mut Recorder, event: &Value) {
    if event["type"] == "session" {
        recorder.set_session(event["id"].as_str());
    }
    recorder.set_cwd(event["cwd"].as_str());
    recorder.set_time(event["timestamp"].as_str());
    let message = &event["message"];
    let text = text_of(&message["content"]);
    match message["role"].as_str() {
        Some("user") if is_from_owner(message) => recorder.prompt(typed_text::prompt(&text, Author::Person), None),
        Some("user") => recorder.prompt(Prompt::foreign(), None),
        Some("assistant") => {
            recorder.reply(&text);
            for call in items_of(&message["content"]).iter().filter(|block| block["type"] == "toolCall") {
                recorder.call(&string_of(&call["id"]), tools::call(&string_of(&call["name"]), &call["arguments"]).ok());
            }
        }
        Some("toolResult") => {
            let status =
                if tools::was_blocked(message) { Status::Denied } else { status_of(tools::has_failed(message), &text) };
            recorder.result(&string_of(&message["toolCallId"]), status, &text);
        }
        _ if event["type"] == "compaction" => recorder.entry(Entry::Compact),
        _ => {}
    }
}

/// Where the client did not note who sent a message, whoever sits at the machine counts as the owner.
fn is_from_owner(message: &Value) -> bool {
    let notes = &message["__openclaw"];
    let is_at_machine = !items_of(&notes["transport"]["clients"]).is_empty();
    let is_from_person = message["provenance"]["kind"].as_str().is_none_or(|kind| kind == "external_user");
    is_from_person && notes["senderIsOwner"].as_bool().unwrap_or(is_at_machine)
}
