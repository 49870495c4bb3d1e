//! Tasks that ended well, and the skills that were made of them.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::correction::SkillState;

use super::database::{History, keyword};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Procedure {
    /// The steps without their variable parts, one a line.
    pub shape: String,
    pub request: String,
    pub steps: Vec<Step>,
    pub pitfalls: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Run(String),
    Edit(String),
}

impl Step {
    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Run(command) => Some(command),
            Self::Edit(_) => None,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Skill {
    pub name: String,
    pub project: String,
    pub state: SkillState,
    #[serde(skip)]
    pub shape: String,
    #[serde(skip)]
    pub body: String,
    /// Where it is installed.
    pub files: Vec<PathBuf>,
    pub uses: u32,
    /// When it was installed or last used.
    #[serde(skip)]
    pub active_at: Millis,
    /// The user chose its name.
    #[serde(skip)]
    pub is_named: bool,
    /// A model wrote its text. Otherwise it only lists the recorded steps.
    #[serde(skip)]
    pub is_written: bool,
    /// The installed skill to which accepting this draft adds its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merges_into: Option<String>,
}

/// One time that a procedure was carried out.
pub struct Occurrence {
    pub procedure: Procedure,
    pub session: i64,
    /// When its conversation ended.
    pub at: Millis,
}

impl History {
    pub fn save_procedures(
        &self,
        session: i64,
        procedures: &[Procedure],
        skills_used: &[(String, Millis)],
    ) -> Result<()> {
        self.db.prepare_cached("DELETE FROM procedures WHERE session = ?")?.execute([session])?;
        let mut add = self.db.prepare_cached("INSERT INTO procedures VALUES (?, ?, ?)")?;
        for procedure in procedures {
            add.execute(params![
                session,
                twiceshy_core::text::digest(&procedure.shape),
                serde_json::to_string(procedure)?
            ])?;
        }
        let mut used = self.db.prepare_cached("INSERT OR IGNORE INTO skill_uses VALUES (?, ?)")?;
        for (name, at) in skills_used {
            used.execute(params![name, at])?;
        }
        Ok(())
    }

    /// Up to `limit` procedures that were done at least `times`, the most recent first. Each has its last five runs.
    pub fn procedures(&self, project: &str, times: u32, limit: u32) -> Result<Vec<Vec<Procedure>>> {
        const OF_PROJECT: &str = "FROM procedures p JOIN sessions ON id = session WHERE project = ?1";
        let mut shapes = self.db.prepare_cached(&format!(
            "SELECT shape {OF_PROJECT} GROUP BY shape HAVING count(*) >= ?2
             ORDER BY max(ended) DESC, max(p.rowid) DESC LIMIT ?3"
        ))?;
        let mut latest = self.db.prepare_cached(&format!(
            "SELECT body {OF_PROJECT} AND shape = ?2 ORDER BY ended DESC, p.rowid DESC LIMIT 5"
        ))?;
        let read = |row: &Row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?).unwrap_or_default());
        let mut procedures = Vec::new();
        for shape in shapes.query_map(params![project, times, limit], |row| row.get::<_, String>(0))? {
            procedures.push(latest.query_map([project, &shape?], read)?.collect::<Result<_, _>>()?);
        }
        Ok(procedures)
    }

    /// Newest first.
    pub fn latest_procedures(&self, project: &str, limit: u32) -> Result<Vec<Occurrence>> {
        let mut query = self.db.prepare_cached(
            "SELECT body, session, ended FROM procedures p JOIN sessions ON id = session WHERE project = ?
             ORDER BY ended DESC, p.rowid DESC LIMIT ?",
        )?;
        let read = |row: &Row| {
            let procedure = serde_json::from_str(row.get_ref(0)?.as_str()?).unwrap_or_default();
            Ok(Occurrence { procedure, session: row.get(1)?, at: row.get(2)? })
        };
        Ok(query.query_map(params![project, limit], read)?.collect::<Result<_, _>>()?)
    }

    pub fn skills(&self) -> Result<Vec<Skill>> {
        let mut query = self.db.prepare_cached(
            "SELECT name, project, state, shape, body, files, count(at), max(active_at, coalesce(max(at), 0)),
                is_named, is_written, merges_into
             FROM skills LEFT JOIN skill_uses USING (name) GROUP BY name ORDER BY name",
        )?;
        let read = |row: &Row| {
            let files = serde_json::from_str(row.get_ref(5)?.as_str()?).unwrap_or_default();
            Ok(Skill {
                name: row.get(0)?,
                project: row.get(1)?,
                state: keyword(row, 2)?,
                shape: row.get(3)?,
                body: row.get(4)?,
                files,
                uses: row.get(6)?,
                active_at: row.get(7)?,
                is_named: row.get(8)?,
                is_written: row.get(9)?,
                merges_into: row.get(10)?,
            })
        };
        Ok(query.query_map([], read)?.collect::<Result<_, _>>()?)
    }

    pub fn save_skill(&self, skill: &Skill) -> Result<()> {
        let values = params![
            skill.name,
            skill.project,
            skill.state.as_str(),
            skill.shape,
            skill.body,
            serde_json::to_string(&skill.files)?,
            skill.active_at,
            skill.is_named,
            skill.is_written,
            skill.merges_into
        ];
        Ok(self.db.execute("INSERT OR REPLACE INTO skills VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)?)
    }

    /// For a draft that another takes the place of. A skill that was ever installed is archived, and never deleted.
    pub fn delete_draft(&self, name: &str) -> Result<()> {
        Ok(self.db.execute("DELETE FROM skills WHERE name = ? AND state = 'proposed'", [name]).map(drop)?)
    }
}
