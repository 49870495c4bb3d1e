//! Hermes' history: `state.db`, or what `hermes sessions export` makes of it.

use serde_json::{Value, json};
use twiceshy_core::event::Agent;
use twiceshy_core::text::digest;

use super::wire;
use crate::database::Schema;
use crate::scribe::Scribe;
use crate::status_of;
use crate::tool_input::{text_of, word};

pub(crate) const SCHEMA: Schema = Schema {
    agent: Agent::Hermes,
    table: "messages",
    version_query: "SELECT max(version) FROM schema_version",
    newest_version: 22,
    query: "SELECT s.id, s.source, s.cwd, role, content, tool_calls, tool_call_id, timestamp FROM messages m JOIN sessions s ON s.id = m.session_id
            WHERE m.rowid > ?1 AND m.rowid <= ?2 ORDER BY s.id, m.rowid",
    read: |scribe, row| {
        let text = |column: usize| row.get::<_, Option<String>>(column);
        let calls: Value = serde_json::from_str(&text(5)?.unwrap_or_default()).unwrap_or_default();
        let session = json!({ "id": text(0)?, "source": text(1)?, "cwd": text(2)? });
        message(scribe, &session, &json!({ "role": text(3)?, "content": text(4)?, "tool_calls": calls, "tool_call_id": text(6)?, "timestamp": row.get::<_, f64>(7)? }));
        Ok(true)
    },
};

pub(crate) fn exported(scribe: &mut Scribe, session: &Value) {
    session["messages"].as_array().into_iter().flatten().for_each(|own| message(scribe, session, own));
}

fn message(scribe: &mut Scribe, session: &Value, message: &Value) {
    scribe.place(session["id"].as_str(), session["cwd"].as_str(), None);
    scribe.at = message["timestamp"].as_f64().map_or(scribe.at, |seconds| (seconds * 1000.0) as i64);
    let content = text_of(&message["content"]);
    let text = content
        .strip_prefix("\0json:")
        .map_or(content.clone(), |parts| text_of(&serde_json::from_str(parts).unwrap_or_default()));
    match message["role"].as_str() {
        // Compaction copies the latest turns into a new conversation.
        Some("user") => scribe.prompt(
            wire::prompt(&text, &word(&session["source"]), false),
            Some(format!("{} {}", scribe.at, digest(&text))),
        ),
        Some("assistant") => {
            scribe.say(&text);
            for call in message["tool_calls"].as_array().into_iter().flatten() {
                let arguments = serde_json::from_str(&word(&call["function"]["arguments"])).unwrap_or_default();
                scribe.call(&word(&call["id"]), wire::call(&word(&call["function"]["name"]), &arguments).ok());
            }
        }
        Some("tool") => {
            let (failed, output) = wire::outcome(&text);
            scribe.result(&word(&message["tool_call_id"]), status_of(failed, &output), &output);
        }
        _ => {}
    }
}
