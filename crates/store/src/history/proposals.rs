//! Proposals, which wait for the user to accept or reject them, and the evidence that they are made from.

use std::path::Path;

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Millis};

use super::database::{History, keyword};
use crate::{clock, redact};

pub struct NewProposal<'a> {
    pub project: &'a str,
    /// The same for the same idea, whenever it comes up.
    pub key: &'a str,
    pub origin: &'a str,
    pub why: &'a str,
    pub scope: Scope,
    pub name: &'a str,
    pub body: &'a str,
    pub correction: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub id: i64,
    pub project: String,
    pub at: Millis,
    /// What proposed it, such as `failure`, `pr` or `coach`.
    pub origin: String,
    pub why: String,
    pub scope: Scope,
    pub name: String,
    pub body: String,
    pub correction: Option<i64>,
    pub ruling: Ruling,
    pub key: String,
}

impl Proposal {
    /// twiceshy took it back. Its ruling reads as rejected, although the user said nothing.
    pub fn is_withdrawn(&self) -> bool {
        self.key.starts_with("withdrawn ")
    }
}

/// A command that failed, and the one that then worked.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub failed: String,
    pub worked: String,
    pub error: String,
}

impl History {
    /// `None` if it has been proposed before, whatever the user said then.
    pub fn propose(&self, new: &NewProposal) -> Result<Option<i64>> {
        let mut insert = self
            .db
            .prepare_cached("INSERT OR IGNORE INTO proposals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending')")?;
        let values = params![
            new.project,
            new.key,
            clock::now(),
            new.origin,
            redact(new.why),
            new.scope.as_str(),
            new.name,
            redact(new.body),
            new.correction
        ];
        Ok((insert.execute(values)? == 1).then(|| self.db.last_insert_rowid()))
    }

    pub fn was_proposed(&self, project: &str, key: &str) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM proposals WHERE project = ? AND key = ?")?.exists([project, key])?)
    }

    /// The proposal with this key, if it still waits.
    pub fn pending_proposal(&self, project: &str, key: &str) -> Result<Option<i64>> {
        let sql = "SELECT (SELECT id FROM proposals WHERE project = ? AND key = ? AND ruling = 'pending')";
        Ok(self.db.query_row(sql, [project, key], |row| row.get(0))?)
    }

    /// Takes back what an earlier draft of the same lesson proposed.
    pub fn withdraw_proposals(&self, correction: i64, origin: &str, name: &str) -> Result<()> {
        // Its row stays, so that its number is never given to another proposal.
        let sql = "UPDATE proposals SET ruling = 'rejected', key = 'withdrawn ' || id
                   WHERE correction = ? AND origin = ? AND name = ? AND ruling = 'pending'";
        Ok(self.db.execute(sql, params![correction, origin, name]).map(drop)?)
    }

    /// Takes back whatever is proposed for a lesson, because a better rule for it has come.
    pub fn withdraw_all_proposals(&self, correction: i64) -> Result<()> {
        let sql = "UPDATE proposals SET ruling = 'rejected', key = 'withdrawn ' || id
                   WHERE correction = ? AND ruling = 'pending' AND origin IN ('history', 'coach')";
        Ok(self.db.execute(sql, [correction]).map(drop)?)
    }

    /// The latest proposal for a correction that still waits.
    pub fn proposal_for(&self, correction: i64) -> Result<Option<i64>> {
        let sql = "SELECT max(id) FROM proposals WHERE correction = ? AND ruling = 'pending'";
        Ok(self.db.prepare_cached(sql)?.query_row([correction], |row| row.get(0))?)
    }

    pub fn set_evidence(&self, id: i64, why: &str) -> Result<()> {
        Ok(self.db.execute("UPDATE proposals SET why = ? WHERE id = ?", params![redact(why), id]).map(drop)?)
    }

    /// Oldest first. A global proposal shows in every project.
    pub fn proposals(&self, project: &str, ruling: Ruling) -> Result<Vec<Proposal>> {
        let mut query =
            self.db.prepare(&format!("{SELECT} WHERE (project = ? OR scope = 'global') AND ruling = ? ORDER BY id"))?;
        Ok(query.query_map([project, ruling.as_str()], proposal)?.collect::<Result<_, _>>()?)
    }

    pub fn proposal(&self, id: i64) -> Result<Proposal> {
        let found = self.db.query_row(&format!("{SELECT} WHERE id = ?"), [id], proposal).optional()?;
        let missing = || Error::not_found(format!("there is no proposal {id}"));
        Ok(found.ok_or_else(|| missing().hint("`twiceshy review --list` shows them."))?)
    }

    /// Records the user's answer to a proposal.
    pub fn rule_on(&self, id: i64, ruling: Ruling) -> Result<()> {
        Ok(self.db.execute("UPDATE proposals SET ruling = ? WHERE id = ?", params![ruling.as_str(), id]).map(drop)?)
    }

    pub fn mark_reviewed(&self, file: &Path) -> Result<()> {
        Ok(self.db.execute("INSERT OR IGNORE INTO reviewed VALUES (?)", [file.to_string_lossy()]).map(drop)?)
    }

    pub fn unmark_reviewed(&self, file: &Path) -> Result<()> {
        Ok(self.db.execute("DELETE FROM reviewed WHERE file = ?", [file.to_string_lossy()]).map(drop)?)
    }

    pub fn was_reviewed(&self, file: &Path) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM reviewed WHERE file = ?")?.exists([file.to_string_lossy()])?)
    }

    pub fn add_fix(&self, session: i64, fix: &Fix) -> Result<()> {
        self.db
            .prepare_cached("INSERT OR IGNORE INTO fixes VALUES (?, ?, ?, ?)")?
            .execute(params![session, fix.failed, fix.worked, fix.error])?;
        Ok(())
    }

    /// Fixes that two or more of a project's conversations found, with their number.
    pub fn repeated_fixes(&self, project: &str) -> Result<Vec<(Fix, u32)>> {
        let mut query = self.db.prepare_cached(
            "SELECT failed, worked, max(error), count(*) FROM fixes JOIN sessions ON id = session
             WHERE project = ? GROUP BY failed, worked HAVING count(*) > 1",
        )?;
        let read = |row: &Row| Ok((Fix { failed: row.get(0)?, worked: row.get(1)?, error: row.get(2)? }, row.get(3)?));
        Ok(query.query_map([project], read)?.collect::<Result<_, _>>()?)
    }
}

const SELECT: &str = "SELECT id, project, at, origin, why, scope, name, body, correction, ruling, key FROM proposals";

fn proposal(row: &Row) -> rusqlite::Result<Proposal> {
    Ok(Proposal {
        id: row.get(0)?,
        project: row.get(1)?,
        at: row.get(2)?,
        origin: row.get(3)?,
        why: row.get(4)?,
        scope: keyword(row, 5)?,
        name: row.get(6)?,
        body: row.get(7)?,
        correction: row.get(8)?,
        ruling: keyword(row, 9)?,
        key: row.get(10)?,
    })
}
