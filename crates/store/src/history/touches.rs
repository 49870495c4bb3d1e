//! A touch is a time that a rule came up and stopped nothing. It has no part in the rule's standing.

use anyhow::Result;
use rusqlite::params;
use twiceshy_core::Millis;
use twiceshy_core::record::Response;

use super::database::{History, keyword};

const OF_RULE: &str = "FROM touches JOIN sessions ON session = id WHERE rule = ?1 AND (?2 IS NULL OR project = ?2)";

pub struct Touch {
    pub rule: String,
    pub at: Millis,
    pub response: Response,
    pub session: i64,
    /// A repeat before this time came although the agent had heard the advice.
    pub in_mind_until: Millis,
    /// When the agent changed its work because of it.
    pub mended_at: Option<Millis>,
}

impl History {
    pub fn save_touches(&self, session: i64, touches: &[Touch]) -> Result<()> {
        self.db.prepare_cached("DELETE FROM touches WHERE session = ?")?.execute([session])?;
        let mut add = self.db.prepare_cached("INSERT OR IGNORE INTO touches VALUES (?, ?, ?, ?, ?, ?)")?;
        for Touch { rule, at, response, session, in_mind_until, mended_at } in touches {
            add.execute(params![rule, at, response.as_str(), session, in_mind_until, mended_at])?;
        }
        Ok(())
    }

    /// How often the rule led to each response, in one project or in all.
    pub fn count_touches(&self, rule: &str, project: Option<&str>) -> Result<Vec<(Response, u32)>> {
        let mut query = self.db.prepare_cached(&format!("SELECT response, count(*) {OF_RULE} GROUP BY response"))?;
        Ok(query
            .query_map(params![rule, project], |row| Ok((keyword(row, 0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?)
    }

    /// The latest first.
    pub fn touches(&self, rule: &str, project: Option<&str>, limit: usize) -> Result<Vec<Touch>> {
        let mut query = self.db.prepare_cached(&format!("{SELECT} {OF_RULE} ORDER BY at DESC LIMIT ?3"))?;
        Ok(query.query_map(params![rule, project, limit as i64], touch)?.collect::<Result<_, _>>()?)
    }

    /// The times that the reviewer found a rule broken in a project, the latest first.
    pub fn findings(&self, project: &str, limit: usize) -> Result<Vec<Touch>> {
        let mut query = self.db.prepare_cached(&format!(
            "{SELECT} FROM touches JOIN sessions ON session = id WHERE response = ? AND project = ?
             ORDER BY at DESC LIMIT ?"
        ))?;
        let values = params![Response::Flagged.as_str(), project, limit as i64];
        Ok(query.query_map(values, touch)?.collect::<Result<_, _>>()?)
    }
}

const SELECT: &str = "SELECT rule, at, response, session, in_mind_until, mended_at";

fn touch(row: &rusqlite::Row) -> rusqlite::Result<Touch> {
    Ok(Touch {
        rule: row.get(0)?,
        at: row.get(1)?,
        response: keyword(row, 2)?,
        session: row.get(3)?,
        in_mind_until: row.get(4)?,
        mended_at: row.get(5)?,
    })
}
