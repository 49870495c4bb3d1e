//! The typed messages that a model is to read, and how far it has got.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;
use twiceshy_core::Millis;

use super::database::History;
use super::events::Session;

/// How far a model is with a message or a lesson.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Waiting,
    /// It is in a job, or was in one that ran out of tries.
    Asked,
    Done,
}

impl Turn {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Asked => "asked",
            Self::Done => "done",
        }
    }
}

/// A typed message, as a model gets it.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub key: String,
    pub at: Millis,
    /// The same for the same text in the same project.
    pub digest: String,
    /// The user interrupted the answer.
    pub is_cut_short: bool,
    /// What the agent had just done.
    pub context: String,
    pub words: String,
    /// What it adds to a job.
    pub bytes: u32,
    pub tokens: u32,
}

pub struct ListedMessage {
    pub agent: String,
    pub conversation: String,
    pub excerpt: Excerpt,
    pub is_read: bool,
}

/// How much of a project's history a model has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Coverage {
    pub conversations: u32,
    /// Those in which nothing is left to read.
    pub conversations_read: u32,
    /// The messages that `learn` has chosen for a model. A conversation that it has not seen yet has none.
    pub messages: u32,
    pub messages_read: u32,
}

/// The messages that a model has yet to read.
#[derive(Clone, Copy, Default)]
pub struct Backlog {
    pub messages: u32,
    pub bytes: u32,
    pub tokens: u32,
}

const SELECT: &str = "SELECT agent, name, key, at, digest, cut_short, context, words, bytes, messages.tokens, state
                      FROM sessions JOIN messages ON session = sessions.id";

impl History {
    pub fn coverage(&self, project: &str) -> Result<Coverage> {
        let sql = "SELECT count(*), coalesce(sum(listed = revision AND sent = done), 0), coalesce(sum(sent), 0),
                          coalesce(sum(done), 0)
                   FROM (SELECT listed, revision, count(state) AS sent, count(*) FILTER (WHERE state = 'done') AS done
                         FROM sessions LEFT JOIN messages ON session = id AND state != 'copy'
                         WHERE project = ? GROUP BY id)";
        Ok(self.db.query_row(sql, [project], |row| {
            Ok(Coverage {
                conversations: row.get(0)?,
                conversations_read: row.get(1)?,
                messages: row.get(2)?,
                messages_read: row.get(3)?,
            })
        })?)
    }

    pub fn backlog(&self, project: &str) -> Result<Backlog> {
        let sql = "SELECT count(*), coalesce(sum(bytes), 0), coalesce(sum(messages.tokens), 0)
                   FROM sessions CROSS JOIN messages ON session = id
                   WHERE project = ? AND state IN ('waiting', 'asked')";
        let read = |row: &Row| Ok(Backlog { messages: row.get(0)?, bytes: row.get(1)?, tokens: row.get(2)? });
        Ok(self.db.prepare_cached(sql)?.query_row([project], read)?)
    }

    /// The id and the root of each project that has conversations, the most recently used first.
    pub fn projects(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut query =
            self.db.prepare("SELECT project, root, max(ended) FROM sessions GROUP BY project ORDER BY 3 DESC")?;
        let read = |row: &Row| Ok((row.get(0)?, row.get::<_, String>(1)?.into()));
        Ok(query.query_map([], read)?.collect::<Result<_, _>>()?)
    }

    /// The conversations that have messages which are not listed yet, newest first.
    pub fn sessions_to_list(&self) -> Result<Vec<Session>> {
        let sql =
            format!("SELECT {} FROM sessions WHERE listed < revision ORDER BY ended DESC, name", Session::COLUMNS);
        Ok(self.db.prepare(&sql)?.query_map([], Session::from_row)?.collect::<Result<_, _>>()?)
    }

    /// The logs and transcripts that the conversation was read from.
    pub fn sources_of(&self, session: i64) -> Result<Vec<PathBuf>> {
        let mut query = self.db.prepare_cached("SELECT DISTINCT source FROM chunks WHERE session = ?")?;
        Ok(query.query_map([session], |row| row.get::<_, String>(0).map(PathBuf::from))?.collect::<Result<_, _>>()?)
    }

    pub fn mark_listed(&self, session: &Session) -> Result<()> {
        self.db
            .prepare_cached("UPDATE sessions SET listed = ? WHERE id = ?")?
            .execute([session.revision, session.id])?;
        Ok(())
    }

    /// Does nothing if the message is listed already. Of a copy, the words are not kept.
    pub fn list_message(&self, session: i64, excerpt: &Excerpt, is_copy: bool) -> Result<()> {
        let Excerpt { key, at, digest, is_cut_short, context, words, bytes, tokens } = excerpt;
        let (state, context, words) = if is_copy { ("copy", "", "") } else { ("waiting", &**context, &**words) };
        self.db
            .prepare_cached("INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![key, session, at, digest, is_cut_short, state, bytes, tokens, context, words])?;
        Ok(())
    }

    /// A few listed messages with the same text, which were sent no further than `within` from this one.
    pub fn messages_like(&self, excerpt: &Excerpt, within: Millis) -> Result<Vec<ListedMessage>> {
        let sql = format!("{SELECT} WHERE digest = ? AND at BETWEEN ? AND ? AND key != ? LIMIT 4");
        let Excerpt { digest, at, key, .. } = excerpt;
        let values = params![digest, at.saturating_sub(within), at.saturating_add(within), key];
        Ok(self.db.prepare_cached(&sql)?.query_map(values, listed)?.collect::<Result<_, _>>()?)
    }

    /// The newest conversation first, and the messages of each in their order.
    pub fn waiting_messages(&self, project: &str, limit: usize) -> Result<Vec<ListedMessage>> {
        let sql = format!(
            "{SELECT} WHERE project = ? AND state = 'waiting' ORDER BY ended DESC, name, messages.rowid LIMIT ?"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        Ok(query.query_map(params![project, limit as i64], listed)?.collect::<Result<_, _>>()?)
    }

    /// `None` once its conversation has been deleted.
    pub fn message(&self, key: &str) -> Result<Option<ListedMessage>> {
        Ok(self.db.prepare_cached(&format!("{SELECT} WHERE key = ?"))?.query_row([key], listed).optional()?)
    }

    pub fn set_reading(&self, key: &str, turn: Turn) -> Result<()> {
        let mut update = self.db.prepare_cached("UPDATE messages SET state = ? WHERE key = ? AND state != 'copy'")?;
        Ok(update.execute([turn.as_str(), key]).map(drop)?)
    }

    /// Lets the messages and lessons of the jobs that ran out of tries wait again.
    pub fn ask_again(&self, project: &str) -> Result<()> {
        for sql in [
            "UPDATE messages SET state = 'waiting'
             WHERE state = 'asked' AND session IN (SELECT id FROM sessions WHERE project = ?)",
            "UPDATE corrections SET drafting = 'waiting' WHERE drafting = 'asked' AND project = ?",
        ] {
            self.db.execute(sql, [project])?;
        }
        Ok(())
    }
}

fn listed(row: &Row) -> rusqlite::Result<ListedMessage> {
    let excerpt = Excerpt {
        key: row.get(2)?,
        at: row.get(3)?,
        digest: row.get(4)?,
        is_cut_short: row.get(5)?,
        context: row.get(6)?,
        words: row.get(7)?,
        bytes: row.get(8)?,
        tokens: row.get(9)?,
    };
    Ok(ListedMessage {
        agent: row.get(0)?,
        conversation: row.get(1)?,
        excerpt,
        is_read: row.get_ref(10)?.as_str()? == "done",
    })
}
