//! Keeps each conversation's tally in step with its corrections. The triggers in `counting.sql` mark it as outdated.

use anyhow::Result;
use rusqlite::{Row, params};
use twiceshy_core::score::Tally;

use super::database::History;
use super::events::Session;

/// A correction under which a message is filed.
pub struct Filed {
    /// More than cue words say that it is one.
    pub is_lesson: bool,
    /// The user said that it is no correction.
    pub is_dismissed: bool,
    pub rule: Option<String>,
}

impl History {
    pub fn filed(&self, key: &str) -> Result<Vec<Filed>> {
        let mut query = self.db.prepare_cached(
            "SELECT coalesce(lesson, rule) IS NOT NULL, state = 'false', rule
             FROM sightings JOIN corrections ON correction = id WHERE key = ?",
        )?;
        let read = |row: &Row| Ok(Filed { is_lesson: row.get(0)?, is_dismissed: row.get(1)?, rule: row.get(2)? });
        Ok(query.query_map([key], read)?.collect::<Result<_, _>>()?)
    }

    /// Some of the conversations that have been studied, and whose tally is outdated.
    pub fn sessions_to_count(&self, limit: usize) -> Result<Vec<Session>> {
        let sql =
            format!("SELECT {} FROM sessions WHERE NOT is_counted AND tally IS NOT NULL LIMIT ?", Session::COLUMNS);
        let mut query = self.db.prepare_cached(&sql)?;
        Ok(query.query_map([limit as i64], Session::from_row)?.collect::<Result<_, _>>()?)
    }

    pub fn save_tally(&self, session: i64, tally: &Tally) -> Result<()> {
        let mut save =
            self.db.prepare_cached("UPDATE sessions SET tokens = ?, tally = ?, is_counted = 1 WHERE id = ?")?;
        Ok(save.execute(params![tally.tokens, serde_json::to_string(tally)?, session]).map(drop)?)
    }
}
