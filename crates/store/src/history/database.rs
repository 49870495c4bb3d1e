//! Opens, migrates, checks and copies the database. The other modules here add the queries for their tables.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, TransactionBehavior};
use twiceshy_core::{DAY, Error, Millis};

use crate::{Home, InHome, clock};

/// A migration that has been released is never edited. The database's `user_version` counts those applied.
const MIGRATIONS: &[&str] = &[
    include_str!("schema.sql"),
    include_str!("lessons.sql"),
    include_str!("extractor.sql"),
    include_str!("skills.sql"),
    include_str!("reviewer.sql"),
    include_str!("advice.sql"),
    include_str!("counting.sql"),
];

pub struct History {
    pub(super) db: Connection,
    /// The project that it is read from, which knows where checkouts have moved.
    pub(super) here: Option<crate::Project>,
}

impl History {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.path(InHome::History);
        let open = || {
            home.create(&home.folder)?;
            let db = Connection::open(&path)?;
            // In a home that others share, the new file is closed to them before anything is in it.
            let _ = home.make_private();
            Self::prepare(db)
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    pub fn exists(home: &Home) -> bool {
        home.path(InHome::History).exists()
    }

    /// An empty history that is gone when it is dropped. It is for dry runs, which must leave nothing behind.
    pub fn in_memory() -> Result<Self> {
        Self::prepare(Connection::open("")?)
    }

    /// The same, with all that the stored history holds. That has to be migrated already, and is only read.
    pub fn throwaway_copy(home: &Home) -> Result<Self> {
        let copy = Self::in_memory()?;
        copy.db.execute("ATTACH ? AS stored", [home.path(InHome::History).to_string_lossy()])?;
        // A deferred transaction reads one state of the stored history, and keeps no writer waiting.
        copy.db.execute_batch("PRAGMA foreign_keys = OFF; BEGIN DEFERRED")?;
        let sql = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
        let tables: Vec<String> = copy.db.prepare(sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        for table in tables {
            copy.db.execute_batch(&format!("INSERT OR REPLACE INTO main.{table} SELECT * FROM stored.{table}"))?;
        }
        copy.db.execute_batch("COMMIT; DETACH stored; PRAGMA foreign_keys = ON")?;
        Ok(copy)
    }

    fn prepare(mut db: Connection) -> Result<Self> {
        db.busy_timeout(Duration::from_secs(20))?;
        db.set_transaction_behavior(TransactionBehavior::Immediate);
        db.set_prepared_statement_cache_capacity(64);
        if applied_migrations(&db)? != MIGRATIONS.len() {
            enable_write_ahead_log(&db);
            migrate(&mut db)?;
        }
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
        Ok(Self { db, here: None })
    }

    /// A value that changes whenever this connection or another has written.
    pub fn stamp(&self) -> Result<(i64, u64)> {
        Ok((self.db.pragma_query_value(None, "data_version", |row| row.get(0))?, self.db.total_changes()))
    }

    /// Writes a consistent copy of the database, also while other processes write to it.
    pub fn copy_to(home: &Home, copy: &std::path::Path) -> Result<()> {
        let _ = std::fs::remove_file(copy);
        let db = Connection::open(home.path(InHome::History))?;
        db.busy_timeout(Duration::from_secs(20))?;
        db.execute("VACUUM INTO ?", [copy.to_string_lossy()]).map(drop).context("cannot back up the history")
    }

    /// Reads every page, and fails if one is damaged.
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

    /// Counts a model call that is about to be made. False if `limit` have been made in the last 24 hours.
    pub fn spend_model_call(&self, limit: u32) -> Result<bool> {
        self.atomically(|| {
            if self.model_calls_since(clock::now() - DAY)? >= limit {
                return Ok(false);
            }
            self.db.execute("INSERT INTO model_calls VALUES (?)", [clock::now()])?;
            Ok(true)
        })
    }

    pub fn model_calls_since(&self, at: Millis) -> Result<u32> {
        Ok(self.db.query_row("SELECT count(*) FROM model_calls WHERE at > ?", [at], |row| row.get(0))?)
    }

    /// Runs `work`, and then takes back all that it wrote.
    pub fn on_trial<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _rolled_back = self.db.unchecked_transaction()?;
        work()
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

fn applied_migrations(db: &Connection) -> Result<usize> {
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version as usize)
}

/// SQLite does not wait for other processes here, so the loser of a race tries again for up to a second.
fn enable_write_ahead_log(db: &Connection) {
    for _ in 0..50 {
        if db.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL").is_ok() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn migrate(db: &mut Connection) -> Result<()> {
    let transaction = db.transaction()?;
    // Another process may have migrated before this one got the lock.
    let (applied, known) = (applied_migrations(&transaction)?, MIGRATIONS.len());
    let Some(pending) = MIGRATIONS.get(applied..) else {
        bail!(Error::too_new(format!("it has format {applied}, and this twiceshy knows formats up to {known}")));
    };
    for migration in pending {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", known as u32)?;
    Ok(transaction.commit()?)
}

/// Reads a column that holds one of `twiceshy_core`'s keywords.
pub(super) fn keyword<T: std::str::FromStr<Err = twiceshy_core::UnknownKeyword>>(
    row: &rusqlite::Row,
    column: usize,
) -> rusqlite::Result<T> {
    let parsed = row.get_ref(column)?.as_str()?.parse();
    parsed.map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, Box::new(error))
    })
}
