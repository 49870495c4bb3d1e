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

/// `offset` is the sum of the last rows that were read from each table of messages.
pub(super) fn read(path: &Path, offset: u64, mut recorder: Recorder) -> Result<Reading> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.busy_timeout(Duration::from_secs(5))?;
    let (adapter, formats) = recognise(&database)?;
    let first_table = adapter.transcript_format().databases()[0].tables[0];
    let after_first = offset as i64 - recorder.rows_read().values().sum::<i64>();

    let mut reading = Reading::default();
    for format in formats {
        let (table, mut query) = (format.tables[0], prepare_rows_query(&database, adapter.title(), format)?);
        let last_row_query = format!("SELECT coalesce(max(rowid), 0) FROM {table}");
        let last_row: i64 = database.query_row(&last_row_query, [], |row| row.get(0))?;
        let after = if table == first_table { after_first } else { *recorder.rows_read().get(table).unwrap_or(&0) };
        // If rows were deleted from the end, SQLite will use their numbers again.
        let from = after.min(last_row);
        // An earlier table holds the earlier part of a conversation, so it is read to its end first.
        let to = if reading.has_more { from } else { last_row.min(from + ROWS_AT_ONCE) };
        if table != first_table {
            recorder.rows_read().insert(table.to_owned(), to);
        }
        reading.offset += to as u64;
        reading.has_more |= to < last_row;

        let mut rows = query.query([from, to])?;
        while let Some(row) = rows.next()? {
            reading.lines += 1;
            if !(format.read_row)(&mut recorder, row).unwrap_or(false) {
                reading.broken += 1;
            }
        }
    }
    Ok(recorder.finish(reading, adapter.agent().as_str()))
}

fn known_formats() -> impl Iterator<Item = (&'static dyn Adapter, &'static DatabaseFormat)> {
    let of =
        |&adapter: &&'static dyn Adapter| adapter.transcript_format().databases().iter().map(move |own| (adapter, own));
    ADAPTERS.iter().flat_map(of)
}

/// The database's agent, and a format for each of its tables of messages.
fn recognise(database: &Connection) -> Result<(&'static dyn Adapter, Vec<&'static DatabaseFormat>)> {
    let mut has_table = database.prepare("SELECT 1 FROM sqlite_master WHERE name = ?")?;
    let mut fits =
        |format: &DatabaseFormat| format.tables.iter().all(|table| has_table.exists([table]).unwrap_or(false));
    let (adapter, _) = known_formats()
        .filter(|(_, format)| fits(format))
        // A short name such as `messages` may be in any agent's database, so the longest names decide.
        .max_by_key(|(_, format)| format.tables.concat().len())
        .with_context(|| format!("its schema is not known: it has neither {}", describe_known_tables()))?;
    let mut formats: Vec<_> = adapter.transcript_format().databases().iter().filter(|format| fits(format)).collect();
    formats.dedup_by_key(|format| format.tables[0]);
    Ok((adapter, formats))
}

/// For example: "Ada's table `turns` nor Atlas' `events`".
fn describe_known_tables() -> String {
    let mut tables = Vec::new();
    for (adapter, format) in known_formats() {
        let possessive = if adapter.title().ends_with('s') { "'" } else { "'s" };
        let noun = if tables.is_empty() { "table " } else { "" };
        tables.push(format!("{}{possessive} {noun}`{}`", adapter.title(), format.tables[0]));
    }
    tables.dedup();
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
