//! Corrections, the times that each was said, and the links between them.

use anyhow::{Result, ensure};
use rusqlite::{Row, params};
use serde::Serialize;
use twiceshy_core::correction::{Correction, LinkKind, Sighting, State};
use twiceshy_core::event::Call;
use twiceshy_core::{Error, Millis};

use super::database::{History, keyword};
use crate::log::stored_call;
use crate::redact;

#[derive(Default)]
pub struct Filter<'a> {
    pub id: Option<i64>,
    pub project: Option<&'a str>,
    pub rule: Option<&'a str>,
    pub category: Option<&'a str>,
    pub state: Option<State>,
    pub agent: Option<&'a str>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub min_recurrence: u32,
    /// Leaves out what only cue words suggest to be a lesson, and what was marked as none.
    pub only_lessons: bool,
}

#[derive(Serialize)]
pub struct Link {
    pub from: i64,
    pub to: i64,
    pub kind: LinkKind,
}

impl History {
    /// The most recently said first.
    pub fn corrections(&self, filter: &Filter) -> Result<Vec<Correction>> {
        let mut query = self.db.prepare_cached(
            "SELECT c.id, project, c.quote, category, c.state, rule, count(*), min(s.at), max(s.at), lesson, name,
                    count(DISTINCT coalesce(origin, s.session)) FILTER (WHERE m.state IS NOT 'copy')
             FROM corrections c JOIN sightings s ON correction = c.id
               LEFT JOIN forks f ON f.session = s.session LEFT JOIN messages m ON m.key = s.key
             WHERE c.id BETWEEN coalesce(?1, 0) AND coalesce(?1, 1e18) AND (?2 IS NULL OR project = ?2)
               AND (?3 IS NULL OR rule = ?3) AND (?4 IS NULL OR category = ?4 COLLATE NOCASE)
               AND (?5 IS NULL OR c.state = ?5)
               AND (NOT ?10 OR coalesce(lesson, rule) IS NOT NULL AND c.state != 'false')
             GROUP BY c.id
             HAVING max((?6 IS NULL OR agent = ?6) AND (?7 IS NULL OR s.at >= ?7) AND (?8 IS NULL OR s.at < ?8))
               AND count(*) >= ?9
             ORDER BY max(s.at) DESC, c.id DESC",
        )?;
        let Filter { id, project, rule, category, state, agent, since, until, min_recurrence, only_lessons } = filter;
        let read = |row: &Row| {
            Ok(Correction {
                id: row.get(0)?,
                project: row.get(1)?,
                quote: row.get(2)?,
                category: row.get(3)?,
                state: keyword(row, 4)?,
                rule: row.get(5)?,
                recurrence: row.get(6)?,
                first_at: row.get(7)?,
                last_at: row.get(8)?,
                lesson: row.get(9)?,
                name: row.get(10)?,
                conversations: row.get::<_, u32>(11)?.max(1),
            })
        };
        let values = params![
            id,
            project,
            rule,
            category,
            state.map(State::as_str),
            agent,
            since,
            until,
            min_recurrence,
            only_lessons
        ];
        Ok(query.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    pub fn correction(&self, id: i64) -> Result<Correction> {
        let found = self.corrections(&Filter { id: Some(id), ..Filter::default() })?.pop();
        let missing = || Error::not_found(format!("there is no correction {id}"));
        Ok(found.ok_or_else(|| missing().hint("`twiceshy correction list` shows them all."))?)
    }

    /// Inserts when the id is 0. Returns the id.
    pub fn save_correction(&self, correction: &Correction) -> Result<i64> {
        let mut save = self.db.prepare_cached(
            "INSERT INTO corrections (id, project, quote, category, state, rule, lesson, name)
             VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8)
             ON CONFLICT DO UPDATE SET category = ?4, state = ?5, rule = ?6, lesson = ?7, name = ?8 RETURNING id",
        )?;
        let Correction { id, project, quote, category, state, rule, lesson, name, .. } = correction;
        let lesson = lesson.as_deref().map(redact);
        let values = params![id, project, redact(quote), redact(category), state.as_str(), rule, lesson, name];
        Ok(save.query_row(values, |row| row.get(0))?)
    }

    /// Gives a correction another state. Graduating deletes the words and calls of each time that it was said.
    pub fn move_correction(&self, id: i64, to: State) -> Result<Correction> {
        let correction = self.correction(id)?;
        let from = correction.state;
        if to != from && !from.next().contains(&to) {
            let legal: Vec<&str> = from.next().iter().map(|state| state.as_str()).collect();
            let legal = if legal.is_empty() { "nothing else".into() } else { legal.join(", ") };
            return Err(
                Error::invalid(format!("a {from} correction cannot become {to}; it can become: {legal}")).into()
            );
        }
        let moved = Correction { state: to, ..correction };
        self.save_correction(&moved)?;
        if to == State::Graduated {
            self.db.execute(
                "UPDATE sightings SET quote = '', mistake = NULL, accepted = NULL WHERE correction = ?",
                [id],
            )?;
        }
        Ok(moved)
    }

    /// The corrections that the message with this key is already filed under.
    pub fn sighted(&self, key: &str) -> Result<Vec<i64>> {
        let mut query = self.db.prepare_cached("SELECT correction FROM sightings WHERE key = ?")?;
        Ok(query.query_map([key], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The key of the latest message in which the correction was said.
    pub fn key_of(&self, correction: i64) -> Result<String> {
        Ok(self.db.query_row(
            "SELECT key FROM sightings WHERE correction = ? ORDER BY at DESC",
            [correction],
            |row| row.get(0),
        )?)
    }

    /// Files a message under a correction. If it is filed there already, only what followed the message is updated.
    pub fn save_sighting(&self, correction: i64, key: &str, sighting: &Sighting) -> Result<()> {
        let json = |call: &Option<Call>| call.as_ref().and_then(|call| serde_json::to_string(&stored_call(call)).ok());
        let mut save = self.db.prepare_cached(
            "INSERT INTO sightings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT DO UPDATE SET accepted = coalesce(?8, accepted), kept = ?9, praised = ?10 WHERE quote != ''",
        )?;
        let Sighting { agent, session, at, quote, mistake, accepted, kept, praised } = sighting;
        save.execute(params![
            correction,
            key,
            agent,
            session,
            at,
            redact(quote),
            json(mistake),
            json(accepted),
            kept,
            praised
        ])?;
        Ok(())
    }

    /// Files all that is known of `duplicate` under `into`.
    pub fn merge_corrections(&self, duplicate: i64, into: i64) -> Result<()> {
        for (table, column) in
            [("sightings", "correction"), ("links", "source"), ("links", "target"), ("proposals", "correction")]
        {
            self.db
                .execute(&format!("UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?"), [into, duplicate])?;
        }
        self.db.execute("DELETE FROM corrections WHERE id = ?", [duplicate])?;
        Ok(())
    }

    /// Oldest first.
    pub fn sightings(&self, correction: i64) -> Result<Vec<Sighting>> {
        self.sightings_where("correction", &correction)
    }

    fn sightings_where(&self, column: &str, value: &dyn rusqlite::ToSql) -> Result<Vec<Sighting>> {
        let mut query = self.db.prepare_cached(&format!(
            "SELECT agent, session, at, quote, mistake, accepted, kept, praised
             FROM sightings WHERE {column} = ? ORDER BY at"
        ))?;
        let read = |row: &Row| {
            let call = |column| row.get::<_, Option<String>>(column).map(|json| serde_json::from_str(&json?).ok());
            Ok(Sighting {
                agent: row.get(0)?,
                session: row.get(1)?,
                at: row.get(2)?,
                quote: row.get(3)?,
                mistake: call(4)?,
                accepted: call(5)?,
                kept: row.get(6)?,
                praised: row.get(7)?,
            })
        };
        Ok(query.query_map([value], read)?.collect::<Result<_, _>>()?)
    }

    /// The message that is filed under this key.
    pub fn sighting(&self, key: &str) -> Result<Option<Sighting>> {
        Ok(self.sightings_where("key", &key)?.pop())
    }

    /// Whether that message is filed under a correction that is still to get a rule.
    pub fn lacks_rule(&self, key: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sightings JOIN corrections ON correction = id
                   WHERE key = ? AND rule IS NULL AND state IN ('pending', 'recurring')";
        Ok(self.db.prepare_cached(sql)?.exists([key])?)
    }

    /// A project's newest corrections from live conversations that have no rule, and that no model was asked about.
    pub fn unqueued(&self, project: &str, limit: usize) -> Result<Vec<i64>> {
        let mut query = self.db.prepare_cached(
            "SELECT id FROM corrections JOIN sightings ON correction = id
             WHERE project = ? AND rule IS NULL AND NOT extracted AND NOT is_from_history AND name IS NULL
               AND state IN ('pending', 'recurring')
             GROUP BY id ORDER BY max(at) DESC LIMIT ?",
        )?;
        Ok(query.query_map(params![project, limit as i64], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn mark_queued(&self, id: i64) -> Result<()> {
        Ok(self.db.execute("UPDATE corrections SET extracted = 1 WHERE id = ?", [id]).map(drop)?)
    }

    /// Whether the correction was only found in old transcripts, which a model reads in batches instead.
    pub fn set_from_history(&self, id: i64, is_from_history: bool) -> Result<()> {
        let mut update = self.db.prepare_cached("UPDATE corrections SET is_from_history = ? WHERE id = ?")?;
        Ok(update.execute(params![is_from_history, id]).map(drop)?)
    }

    pub fn link(&self, link: &Link) -> Result<()> {
        ensure!(link.from != link.to, Error::invalid("a correction cannot be linked to itself"));
        self.correction(link.from)?;
        self.correction(link.to)?;
        self.db
            .execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", params![link.from, link.to, link.kind.as_str()])?;
        Ok(())
    }

    /// All links when no correction is given.
    pub fn links(&self, correction: Option<i64>) -> Result<Vec<Link>> {
        let mut query =
            self.db.prepare("SELECT source, target, kind FROM links WHERE ?1 IS NULL OR ?1 IN (source, target)")?;
        Ok(query
            .query_map([correction], |row| Ok(Link { from: row.get(0)?, to: row.get(1)?, kind: keyword(row, 2)? }))?
            .collect::<Result<_, _>>()?)
    }
}
