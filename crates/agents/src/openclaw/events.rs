//! OpenClaw's transcript events, from its database or from the files that older releases wrote.

use std::io::Read;

use serde_json::Value;
use twiceshy_core::event::{Agent, Author, Prompt};
use twiceshy_core::record::{Entry, Status};

use super::wire;
use crate::database::Schema;
use crate::scribe::Scribe;
use crate::tool_input::{text_of, word};
use crate::{status_of, typed};

const MAX_EVENT_BYTES: u64 = 8 << 20;

pub(crate) const SCHEMA: Schema = Schema {
    agent: Agent::OpenClaw,
    table: "transcript_events",
    version_query: "PRAGMA user_version",
    newest_version: 23,
    query: "SELECT session_id, event_json, event_zstd,
                   (SELECT event_json FROM transcript_events first WHERE first.session_id = own.session_id ORDER BY seq LIMIT 1)
            FROM transcript_events own WHERE rowid > ?1 AND rowid <= ?2 ORDER BY session_id, seq",
    read: |scribe, row| {
        let opening: Value = serde_json::from_str(&row.get::<_, Option<String>>(3)?.unwrap_or_default()).unwrap_or_default();
        scribe.place(Some(&row.get::<_, String>(0)?), opening["cwd"].as_str(), None);
        let packed = row.get::<_, Option<Vec<u8>>>(2)?.and_then(|frame| unpack(&frame));
        let body = packed.or(row.get::<_, Option<String>>(1)?).unwrap_or_default();
        Ok(serde_json::from_str(&body).map(|own| event(scribe, &own)).is_ok())
    },
};

fn unpack(frame: &[u8]) -> Option<String> {
    let mut text = String::new();
    ruzstd::decoding::StreamingDecoder::new(frame).ok()?.take(MAX_EVENT_BYTES).read_to_string(&mut text).ok()?;
    Some(text)
}

pub(crate) fn event(scribe: &mut Scribe, event: &Value) {
    let is_opening = event["type"] == "session";
    scribe.place(event["id"].as_str().filter(|_| is_opening), event["cwd"].as_str(), event["timestamp"].as_str());
    let (message, text) = (&event["message"], text_of(&event["message"]["content"]));
    match message["role"].as_str() {
        Some("user") => {
            let notes = &message["__openclaw"];
            let is_at_machine = notes["transport"]["clients"].as_array().is_some_and(|clients| !clients.is_empty());
            let is_by_person = message["provenance"]["kind"].as_str().is_none_or(|kind| kind == "external_user");
            let is_owner = notes["senderIsOwner"].as_bool().unwrap_or(is_at_machine) && is_by_person;
            scribe.prompt(if is_owner { typed::prompt(&text, Author::Person) } else { Prompt::foreign() }, None);
        }
        Some("assistant") => {
            scribe.say(&text);
            let calls = message["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "toolCall");
            calls.for_each(|call| {
                scribe.call(&word(&call["id"]), wire::call(&word(&call["name"]), &call["arguments"]).ok())
            });
        }
        Some("toolResult") => {
            let status = if message["details"]["status"] == "blocked" {
                Status::Denied
            } else {
                status_of(wire::has_failed(message), &text)
            };
            scribe.result(&word(&message["toolCallId"]), status, &text);
        }
        _ if event["type"] == "compaction" => scribe.push(Entry::Compact),
        _ => {}
    }
}
