//! `history.db`: what happened, for learning and for reports. A tool call's hook never opens it.

mod corrections;
mod events;
mod proposals;
mod results;
mod skills;
mod touches;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, TransactionBehavior};
use twiceshy_core::{DAY, Millis};

use crate::{Home, InHome, clock};

pub use corrections::{Filter, Link};
pub use events::{Cursor, Session, SessionName, encode};
pub use proposals::{Fix, NewProposal, Proposal};
pub use results::{Incident, Judged};
pub use skills::{Procedure, Skill, Step};
pub use touches::Touch;

/// A migration that has been released is never edited. The database's `user_version` counts those applied.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

pub struct History {
    db: Connection,
}

impl History {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.path(InHome::History);
        let open = || {
            home.create(&home.folder)?;
            Self::prepare(Connection::open(&path)?)
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    pub fn exists(home: &Home) -> bool {
        home.path(InHome::History).exists()
    }

    /// For dry runs, which must leave nothing behind.
    pub fn in_memory() -> Result<Self> {
        Self::prepare(Connection::open("")?)
    }

    fn prepare(mut db: Connection) -> Result<Self> {
        db.busy_timeout(Duration::from_secs(20))?;
        db.set_transaction_behavior(TransactionBehavior::Immediate);
        db.set_prepared_statement_cache_capacity(64);
        let version = |db: &Connection| {
            db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|version| version as usize)
        };
        if version(&db)? != MIGRATIONS.len() {
            // Turning WAL on does not wait for other processes, so the loser of a race tries again.
            let enable_wal = || db.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL");
            (0..50).find(|_| enable_wal().inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok());
            let transaction = db.transaction()?;
            let applied = version(&transaction)?;
            let Some(pending) = MIGRATIONS.get(applied..) else {
                bail!(
                    "it has format {applied}, and this twiceshy knows formats up to {}; update twiceshy",
                    MIGRATIONS.len()
                );
            };
            pending.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
            transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
            transaction.commit()?;
        }
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
        Ok(Self { db })
    }

    /// Changes whenever this connection or another has written.
    pub fn stamp(&self) -> Result<(i64, u64)> {
        Ok((self.db.pragma_query_value(None, "data_version", |row| row.get(0))?, self.db.total_changes()))
    }

    /// A whole copy, also while others write.
    pub fn copy_to(home: &Home, copy: &std::path::Path) -> Result<()> {
        let _ = std::fs::remove_file(copy);
        let db = Connection::open(home.path(InHome::History))?;
        db.busy_timeout(Duration::from_secs(20))?;
        db.execute("VACUUM INTO ?", [copy.to_string_lossy()]).map(drop).context("cannot back up the history")
    }

    /// Reads every page.
    pub fn check(&self) -> Result<()> {
        let verdict: String = self.db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        anyhow::ensure!(
            verdict == "ok",
            rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), Some(verdict))
        );
        Ok(())
    }

    /// Whether the file itself is broken, and not locked, unreadable or from a newer version.
    pub fn is_damage(error: &anyhow::Error) -> bool {
        let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
        matches!(code, Some(rusqlite::ErrorCode::DatabaseCorrupt | rusqlite::ErrorCode::NotADatabase))
    }

    /// Moves the database among the backups, and returns where. The next one is filled from the logs.
    pub fn set_aside(home: &Home) -> Result<std::path::PathBuf> {
        let folder = home.path(InHome::Backups).join(format!("history-{}", clock::now()));
        home.create(&folder)?;
        for file in home.database_files(InHome::History).iter().filter(|file| file.exists()) {
            std::fs::rename(file, folder.join(file.file_name().unwrap_or_default()))?;
        }
        Ok(folder)
    }

    /// Counts one model call, unless `limit` have been made in the last 24 hours. It counts before it is made.
    pub fn spend_model_call(&self, limit: u32) -> Result<bool> {
        self.atomically(|| {
            let has_room = self.model_calls_since(clock::now() - DAY)? < limit;
            Ok(has_room && self.db.execute("INSERT INTO model_calls VALUES (?)", [clock::now()])? == 1)
        })
    }

    pub fn model_calls_since(&self, at: Millis) -> Result<u32> {
        Ok(self.db.query_row("SELECT count(*) FROM model_calls WHERE at > ?", [at], |row| row.get(0))?)
    }

    /// Runs `work` in one transaction: after a kill, all of it happened or none. Calls may nest.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        let transaction = self.db.unchecked_transaction()?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }
}

/// Reads a column that holds one of `twiceshy_core`'s keywords.
fn keyword<T: std::str::FromStr<Err = twiceshy_core::UnknownKeyword>>(
    row: &rusqlite::Row,
    column: usize,
) -> rusqlite::Result<T> {
    let parsed = row.get_ref(column)?.as_str()?.parse();
    parsed.map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, Box::new(error))
    })
}
