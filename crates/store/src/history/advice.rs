//! What came of advice: the touches in which it was heard, and the times that the user said it all the same.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rusqlite::{Row, params};
use twiceshy_core::Millis;
use twiceshy_core::score::AdviceOutcome;

use super::database::{History, keyword};

/// Each message that is filed under a rule, and whether the agent had that rule in mind when it was typed.
const SAID: &str = "SELECT c.project, c.rule, g.at, g.key, s.id AS session,
        (g.key, c.rule) IN (SELECT key, rule FROM advice_repeats) AS is_noted,
        EXISTS (SELECT 1 FROM touches t WHERE t.rule = c.rule AND t.session = s.id AND t.at < g.at
                AND g.at < in_mind_until AND response IN ('advised', 'paused', 'reviewed', 'flagged')) AS was_heard
    FROM corrections c JOIN sightings g ON correction = c.id
        LEFT JOIN sessions s ON (s.agent, s.name, s.project) = (g.agent, g.session, c.project)
    WHERE c.rule IS NOT NULL AND c.state != 'false'
        AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.key = g.key AND m.state = 'copy')";

/// How often each outcome came about for one piece of advice.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct AdviceRecord(BTreeMap<AdviceOutcome, u32>);

impl Default for AdviceRecord {
    fn default() -> Self {
        Self(AdviceOutcome::ALL.iter().map(|&outcome| (outcome, 0)).collect())
    }
}

impl AdviceRecord {
    pub fn times(&self, outcome: AdviceOutcome) -> u32 {
        self.0[&outcome]
    }

    pub fn repeats(&self) -> u32 {
        self.times(AdviceOutcome::RepeatedHeard) + self.times(AdviceOutcome::RepeatedUnheard)
    }

    pub fn has_come_up(&self) -> bool {
        self.times(AdviceOutcome::Heard) + self.times(AdviceOutcome::Flagged) > 0
    }
}

/// One time that the user said a rule's lesson.
pub struct Recurrence {
    pub project: String,
    pub at: Millis,
    /// The message's key.
    pub key: String,
    pub session: Option<i64>,
    /// It is known to have come when the advice was in force, and has been acted on.
    pub is_noted: bool,
    pub was_heard: bool,
}

fn outcomes() -> String {
    format!(
        "SELECT project, rule, at, session, iif(response = 'flagged', 'flagged', 'heard') AS outcome
         FROM touches JOIN sessions ON session = id WHERE response IN ('advised', 'paused', 'reviewed', 'flagged')
         UNION ALL
         SELECT project, rule, mended_at, session, 'mended'
         FROM touches JOIN sessions ON session = id WHERE mended_at IS NOT NULL
         UNION ALL
         SELECT project, rule, at, session, iif(was_heard, 'repeated_heard', 'repeated_unheard')
         FROM ({SAID}) WHERE is_noted"
    )
}

impl History {
    /// By the rule's id, in one project or in all.
    pub fn advice_records(&self, project: Option<&str>) -> Result<HashMap<String, AdviceRecord>> {
        let sql = format!(
            "SELECT rule, outcome, count(*) FROM ({}) WHERE ?1 IS NULL OR project = ?1 GROUP BY rule, outcome",
            outcomes()
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let (mut rows, mut all) = (query.query([project])?, HashMap::<String, AdviceRecord>::new());
        while let Some(row) = rows.next()? {
            all.entry(row.get(0)?).or_default().0.insert(keyword(row, 1)?, row.get(2)?);
        }
        Ok(all)
    }

    /// The outcomes in one conversation, each with its time and its rule.
    pub fn advice_in(&self, session: i64) -> Result<Vec<(Millis, String, AdviceOutcome)>> {
        let sql = format!("SELECT at, rule, outcome FROM ({}) WHERE session = ? ORDER BY at", outcomes());
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?, keyword(row, 2)?));
        Ok(self.db.prepare_cached(&sql)?.query_map([session], read)?.collect::<Result<_, _>>()?)
    }

    /// By the rule's id, for every project, and oldest first.
    pub fn recurrences(&self) -> Result<HashMap<String, Vec<Recurrence>>> {
        let mut query = self.db.prepare_cached(&format!("{SAID} ORDER BY g.at"))?;
        let (mut rows, mut all) = (query.query([])?, HashMap::<String, Vec<_>>::new());
        while let Some(row) = rows.next()? {
            all.entry(row.get(1)?).or_default().push(Recurrence {
                project: row.get(0)?,
                at: row.get(2)?,
                key: row.get(3)?,
                session: row.get(4)?,
                is_noted: row.get(5)?,
                was_heard: row.get(6)?,
            });
        }
        Ok(all)
    }

    pub fn note_repeat(&self, key: &str, rule: &str) -> Result<()> {
        Ok(self.db.execute("INSERT OR IGNORE INTO advice_repeats VALUES (?, ?)", params![key, rule]).map(drop)?)
    }
}
