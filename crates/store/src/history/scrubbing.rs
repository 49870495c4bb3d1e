//! Takes words out of the history and of its copies, so that they are in none of the database's bytes either.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, params};

use super::database::History;
use super::events::Session;
use crate::scrub::{FORGOTTEN, Scrub};
use crate::{Home, InHome, files};

/// The SQL for the project that a row belongs to.
const OWN: &str = "project";
const SESSIONS: &str = "(SELECT project FROM sessions WHERE id = session)";
const CORRECTIONS: &str = "(SELECT project FROM corrections WHERE id = correction)";
const ANY: &str = "?1";

/// The columns that hold people's words, or a rule's id, which is made of such words.
const COLUMNS: &[(&str, &str, &[&str])] = &[
    ("sessions", OWN, &["root"]),
    ("corrections", OWN, &["quote", "lesson", "name", "rule"]),
    ("sightings", CORRECTIONS, &["quote", "mistake", "accepted"]),
    ("proposals", OWN, &["why", "name"]),
    ("messages", SESSIONS, &["context", "words"]),
    ("fixes", SESSIONS, &["failed", "worked", "error"]),
    ("procedures", SESSIONS, &["shape", "body"]),
    ("skills", OWN, &["shape", "body"]),
    ("reviewed", ANY, &["file"]),
    ("outcomes", OWN, &["rule"]),
    ("touches", SESSIONS, &["rule"]),
    ("exposures", SESSIONS, &["rule"]),
    ("advice_repeats", ANY, &["rule"]),
];

impl History {
    /// `None` is every project.
    pub(crate) fn scrub(&self, project: Option<&str>, scrub: &dyn Scrub) -> Result<()> {
        // Each conversation has a transaction of its own, so that a long history keeps no writer waiting.
        for session in self.sessions(project, usize::MAX)? {
            self.atomically(|| self.scrub_session(&session, scrub))?;
        }
        self.atomically(|| {
            for (table, owner, columns) in COLUMNS {
                let place = |column| Place { table, column, owner, project };
                columns.iter().try_for_each(|column| self.scrub_column(place(column), &|own| scrub.stored(own)))?;
            }
            let states = Place { table: "cursors", column: "state", owner: ANY, project };
            self.scrub_column(states, &|state| with_waiting_calls_scrubbed(state, scrub).unwrap_or(state.into()))?;
            let bodies = Place { table: "proposals", column: "body", owner: OWN, project };
            self.scrub_column(bodies, &|body| scrub.rule_file(body))?;
            // A correction or a proposal that has lost its sentence says nothing.
            self.db.execute("DELETE FROM corrections WHERE quote = ? AND rule IS NULL", [FORGOTTEN])?;
            Ok(self.db.execute("DELETE FROM proposals WHERE instr(body, ?)", [FORGOTTEN]).map(drop)?)
        })?;
        self.compact()
    }

    fn scrub_session(&self, session: &Session, scrub: &dyn Scrub) -> Result<()> {
        let mut changed = Vec::new();
        let mut chunks = self.db.prepare_cached("SELECT id, body FROM chunks WHERE session = ?")?;
        for chunk in chunks.query_map([session.id], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?)))? {
            let (id, body) = chunk?;
            let lines = body.split(|&byte| byte == b'\n').map(|line| scrub.record(&String::from_utf8_lossy(line)));
            let scrubbed = lines.collect::<Vec<_>>().join("\n").into_bytes();
            if scrubbed != body {
                changed.push((id, scrubbed));
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        self.rekeying(&[session.id], || {
            let mut update = self.db.prepare_cached("UPDATE chunks SET body = ? WHERE id = ?")?;
            Ok(changed.iter().try_for_each(|(id, body)| update.execute(params![body, id]).map(drop))?)
        })
    }

    fn scrub_column(&self, place: Place, scrub: &dyn Fn(&str) -> String) -> Result<()> {
        let Place { table, column, owner, project } = place;
        // A copy keeps the format of the version that made it.
        if !self.db.column_exists(None, table, column)? {
            return Ok(());
        }
        let wanted = format!("{column} IS NOT NULL AND (?1 IS NULL OR {owner} = ?1)");
        self.db.execute_batch("CREATE TEMP TABLE scrubbed (was TEXT PRIMARY KEY, now TEXT) WITHOUT ROWID")?;
        let mut values = self.db.prepare(&format!("SELECT DISTINCT {column} FROM {table} WHERE {wanted}"))?;
        for value in values.query_map([project], |row| row.get::<_, String>(0))? {
            let value = value?;
            let scrubbed = scrub(&value);
            if scrubbed != value {
                self.db.execute("INSERT INTO scrubbed VALUES (?, ?)", [value, scrubbed])?;
            }
        }
        // Two rows that differed only in what was taken out are now one.
        let update = format!(
            "UPDATE OR REPLACE {table} SET {column} = (SELECT now FROM scrubbed WHERE was = {column})
             WHERE {column} IN (SELECT was FROM scrubbed) AND {wanted}"
        );
        self.db.execute(&update, [project])?;
        Ok(self.db.execute_batch("DROP TABLE scrubbed")?)
    }

    pub(crate) fn compact(&self) -> Result<()> {
        compact(&self.db)
    }

    /// Whether rows were deleted, and the file has not been compacted since.
    pub(crate) fn has_free_pages(&self) -> Result<bool> {
        Ok(self.db.pragma_query_value(None, "freelist_count", |row| row.get::<_, i64>(0))? > 0)
    }

    /// Does `work` on each copy that an update or `doctor` has kept, as it is. Returns those that are damaged.
    pub(crate) fn for_each_copy(home: &Home, work: impl Fn(&Self) -> Result<()>) -> Result<Vec<PathBuf>> {
        let folders = [InHome::Updates, InHome::Backups].map(|entry| files::entries(&home.path(entry))).concat();
        let mut damaged = Vec::new();
        for file in folders.iter().map(|folder| folder.join(InHome::History.name())).filter(|file| file.is_file()) {
            let done = Connection::open(&file).map_err(Into::into).and_then(|db| {
                db.execute_batch("PRAGMA foreign_keys = ON")?;
                let copy = Self { db, here: None };
                copy.check()?;
                if copy.db.table_exists(None, "chunks")? { work(&copy) } else { Ok(()) }
            });
            match done {
                Err(error) if Self::is_damage(&error) => damaged.push(file),
                other => other.with_context(|| format!("cannot rewrite {}", file.display()))?,
            }
        }
        Ok(damaged)
    }
}

/// A transcript's cursor keeps the calls that still wait for their results. The rest of its state is ids.
fn with_waiting_calls_scrubbed(state: &str, scrub: &dyn Scrub) -> Option<String> {
    let (fingerprint, json) = state.split_once(' ')?;
    let mut reading: serde_json::Value = serde_json::from_str(json).ok()?;
    scrub.strings_in(reading.get_mut("waiting")?).then(|| format!("{fingerprint} {reading}"))
}

#[derive(Clone, Copy)]
struct Place<'a> {
    table: &'a str,
    column: &'a str,
    owner: &'a str,
    project: Option<&'a str>,
}

/// Writes the database anew. Until then, what was deleted stays in its free space and in its write-ahead log.
pub fn compact(db: &Connection) -> Result<()> {
    db.execute_batch("VACUUM")?;
    let is_busy: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    ensure!(!is_busy, "another process keeps reading the database");
    Ok(())
}
