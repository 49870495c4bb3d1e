//! Transcripts in another program's SQLite file. It may hold that program's keys too, so it is opened read-only, never
//! copied, and asked only for its transcript tables.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags};
use twiceshy_core::event::Agent;

use crate::scribe::Scribe;
use crate::transcript::Reading;
use crate::{hermes, openclaw};

/// So that memory does not grow with the database.
const ROWS_AT_ONCE: i64 = 20_000;

pub(crate) struct Schema {
    pub agent: Agent,
    /// The table of messages, by which the database is known.
    pub table: &'static str,
    pub version_query: &'static str,
    pub newest_version: i64,
    /// The rows whose `rowid` is above `?1` and up to `?2`, each conversation's together.
    pub query: &'static str,
    /// Returns false for a row that is broken.
    pub read: fn(&mut Scribe, &rusqlite::Row) -> rusqlite::Result<bool>,
}

pub(crate) fn is_named_like_one(path: &Path) -> bool {
    path.ends_with("state.db") || path.ends_with("openclaw-agent.sqlite")
}

pub(crate) fn is_database(path: &Path) -> bool {
    let mut head = [0; 16];
    path.extension().is_none_or(|end| end != "jsonl")
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && &head == b"SQLite format 3\0"
}

pub(crate) fn read(path: &Path, after: u64, mut scribe: Scribe) -> Result<Reading> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(Duration::from_secs(5))?;
    let mut tables = db.prepare("SELECT 1 FROM sqlite_master WHERE name = ?")?;
    let Some(schema) =
        [&openclaw::SCHEMA, &hermes::SCHEMA].into_iter().find(|schema| tables.exists([schema.table]).unwrap_or(false))
    else {
        bail!("its schema is not known: it has neither Hermes' table `messages` nor OpenClaw's `transcript_events`");
    };
    let (title, known) = (crate::adapter(schema.agent).title(), schema.newest_version);
    let version: i64 = db.query_row(schema.version_query, [], |row| row.get(0)).unwrap_or(0);
    ensure!(
        version <= known,
        "it has {title}'s schema {version}, and twiceshy knows those up to {known}; update twiceshy"
    );
    let mut query = db
        .prepare(schema.query)
        .with_context(|| format!("it has {title}'s schema {version} in a form that is not known"))?;
    let last: i64 =
        db.query_row(&format!("SELECT coalesce(max(rowid), 0) FROM {}", schema.table), [], |row| row.get(0))?;
    // Rows were deleted from the end, and their numbers will be used again.
    let from = (after as i64).min(last);
    let to = last.min(from + ROWS_AT_ONCE);
    let mut reading = Reading { offset: to as u64, has_more: to < last, ..Reading::default() };
    let mut rows = query.query([from, to])?;
    while let Some(row) = rows.next()? {
        reading.lines += 1;
        reading.broken += usize::from(!(schema.read)(&mut scribe, row).unwrap_or(false));
    }
    (reading.passages, reading.state) = scribe.finish(reading.lines, schema.agent.as_str());
    Ok(reading)
}
