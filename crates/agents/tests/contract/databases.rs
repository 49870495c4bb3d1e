//! Transcripts in a client's SQLite file.

use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;
use twiceshy_agents::transcript::{self, Reading};

use crate::transcripts::{read_from, typed_prompts};

const OPENCLAW_SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA user_version = 23;
    CREATE TABLE messages (of_another_kind);
    CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)";

pub(crate) struct Database {
    pub connection: Connection,
    pub path: PathBuf,
    _folder: TempDir,
}

impl Database {
    pub(crate) fn new(file_name: &str, statements: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(file_name);
        let connection = Connection::open(&path).unwrap();
        connection.execute_batch(statements).unwrap();
        Self { connection, path, _folder: folder }
    }

    fn error(&self) -> String {
        transcript::read(&self.path, 0, "", &|record| record).err().unwrap().to_string()
    }
}

fn openclaw_prompt(text: &str) -> String {
    let message = json!({ "role": "user", "content": text, "__openclaw": { "senderIsOwner": true } });
    json!({ "type": "message", "message": message }).to_string()
}

/// A zstd frame whose only block is stored without compression.
fn zstd_frame(text: &str) -> Vec<u8> {
    let frame_header = [0x28, 0xb5, 0x2f, 0xfd, 0x20, u8::try_from(text.len()).unwrap()];
    let block_header = ((text.len() as u32) << 3 | 1).to_le_bytes();
    [&frame_header, &block_header[..3], text.as_bytes()].concat()
}

#[test]
fn openclaws_database_is_read_on_from_where_it_was_left() {
    let database = Database::new("openclaw-agent.sqlite", OPENCLAW_SCHEMA);
    assert!(transcript::is_transcript(&database.path));
    let plain = openclaw_prompt("Never use npm.");
    database.connection.execute("INSERT INTO transcript_events VALUES ('s', 1, ?, NULL)", [plain]).unwrap();
    let first = read_from(&database.path, &Reading::default());
    assert_eq!((typed_prompts(&first), first.passages[0].session.as_str()), (vec!["Never use npm."], "s"));

    let compressed = zstd_frame(&openclaw_prompt("Never use yarn."));
    database.connection.execute("INSERT INTO transcript_events VALUES ('s', 2, NULL, ?)", [compressed]).unwrap();
    assert_eq!(typed_prompts(&read_from(&database.path, &first)), ["Never use yarn."]);
}

#[test]
fn hermes_database_yields_only_the_prompts_typed_at_the_machine() {
    let database = Database::new(
        "state.db",
        "CREATE TABLE sessions (id, source, cwd);
         CREATE TABLE messages (session_id, role, content, tool_calls, tool_call_id, timestamp);
         INSERT INTO sessions VALUES ('a', 'cli', '/app'), ('b', 'telegram', NULL);
         INSERT INTO messages VALUES ('a', 'user', 'Never use npm.', NULL, NULL, 1.5),
                                     ('b', 'user', 'Never use yarn.', NULL, NULL, 2.5)",
    );
    assert!(transcript::is_transcript(&database.path));
    let reading = read_from(&database.path, &Reading::default());
    assert_eq!((typed_prompts(&reading), reading.passages[0].agent), (vec!["Never use npm."], "hermes"));
}

#[test]
fn a_schema_that_is_too_new_or_unknown_is_named() {
    let too_new = Database::new("new.db", &format!("{OPENCLAW_SCHEMA}; PRAGMA user_version = 99"));
    assert!(too_new.error().contains("OpenClaw's schema 99"));
    let unknown = Database::new("other.db", "CREATE TABLE other (a)");
    assert!(unknown.error().contains("it has neither Hermes' table `messages` nor OpenClaw's `transcript_events`"));
}
