//! What the reviewer has cost, and how its last call went.

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;
use twiceshy_core::{DAY, Millis};

use super::database::History;
use crate::clock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ReviewCost {
    pub calls: u32,
    /// Estimated from the length of the questions and the answers.
    pub tokens: i64,
}

#[derive(Clone, Copy, Default)]
pub struct ReviewCall {
    pub took: Millis,
    pub has_failed: bool,
}

impl History {
    /// Counts a call and returns its id, unless `limit` calls have been made within a day.
    pub fn begin_review_call(&self, limit: u32) -> Result<Option<i64>> {
        self.atomically(|| {
            if self.review_cost_since(clock::now() - DAY)?.calls >= limit {
                return Ok(None);
            }
            self.db.execute("INSERT INTO review_calls (at) VALUES (?)", [clock::now()])?;
            Ok(Some(self.db.last_insert_rowid()))
        })
    }

    pub fn end_review_call(&self, id: i64, tokens: usize, has_failed: bool) -> Result<()> {
        let sql = "UPDATE review_calls SET tokens = ?, took = ? - at, has_failed = ? WHERE id = ?";
        Ok(self.db.execute(sql, params![tokens as i64, clock::now(), has_failed, id]).map(drop)?)
    }

    pub fn review_cost_since(&self, at: Millis) -> Result<ReviewCost> {
        let sql = "SELECT count(*), coalesce(sum(tokens), 0) FROM review_calls
                   WHERE at > ? AND (took IS NULL OR tokens > 0)";
        Ok(self.db.query_row(sql, [at], |row| Ok(ReviewCost { calls: row.get(0)?, tokens: row.get(1)? }))?)
    }

    pub fn last_review_call(&self) -> Result<Option<ReviewCall>> {
        let sql = "SELECT took, has_failed FROM review_calls WHERE took IS NOT NULL ORDER BY id DESC LIMIT 1";
        let read = |row: &Row| Ok(ReviewCall { took: row.get(0)?, has_failed: row.get(1)? });
        Ok(self.db.query_row(sql, [], read).optional()?)
    }
}
