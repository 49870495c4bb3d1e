//! Moves rows from one project to another.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;

use super::database::History;
use super::events::Session;
use crate::Project;

/// Names the rows that a project had at one moment, so that exactly those can be moved back.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ProjectRows {
    pub sessions: Vec<i64>,
    pub corrections: Vec<i64>,
    proposals: Vec<i64>,
    /// Their times.
    outcomes: Vec<i64>,
    skills: Vec<String>,
}

impl History {
    pub fn read_from(self, here: &Project) -> Self {
        Self { here: Some(here.clone()), ..self }
    }

    /// Where the checkout of a conversation is today.
    pub fn checkout_of(&self, session: &Session) -> PathBuf {
        match &self.here {
            Some(here) => here.moves_of(&session.project).follow(&session.root),
            None => session.root.clone(),
        }
    }

    pub fn rows_of(&self, project: &str) -> Result<ProjectRows> {
        Ok(ProjectRows {
            sessions: self.column_of("sessions", "id", project)?,
            corrections: self.column_of("corrections", "id", project)?,
            proposals: self.column_of("proposals", "id", project)?,
            outcomes: self.column_of("outcomes", "at", project)?,
            skills: self.column_of("skills", "name", project)?,
        })
    }

    /// The conversations since that time whose checkout `is_chosen`, with what came of them alone.
    pub(crate) fn rows_from(
        &self,
        project: &str,
        since: Millis,
        is_chosen: impl Fn(&Path) -> bool,
    ) -> Result<ProjectRows> {
        let mut query = self.db.prepare("SELECT id, root FROM sessions WHERE project = ? AND started >= ?")?;
        let all = query.query_map(params![project, since], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let all: Vec<(i64, String)> = all.collect::<Result<_, _>>()?;
        let sessions: Vec<i64> =
            all.into_iter().filter(|(_, root)| is_chosen(Path::new(root))).map(|own| own.0).collect();
        let select = |sql: &str, keys: &[i64]| -> Result<Vec<i64>> {
            let sql = format!("WITH chosen AS (SELECT value FROM json_each(?2)) {sql}");
            let (mut query, keys) = (self.db.prepare(&sql)?, serde_json::to_string(keys)?);
            Ok(query.query_map([project, &keys], |row| row.get(0))?.collect::<Result<_, _>>()?)
        };
        let corrections = select(
            "SELECT correction FROM sightings JOIN corrections c ON c.id = correction WHERE c.project = ?1
             GROUP BY correction HAVING min((agent, session) IN (SELECT agent, name FROM sessions WHERE id IN chosen))",
            &sessions,
        )?;
        Ok(ProjectRows {
            proposals: select("SELECT id FROM proposals WHERE project = ?1 AND correction IN chosen", &corrections)?,
            outcomes: select("SELECT at FROM outcomes WHERE project = ?1 AND session IN chosen", &sessions)?,
            sessions,
            corrections,
            skills: Vec::new(),
        })
    }

    fn column_of<T: rusqlite::types::FromSql>(&self, table: &str, column: &str, project: &str) -> Result<Vec<T>> {
        let mut query = self.db.prepare(&format!("SELECT DISTINCT {column} FROM {table} WHERE project = ?"))?;
        Ok(query.query_map([project], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// A conversation or a lesson whose name is taken gets `~` and its old project's id after it, until it moves back.
    /// A proposal or an outcome that both projects have stays behind.
    pub(crate) fn move_rows(&self, rows: &ProjectRows, from: &str, to: &str) -> Result<()> {
        self.rekeying(&rows.sessions, || self.set_project(rows, from, to))
    }

    fn set_project(&self, rows: &ProjectRows, from: &str, to: &str) -> Result<()> {
        let tables = [
            ("sessions", "id", serde_json::to_string(&rows.sessions)?),
            ("corrections", "id", serde_json::to_string(&rows.corrections)?),
            ("proposals", "id", serde_json::to_string(&rows.proposals)?),
            ("outcomes", "at", serde_json::to_string(&rows.outcomes)?),
            ("skills", "name", serde_json::to_string(&rows.skills)?),
        ];
        for (table, key, keys) in tables {
            let renamings: &[&str] = match table {
                "sessions" | "corrections" => &[", name = replace(name, '~' || ?2, '')", ", name = name || '~' || ?1"],
                _ => &[""],
            };
            for renaming in renamings {
                let sql = format!(
                    "UPDATE OR IGNORE {table} SET project = ?2{renaming}
                     WHERE project = ?1 AND {key} IN (SELECT value FROM json_each(?3))"
                );
                self.db.execute(&sql, params![from, to, keys])?;
            }
        }
        Ok(())
    }

    /// `ids` are each rule's old id and its new one.
    pub(crate) fn rename_rules<'a>(
        &self,
        project: &str,
        ids: impl Iterator<Item = (&'a String, &'a String)>,
    ) -> Result<()> {
        let by_session = "session IN (SELECT id FROM sessions WHERE project = ?1)";
        let by_project = "project = ?1";
        let tables =
            [("corrections", by_project), ("outcomes", by_project), ("touches", by_session), ("exposures", by_session)];
        for (old, new) in ids {
            for (table, is_own) in tables {
                let sql = format!("UPDATE OR IGNORE {table} SET rule = ?3 WHERE rule = ?2 AND {is_own}");
                self.db.execute(&sql, params![project, old, new])?;
            }
        }
        Ok(())
    }

    /// For a file that is moved, so that a log is not read again, and a rule not put up for review again.
    pub(crate) fn rename_source(&self, from: &Path, to: &Path) -> Result<()> {
        for sql in [
            "UPDATE OR REPLACE cursors SET path = ?2 WHERE path = ?1",
            "UPDATE chunks SET source = ?2 WHERE source = ?1",
            "UPDATE OR REPLACE reviewed SET file = ?2 WHERE file = ?1",
        ] {
            self.db.prepare_cached(sql)?.execute([from.to_string_lossy(), to.to_string_lossy()])?;
        }
        Ok(())
    }
}
