//! What the learner concluded from each conversation. Studying one again replaces its rows.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::params;
use twiceshy_core::Millis;
use twiceshy_core::score::Tally;
use twiceshy_core::standing::Outcome;

use super::database::{History, keyword};
use super::events::Session;

/// A rule's id, the time at which it fired, and what came of that.
pub type Judged = (String, Millis, Outcome);

/// One time that a rule stopped something, or should have.
#[derive(Clone)]
pub struct Incident {
    pub project: String,
    pub rule: String,
    pub at: Millis,
    pub outcome: Outcome,
    pub session: Option<i64>,
}

impl History {
    pub fn save_results(&self, session: &Session, tally: &Tally, outcomes: &[Judged]) -> Result<()> {
        self.db.prepare_cached("DELETE FROM outcomes WHERE session = ?")?.execute([session.id])?;
        outcomes.iter().try_for_each(|outcome| self.add_outcome(Some(session.id), &session.project, outcome))?;
        let mut save = self.db.prepare_cached("UPDATE sessions SET studied = ?, exposed = '' WHERE id = ?")?;
        save.execute([session.revision, session.id])?;
        self.save_tally(session.id, tally)
    }

    /// An outcome without a session is one that the user gave. Studying a conversation again does not replace it.
    pub fn add_outcome(&self, session: Option<i64>, project: &str, (rule, at, outcome): &Judged) -> Result<()> {
        let mut add = self.db.prepare_cached("INSERT OR IGNORE INTO outcomes VALUES (?, ?, ?, ?, ?)")?;
        Ok(add.execute(params![project, rule, at, outcome.as_str(), session]).map(drop)?)
    }

    /// The stored outcomes, and a miss for each time after the first that the user said a rule's lesson.
    pub fn incidents(&self, project: Option<&str>) -> Result<Vec<Incident>> {
        let mut query = self.db.prepare_cached(
            "SELECT project, rule, at, outcome, session FROM outcomes o WHERE (?1 IS NULL OR project = ?1)
               -- Marking a stop wrong also lets the call through, and that is one act.
               AND NOT (outcome = 'allowed' AND EXISTS (SELECT 1 FROM outcomes w WHERE (w.project, w.rule, w.outcome)
                   = (o.project, o.rule, 'wrong') AND w.at BETWEEN o.at - 100 AND o.at + 1000))
             UNION ALL
             SELECT project, rule, at, 'missed',
               (SELECT id FROM sessions WHERE (agent, name, project) = (g.agent, g.session, c.project))
             FROM corrections c JOIN sightings g ON correction = c.id
             WHERE rule IS NOT NULL AND (?1 IS NULL OR project = ?1)
               AND (at > (SELECT min(at) FROM sightings WHERE correction = c.id)
                    OR (g.key, rule) IN (SELECT key, rule FROM advice_repeats))",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok(Incident {
                project: row.get(0)?,
                rule: row.get(1)?,
                at: row.get(2)?,
                outcome: keyword(row, 3)?,
                session: row.get(4)?,
            })
        };
        Ok(query.query_map([project], read)?.collect::<Result<_, _>>()?)
    }

    /// The time and the outcome of each incident, by rule.
    pub fn outcomes(&self, project: Option<&str>) -> Result<HashMap<String, Vec<(Millis, Outcome)>>> {
        let mut all = HashMap::<String, Vec<_>>::new();
        for incident in self.incidents(project)? {
            all.entry(incident.rule).or_default().push((incident.at, incident.outcome));
        }
        Ok(all)
    }

    /// The latest conversations that have been studied, newest first.
    pub fn tallies(&self, project: Option<&str>, limit: usize) -> Result<Vec<(Session, Tally)>> {
        let sql = format!(
            "SELECT {}, tally FROM sessions WHERE tally IS NOT NULL AND (?1 IS NULL OR project = ?1)
             ORDER BY ended DESC, id DESC LIMIT ?2",
            Session::COLUMNS
        );
        let read = |row: &rusqlite::Row| {
            Ok((Session::from_row(row)?, serde_json::from_str(row.get_ref("tally")?.as_str()?).unwrap_or_default()))
        };
        Ok(self.db.prepare_cached(&sql)?.query_map(params![project, limit as i64], read)?.collect::<Result<_, _>>()?)
    }

    pub fn tokens_added(&self, project: Option<&str>) -> Result<i64> {
        Ok(self.db.query_row(
            "SELECT coalesce(sum(tokens), 0) FROM sessions WHERE ?1 IS NULL OR project = ?1",
            [project],
            |row| row.get(0),
        )?)
    }

    /// Whether the conversation has been replayed against the rules with this digest.
    pub fn is_exposed(&self, session: i64, rules: &str) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM sessions WHERE id = ? AND exposed = ?")?
            .exists(params![session, rules])?)
    }

    /// Stores a conversation's replay: for each rule that it could have broken, whether the mistake got through.
    pub fn save_exposures(&self, session: i64, rules: &str, exposures: &HashMap<String, bool>) -> Result<()> {
        self.atomically(|| {
            self.db.prepare_cached("DELETE FROM exposures WHERE session = ?")?.execute([session])?;
            let mut add = self.db.prepare_cached("INSERT INTO exposures VALUES (?, ?, ?)")?;
            for (rule, got_through) in exposures {
                add.execute(params![session, rule, got_through])?;
            }
            Ok(self.db.execute("UPDATE sessions SET exposed = ? WHERE id = ?", params![rules, session]).map(drop)?)
        })
    }

    /// For each rule: when each of those conversations started, and whether the mistake got through.
    pub fn exposures(&self, project: &str, rules: &str) -> Result<HashMap<String, Vec<(Millis, bool)>>> {
        let mut query = self.db.prepare_cached(
            "SELECT rule, started, reached FROM sessions JOIN exposures ON session = id
             WHERE project = ? AND exposed = ?",
        )?;
        let mut all = HashMap::<String, Vec<_>>::new();
        let mut rows = query.query([project, rules])?;
        while let Some(row) = rows.next()? {
            all.entry(row.get(0)?).or_default().push((row.get(1)?, row.get(2)?));
        }
        Ok(all)
    }
}
