//! The pause that follows a failure of the extractor's service. It outlasts the process that met the failure.

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use twiceshy_core::Millis;

use super::database::History;

#[derive(Default)]
pub struct Pause {
    /// How many calls in a row have failed.
    pub failures: u32,
    pub until: Millis,
    /// The time before which the server asked not to be called.
    pub asked_until: Millis,
    pub cause: String,
}

impl History {
    /// A pause holds only for the `settings` that it was stored with, so mending them ends it.
    pub fn extractor_pause(&self, settings: &str) -> Result<Option<Pause>> {
        let read = |row: &Row| {
            Ok(Pause { failures: row.get(0)?, until: row.get(1)?, asked_until: row.get(2)?, cause: row.get(3)? })
        };
        let sql = "SELECT failures, until, asked_until, cause FROM extractor_pause WHERE settings = ?";
        Ok(self.db.query_row(sql, [settings], read).optional()?)
    }

    pub fn pause_extractor(&self, settings: &str, pause: &Pause) -> Result<()> {
        self.atomically(|| {
            self.resume_extractor()?;
            let values = params![settings, pause.failures, pause.until, pause.asked_until, pause.cause];
            Ok(self.db.execute("INSERT INTO extractor_pause VALUES (?, ?, ?, ?, ?)", values).map(drop)?)
        })
    }

    pub fn resume_extractor(&self) -> Result<()> {
        Ok(self.db.execute("DELETE FROM extractor_pause", []).map(drop)?)
    }

    /// Takes back the latest call that was counted, because no model answered it.
    pub fn refund_model_call(&self) -> Result<()> {
        Ok(self
            .db
            .execute("DELETE FROM model_calls WHERE rowid = (SELECT max(rowid) FROM model_calls)", [])
            .map(drop)?)
    }
}
