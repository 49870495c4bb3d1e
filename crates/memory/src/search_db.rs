//! `search.db`: the full-text index and the vectors. All of it can be made again, so a damaged one is thrown away.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use twiceshy_core::Error;
use twiceshy_embed::{Model, Vector};
use twiceshy_store::scrub::Scrub;
use twiceshy_store::{Home, InHome, history};
use xxhash_rust::xxh3::xxh3_64;

const VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS passages (
        id INTEGER PRIMARY KEY, source TEXT NOT NULL, project TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
        speaker TEXT, at INTEGER, text TEXT NOT NULL, hash INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS passages_by_source ON passages (source);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, content='', contentless_delete=1, tokenize='ascii');
    CREATE TABLE IF NOT EXISTS vectors (
        hash INTEGER NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (hash, model));";

pub(crate) struct SearchDb {
    pub db: Connection,
}

impl SearchDb {
    pub(crate) fn open(home: &Home, busy_timeout: Duration) -> Result<Self> {
        let path = home.path(InHome::Search);
        home.create(&home.folder)?;
        let open = || {
            let mut db = Connection::open(&path)?;
            let _ = home.make_private();
            db.busy_timeout(busy_timeout)?;
            db.set_transaction_behavior(rusqlite::TransactionBehavior::Immediate);
            let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if version == 0 {
                db.execute_batch(&format!("PRAGMA journal_mode = WAL; {SCHEMA} PRAGMA user_version = {VERSION}"))?;
            }
            db.execute_batch("PRAGMA synchronous = NORMAL; SELECT count(*) FROM sources")?;
            Ok((db, version))
        };
        let (db, version) = retry_if_damaged(home, open).with_context(|| format!("cannot open {}", path.display()))?;
        if version > VERSION {
            bail!(Error::too_new(format!("{} is newer than this twiceshy", path.display())));
        }
        Ok(Self { db })
    }

    pub(crate) fn remove_source(&self, source: &str) -> Result<()> {
        for sql in [
            "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE source = ?)",
            "DELETE FROM passages WHERE source = ?",
            "DELETE FROM sources WHERE name = ?",
        ] {
            self.db.prepare_cached(sql)?.execute([source])?;
        }
        Ok(())
    }

    /// A vector gives away roughly what its text said.
    pub(crate) fn remove_vectors_of(&self, source: &str) -> Result<()> {
        let sql = "DELETE FROM vectors WHERE hash IN (SELECT hash FROM passages WHERE source = ?)";
        Ok(self.db.prepare_cached(sql)?.execute([source]).map(drop)?)
    }

    pub(crate) fn scrub(&self, scrub: &dyn Scrub) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        let mut sources = HashSet::new();
        let mut passages = self.db.prepare("SELECT source, text FROM passages")?;
        for passage in passages.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))? {
            let (source, text) = passage?;
            if scrub.text(&text) != text {
                self.db.execute("DELETE FROM vectors WHERE hash = ?", [hash(&text)])?;
                sources.insert(source);
            }
        }
        sources.iter().try_for_each(|source| self.remove_source(source))?;
        transaction.commit()?;
        self.compact()
    }

    /// The full-text index keeps a deleted passage's words until its parts are merged.
    pub(crate) fn compact(&self) -> Result<()> {
        self.db.execute_batch("INSERT INTO words (words) VALUES ('optimize')")?;
        history::compact(&self.db)
    }

    /// The vector of `text`, which is stored so that each text is embedded once. Embedding takes one from `budget`.
    /// `None` if the vector is not stored and the budget is spent.
    pub(crate) fn vector(&self, model: &Model, text: &str, budget: &mut usize) -> Result<Option<Vector>> {
        let mut query = self.db.prepare_cached("SELECT vector FROM vectors WHERE hash = ? AND model = ?")?;
        let known: Option<Vec<u8>> = query.query_row(params![hash(text), model.id()], |row| row.get(0)).optional()?;
        if known.is_some() || *budget == 0 {
            return Ok(known.map(|bytes| bytemuck::cast_slice(&bytes).to_vec()));
        }
        *budget -= 1;
        let vector = model.meaning(text)?;
        // Storing fails while another process writes. The text is then embedded again next time.
        let values = params![hash(text), model.id(), bytemuck::cast_slice::<i8, u8>(&vector)];
        let _ = self.db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", values);
        Ok(Some(vector))
    }
}

/// Does `work`, and once more with an empty index if this one turns out to be damaged.
pub(crate) fn retry_if_damaged<T>(home: &Home, work: impl Fn() -> Result<T>) -> Result<T> {
    use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, PermissionDenied, ReadOnly, SystemIoFailure};
    // Damage can show as any error, such as text that is not UTF-8. Only the errors listed here are not the file's.
    let is_damage = |error: &rusqlite::Error| {
        !matches!(
            error.sqlite_error_code(),
            Some(CannotOpen | DatabaseBusy | DatabaseLocked | DiskFull | PermissionDenied | ReadOnly | SystemIoFailure)
        )
    };
    work().or_else(|error| {
        if !error.downcast_ref().is_some_and(is_damage) {
            return Err(error);
        }
        for file in home.database_files(InHome::Search) {
            // The files that SQLite keeps beside the database may not be there.
            let _ = std::fs::remove_file(file);
        }
        work()
    })
}

pub(crate) fn hash(text: &str) -> i64 {
    xxh3_64(text.as_bytes()).cast_signed()
}
