//! The corrections that are known to be lessons, and those of them that the user had to repeat.

use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use twiceshy_core::Millis;
use twiceshy_core::correction::{Correction, State};

use super::corrections::Filter;
use super::database::History;
use super::messages::Turn;

/// A lesson that the user gave in two or more conversations.
#[derive(Clone, Debug, Serialize)]
pub struct Repeat {
    pub correction: i64,
    pub lesson: String,
    pub conversations: u32,
    /// The latest first.
    pub quotes: Vec<Quote>,
    pub rule: Option<String>,
    /// The proposal that waits for the user's decision.
    pub proposal: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Quote {
    pub text: String,
    /// The agent's own id for the conversation.
    pub conversation: String,
    pub at: Millis,
    /// The key of the message.
    #[serde(skip)]
    pub key: String,
}

impl History {
    /// The most repeated first.
    pub fn repeats(&self, project: &str) -> Result<Vec<Repeat>> {
        let mut repeated = self.lessons(project)?;
        repeated.retain(Correction::is_repeat);
        repeated.into_iter().map(|correction| self.repeat(correction)).collect()
    }

    /// The corrections that are known to be lessons, the most repeated first, and then the latest.
    pub fn lessons(&self, project: &str) -> Result<Vec<Correction>> {
        let mut lessons =
            self.corrections(&Filter { project: Some(project), only_lessons: true, ..Filter::default() })?;
        lessons.sort_by_key(|lesson| std::cmp::Reverse(lesson.conversations));
        Ok(lessons)
    }

    fn repeat(&self, correction: Correction) -> Result<Repeat> {
        let Correction { id, lesson, quote, conversations, rule, .. } = correction;
        let (lesson, quotes, proposal) = (lesson.unwrap_or(quote), self.quotes(id)?, self.proposal_for(id)?);
        Ok(Repeat { correction: id, lesson, conversations, quotes, rule, proposal })
    }

    /// The latest first, without the messages that were only sent again.
    pub fn quotes(&self, correction: i64) -> Result<Vec<Quote>> {
        let mut query = self.db.prepare_cached(
            "SELECT quote, s.session, s.at, key FROM sightings s LEFT JOIN messages USING (key)
             WHERE correction = ? AND quote != '' AND state IS NOT 'copy' ORDER BY s.at DESC, key",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok(Quote { text: row.get(0)?, conversation: row.get(1)?, at: row.get(2)?, key: row.get(3)? })
        };
        Ok(query.query_map([correction], read)?.collect::<Result<_, _>>()?)
    }

    /// The lesson that a model has given this name.
    pub fn lesson_named(&self, project: &str, name: &str) -> Result<Option<Correction>> {
        let mut query = self.db.prepare_cached("SELECT id FROM corrections WHERE project = ? AND name = ?")?;
        let id = query.query_row([project, name], |row| row.get(0)).optional()?;
        id.map(|id| self.correction(id)).transpose()
    }

    /// Takes a message away from the corrections under which it was filed for its words alone, now that a model has
    /// filed it under `lesson`. One that has a proposal joins the lesson whole.
    pub fn take_over_sighting(&self, lesson: i64, key: &str) -> Result<()> {
        let mut query = self.db.prepare_cached(
            "SELECT id, id IN (SELECT correction FROM proposals WHERE correction IS NOT NULL)
             FROM corrections JOIN sightings ON correction = id
             WHERE key = ? AND name IS NULL AND rule IS NULL AND state IN ('pending', 'recurring')",
        )?;
        let others: Vec<(i64, bool)> =
            query.query_map([key], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
        for (other, has_proposal) in others {
            self.db.execute("DELETE FROM sightings WHERE correction = ? AND key = ?", params![other, key])?;
            if has_proposal || self.sightings(other)?.is_empty() {
                self.merge_corrections(other, lesson)?;
            }
        }
        Ok(())
    }

    /// Files a lesson under its twin, which takes over its rule. Two that have different rules stay apart.
    pub fn merge_lessons(&self, twin: &Correction, into: i64) -> Result<()> {
        let kept = self.correction(into)?;
        if twin.id == into || twin.rule.is_some() && kept.rule.is_some() && twin.rule != kept.rule {
            return Ok(());
        }
        if kept.rule.is_some() || self.proposal_for(into)?.is_some() {
            self.withdraw_all_proposals(twin.id)?;
        }
        self.merge_corrections(twin.id, into)?;
        let Some(rule) = &twin.rule else { return Ok(()) };
        self.withdraw_all_proposals(into)?;
        self.tie_to_rule(into, rule)
    }

    /// Records that `rule` holds the correction. A rule has one correction, so an earlier one of it joins this one.
    pub fn tie_to_rule(&self, id: i64, rule: &str) -> Result<()> {
        self.atomically(|| {
            let project = self.correction(id)?.project;
            for other in self.corrections(&Filter { project: Some(&project), rule: Some(rule), ..Filter::default() })? {
                if other.id != id {
                    self.merge_corrections(other.id, id)?;
                }
            }
            let tied = Correction { rule: Some(rule.to_owned()), state: State::Corrected, ..self.correction(id)? };
            self.save_correction(&tied).map(drop)
        })
    }

    /// The repeats that a model has found, which have no rule and whose rule the user has not rejected. The most
    /// repeated first.
    pub fn lessons_to_draft(&self, project: &str, turn: Turn) -> Result<Vec<Correction>> {
        let mut query = self.db.prepare_cached(
            "SELECT id FROM corrections c WHERE project = ? AND name IS NOT NULL AND drafting = ? AND rule IS NULL
               AND (SELECT count(*) FROM sightings WHERE correction = c.id) > 1
               AND id NOT IN (SELECT correction FROM proposals WHERE correction IS NOT NULL AND ruling = 'rejected'
                                AND key NOT LIKE 'withdrawn %')",
        )?;
        let ids: Vec<i64> = query.query_map([project, turn.as_str()], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let mut lessons: Vec<Correction> = ids.into_iter().map(|id| self.correction(id)).collect::<Result<_>>()?;
        lessons.retain(|lesson| lesson.is_repeat() && lesson.state != State::Abandoned);
        lessons.sort_by(|a, b| b.conversations.cmp(&a.conversations).then_with(|| a.name.cmp(&b.name)));
        Ok(lessons)
    }

    pub fn set_drafting(&self, lesson: i64, turn: Turn) -> Result<()> {
        self.db.execute("UPDATE corrections SET drafting = ? WHERE id = ?", params![turn.as_str(), lesson])?;
        Ok(())
    }

    /// Notes that the conversation `session` began as a copy of `origin`.
    pub fn mark_fork(&self, session: &str, origin: &str) -> Result<()> {
        let mut query = self.db.prepare_cached("SELECT coalesce((SELECT origin FROM forks WHERE session = ?1), ?1)")?;
        let mut first_of = |name: &str| query.query_row([name], |row| row.get::<_, String>(0));
        let (session, origin) = (first_of(session)?, first_of(origin)?);
        if session != origin {
            self.db.execute("UPDATE forks SET origin = ?2 WHERE origin = ?1", [&session, &origin])?;
            self.db.execute("INSERT INTO forks VALUES (?, ?)", [&session, &origin])?;
        }
        Ok(())
    }

    pub fn is_fork(&self, session: &str) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM forks WHERE session = ?")?.exists([session])?)
    }

    /// The conversation that first had the prompt with this id.
    pub fn owner_of_turn(&self, line: &str) -> Result<Option<String>> {
        let mut query = self.db.prepare_cached(
            "SELECT name FROM turns JOIN chunks USING (source) JOIN sessions ON sessions.id = session WHERE line = ?",
        )?;
        Ok(query.query_row([line], |row| row.get(0)).optional()?)
    }
}
