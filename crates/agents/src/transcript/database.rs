//! Transcripts in a client's SQLite file. The file may hold that client's keys too, so it is opened read-only, never
//! copied, and asked only for its transcript tables.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags};

use crate::adapter::Adapter;
use crate::recording::{DatabaseFormat, Reading, Recorder};
use crate::registry::ADAPTERS;

/// A reading stops after this many rows, so that memory does not grow with the database.
const ROWS_AT_ONCE: i64 = 20_000;
const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

pub(super) fn has_known_name(path: &Path) -> bool {
    known_formats().any(|(_, format)| path.ends_with(format.file_name))
}

pub(super) fn is_database(path: &Path) -> bool {
    if path.extension().is_some_and(|extension| extension == "jsonl") {
        return false;
    }
    let mut header = [0; SQLITE_HEADER.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok() && &header == SQLITE_HEADER
}

pub(super) fn read(path: &Path, after_row: u64, mut recorder: Recorder) -> Result<Reading> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.busy_timeout(Duration::from_secs(5))?;
    let (adapter, format) = recognise(&database)?;
    let mut query = prepare_rows_query(&database, adapter.title(), format)?;

    let last_row_query = format!("SELECT coalesce(max(rowid), 0) FROM {}", format.table);
    let last_row: i64 = database.query_row(&last_row_query, [], |row| row.get(0))?;
    // If rows were deleted from the end, SQLite will use their numbers again.
    let from = (after_row as i64).min(last_row);
    let to = last_row.min(from + ROWS_AT_ONCE);

    let mut reading = Reading { offset: to as u64, has_more: to < last_row, ..Reading::default() };
    let mut rows = query.query([from, to])?;
    while let Some(row) = rows.next()? {
        reading.lines += 1;
        if !(format.read_row)(&mut recorder, row).unwrap_or(false) {
            reading.broken += 1;
        }
    }
    Ok(recorder.finish(reading, adapter.agent().as_str()))
}

fn known_formats() -> impl Iterator<Item = (&'static dyn Adapter, &'static DatabaseFormat)> {
    ADAPTERS.iter().filter_map(|&adapter| Some((adapter, adapter.transcript_format().database()?)))
}

fn recognise(database: &Connection) -> Result<(&'static dyn Adapter, &'static DatabaseFormat)> {
    let mut has_table = database.prepare("SELECT 1 FROM sqlite_master WHERE name = ?")?;
    known_formats()
        .filter(|(_, format)| has_table.exists([format.table]).unwrap_or(false))
        // A short name such as `messages` may be in any agent's database, so the longest name decides.
        .max_by_key(|(_, format)| format.table.len())
        .with_context(|| format!("its schema is not known: it has neither {}", describe_known_tables()))
}

/// For example: "Ada's table `turns` nor Atlas' `events`".
fn describe_known_tables() -> String {
    let mut tables = Vec::new();
    for (adapter, format) in known_formats() {
        let possessive = if adapter.title().ends_with('s') { "'" } else { "'s" };
        let noun = if tables.is_empty() { "table " } else { "" };
        tables.push(format!("{}{possessive} {noun}`{}`", adapter.title(), format.table));
    }
    tables.join(" nor ")
}

fn prepare_rows_query<'a>(
    database: &'a Connection,
    title: &str,
    format: &DatabaseFormat,
) -> Result<rusqlite::Statement<'a>> {
    let version: i64 = database.query_row(format.version_query, [], |row| row.get(0)).unwrap_or(0);
    let newest = format.newest_version;
    ensure!(
        version <= newest,
        "it has {title}'s schema {version}, and twiceshy knows those up to {newest}; update twiceshy"
    );
    let query = database.prepare(format.rows_query);
    query.with_context(|| format!("it has {title}'s schema {version} in a form that is not known"))
}
