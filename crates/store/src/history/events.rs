//! Conversations and their events. The hook's log and the agent's transcript may both tell of one, and it counts once.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use twiceshy_core::Millis;
use twiceshy_core::event::Author;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::text::digest;
use xxhash_rust::xxh3::xxh3_64;

use super::database::History;
use crate::{Project, clock, files, log};

/// The same words from two sources within this time are one event.
/// It is long because a message that is typed during a turn reaches the transcript late.
const SAME_WORDS_WITHIN: Millis = 30 * 60 * 1000;

pub struct SessionName<'a> {
    pub agent: &'a str,
    pub name: &'a str,
    pub project: &'a Project,
}

#[derive(Clone, Debug, Default)]
pub struct Session {
    pub id: i64,
    pub agent: String,
    pub name: String,
    pub project: String,
    pub root: PathBuf,
    pub transcript: Option<PathBuf>,
    pub started: Millis,
    pub ended: Millis,
    pub revision: i64,
}

impl Session {
    pub(super) const COLUMNS: &str = "id, agent, name, project, root, transcript, started, ended, revision";

    /// Each message that a person typed, with its place in `records` and the key under which it is filed.
    pub fn typed_in<'r>(&self, records: &'r [Record]) -> impl Iterator<Item = (usize, &'r str, String)> {
        let mut times_typed = HashMap::<&str, u32>::new();
        records.iter().enumerate().filter_map(move |(index, record)| {
            let text = match &record.entry {
                Entry::Prompt(prompt) if prompt.author == Author::Person => prompt.text.trim(),
                _ => return None,
            };
            let times = times_typed.entry(text).or_default();
            let key = digest(&format!("{} {} {times} {text}", self.project, self.name));
            *times += 1;
            Some((index, text, key))
        })
    }

    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            agent: row.get(1)?,
            name: row.get(2)?,
            project: row.get(3)?,
            root: row.get::<_, String>(4)?.into(),
            transcript: row.get::<_, Option<String>>(5)?.map(PathBuf::from),
            started: row.get(6)?,
            ended: row.get(7)?,
            revision: row.get(8)?,
        })
    }
}

/// Records as a chunk's body. They must have been through `log::for_storage`.
pub fn encode(records: &[Record]) -> Vec<u8> {
    let mut body = Vec::new();
    for record in records {
        serde_json::to_writer(&mut body, record).expect("records are plain data");
        body.push(b'\n');
    }
    body
}

/// How far a log or a transcript has been read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    pub offset: u64,
    /// The file's size and time when it was read.
    pub stamp: String,
    /// Whatever the reader needs in order to go on from there.
    pub state: String,
}

impl Cursor {
    pub fn stamp_of(metadata: &fs::Metadata) -> String {
        format!("{:x?}", files::stamp(metadata))
    }
}

impl History {
    /// `body` is `records`, encoded. The session's `revision` is 1 if these are all the records that it has.
    pub fn add_chunk(&self, session: &SessionName, source: &Path, records: &[Record], body: &[u8]) -> Result<Session> {
        let times = records.iter().map(|record| record.at).filter(|&at| at > 0);
        let transcript = records.iter().rev().find_map(|record| match &record.entry {
            Entry::Start { transcript } | Entry::End { transcript } | Entry::Stop { transcript, .. } => {
                transcript.as_deref().map(Path::to_string_lossy)
            }
            _ => None,
        });
        let sql = format!(
            "INSERT INTO sessions (agent, name, project, root, transcript, started, ended, revision)
             VALUES (?, ?, ?, ?, ?, ?, ?, 1)
             ON CONFLICT DO UPDATE SET started = min(started, excluded.started), ended = max(ended, excluded.ended),
                transcript = coalesce(excluded.transcript, transcript), revision = revision + 1
             RETURNING {}",
            Session::COLUMNS
        );
        let (started, ended) = (times.clone().min().unwrap_or_else(clock::now), times.max().unwrap_or_else(clock::now));
        let values = params![
            session.agent,
            session.name,
            session.project.id,
            session.project.root.to_string_lossy(),
            transcript,
            started,
            ended
        ];
        let session = self.db.prepare_cached(&sql)?.query_row(values, Session::from_row)?;
        self.db.prepare_cached("INSERT INTO chunks (session, source, body) VALUES (?, ?, ?)")?.execute(params![
            session.id,
            source.to_string_lossy(),
            body
        ])?;
        Ok(session)
    }

    /// Deletes the records that came from this file, so that it can be read again after it was rewritten.
    pub fn forget_source(&self, source: &Path) -> Result<()> {
        self.db.prepare_cached("DELETE FROM chunks WHERE source = ?")?.execute([source.to_string_lossy()])?;
        Ok(())
    }

    pub(crate) fn forget_cursor(&self, path: &Path) -> Result<()> {
        Ok(self.db.execute("DELETE FROM cursors WHERE path = ?", [path.to_string_lossy()]).map(drop)?)
    }

    /// Deletes the conversations that ended before `at`, and returns their number.
    /// A transcript's cursor stays, so that it is not read again.
    pub(crate) fn forget_before(&self, at: Millis) -> Result<usize> {
        self.atomically(|| {
            let gone = self.forget_sessions(at)?;
            self.db.execute("DELETE FROM turns WHERE source NOT IN (SELECT source FROM chunks)", [])?;
            // A cursor's state is a fingerprint, and JSON with the calls that never got a result.
            self.db.execute_batch(
                r#"UPDATE cursors SET state = substr(state, 1, instr(state, ' '))
                    || json_remove(substr(state, instr(state, ' ')), '$.waiting')
                   WHERE instr(state, '"waiting":{"') AND path NOT IN (SELECT source FROM chunks)"#,
            )?;
            self.db.execute("DELETE FROM model_calls WHERE at < ?", [at])?;
            self.db.execute("DELETE FROM review_calls WHERE at < ?", [at])?;
            Ok(gone)
        })
    }

    /// The part of `forget_before` that works in every format of the database.
    pub(crate) fn forget_sessions(&self, ended_before: Millis) -> Result<usize> {
        Ok(self.db.execute("DELETE FROM sessions WHERE ended < ?", [ended_before])?)
    }

    /// Notes that `source` has this prompt. False if another file had it first, as when a conversation was forked.
    pub fn claim_turn(&self, line: &str, source: &Path) -> Result<bool> {
        let mut claim = self.db.prepare_cached(
            "INSERT INTO turns VALUES (?1, ?2) ON CONFLICT DO UPDATE SET line = line RETURNING source = ?2",
        )?;
        Ok(claim.query_row(params![line, source.to_string_lossy()], |row| row.get(0))?)
    }

    pub fn cursor(&self, path: &Path) -> Result<Cursor> {
        let read =
            |row: &Row| Ok(Cursor { offset: row.get::<_, i64>(0)? as u64, stamp: row.get(1)?, state: row.get(2)? });
        let mut query = self.db.prepare_cached("SELECT offset, stamp, state FROM cursors WHERE path = ?")?;
        Ok(query.query_row([path.to_string_lossy()], read).optional()?.unwrap_or_default())
    }

    pub fn set_cursor(&self, path: &Path, cursor: &Cursor) -> Result<()> {
        let mut statement = self.db.prepare_cached("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)")?;
        statement.execute(params![path.to_string_lossy(), cursor.offset as i64, cursor.stamp, cursor.state])?;
        Ok(())
    }

    /// Newest first. `None` is every project.
    pub fn sessions(&self, project: Option<&str>, limit: usize) -> Result<Vec<Session>> {
        let sql = format!(
            "SELECT {} FROM sessions WHERE ?1 IS NULL OR project = ?1 ORDER BY ended DESC, id DESC LIMIT ?2",
            Session::COLUMNS
        );
        let mut query = self.db.prepare_cached(&sql)?;
        Ok(query
            .query_map(params![project, limit.min(1 << 40) as i64], Session::from_row)?
            .collect::<Result<_, _>>()?)
    }

    pub fn session_named(&self, agent: &str, name: &str, project: &str) -> Result<Option<Session>> {
        let sql = format!("SELECT {} FROM sessions WHERE (agent, name, project) = (?, ?, ?)", Session::COLUMNS);
        Ok(self.db.query_row(&sql, [agent, name, project], Session::from_row).optional()?)
    }

    /// The conversations that have records that the learner has not read, oldest first.
    pub fn sessions_to_study(&self) -> Result<Vec<Session>> {
        let mut query = self
            .db
            .prepare(&format!("SELECT {} FROM sessions WHERE studied < revision ORDER BY +ended", Session::COLUMNS))?;
        Ok(query.query_map([], Session::from_row)?.collect::<Result<_, _>>()?)
    }

    /// The conversation's first request. Only the start of the conversation is read, and only its prompts are parsed.
    pub fn opening(&self, session: i64) -> Result<Option<String>> {
        let mut query = self
            .db
            .prepare_cached("SELECT substr(body, 1, 262144) FROM chunks WHERE session = ? ORDER BY id LIMIT 3")?;
        // A line opens with its time and its kind.
        let is_a = |line: &[u8], kind: &[u8]| memchr::memmem::find(&line[..line.len().min(48)], kind).is_some();
        let mut rows = query.query([session])?;
        while let Some(row) = rows.next()? {
            let (body, mut start, mut last_line) = (row.get_ref(0)?.as_bytes()?, 0, &[][..]);
            for end in memchr::memchr_iter(b'\n', body) {
                let line = &body[std::mem::replace(&mut start, end + 1)..end];
                let before = std::mem::replace(&mut last_line, line);
                if is_a(line, br#""kind":"prompt""#)
                    && let Some(Record { at, entry: Entry::Prompt(prompt) }) = log::parse(line).pop()
                    && !prompt.text.is_empty()
                    // An answer to the agent's question comes with that call's result.
                    && !is_a(before, format!(r#":{at},"kind":"result""#).as_bytes())
                {
                    return Ok(Some(prompt.text));
                }
            }
        }
        Ok(None)
    }

    /// Oldest first, and each event once.
    pub fn records(&self, session: i64) -> Result<Vec<Record>> {
        let mut query = self.db.prepare_cached("SELECT source, body FROM chunks WHERE session = ? ORDER BY id")?;
        let mut rows = query.query([session])?;
        let mut records = Vec::new();
        while let Some(row) = rows.next()? {
            let source = xxh3_64(row.get_ref(0)?.as_bytes()?);
            records.extend(log::parse(row.get_ref(1)?.as_bytes()?).into_iter().map(|record| (source, record)));
        }
        // Records from a single source keep its order, even where its clock jumped.
        if records.windows(2).any(|pair| pair[0].0 != pair[1].0) {
            records.sort_by_key(|(_, record)| record.at);
        }
        Ok(without_repeats(records))
    }
}

/// Whether `History::records` may leave out some of these records of one file. A client may write a turn twice.
pub fn may_have_repeats(records: &[Record]) -> bool {
    let mut ids = HashSet::new();
    records.windows(2).any(|pair| pair[0].entry == pair[1].entry)
        || records.iter().any(|record| match &record.entry {
            Entry::Call { id, call, .. } | Entry::Result { id, call, .. } if !id.is_empty() => {
                !ids.insert((std::mem::discriminant(&record.entry), id, call.path()))
            }
            _ => false,
        })
}

/// Drops the second report of an event. Each record comes with a hash of the file that it is from.
fn without_repeats(records: Vec<(u64, Record)>) -> Vec<Record> {
    let mut ids = HashSet::new();
    let mut words = HashMap::<String, (u64, Millis)>::new();
    let mut kept: Vec<Record> = Vec::new();
    for (source, record) in records {
        let mut is_new_text = |text: String| {
            if let Some((earlier_source, at)) = words.remove(&text)
                && earlier_source != source
                && (record.at - at).abs() < SAME_WORDS_WITHIN
            {
                return false;
            }
            words.insert(text, (source, record.at));
            true
        };
        let is_new = match &record.entry {
            Entry::Header { .. } => false,
            // Some clients give their hooks no ids.
            Entry::Call { id, call, .. } if id.is_empty() => is_new_text(format!("call {}", call.summary())),
            Entry::Result { id, call, .. } if id.is_empty() => is_new_text(format!("result {}", call.summary())),
            Entry::Call { id, call, .. } => ids.insert(format!("call {id} {:?} {:?}", call.command(), call.path())),
            Entry::Result { id, call, .. } => ids.insert(format!("result {id} {:?} {:?}", call.command(), call.path())),
            Entry::Fired(firing) => firing.call.is_empty() || ids.insert(format!("{firing:?}")),
            entry if kept.last().is_some_and(|last| last.entry == *entry) => false,
            Entry::Prompt(prompt) => is_new_text(format!("prompt {}", prompt.text.trim())),
            Entry::Stop { reply, .. } => is_new_text(format!("stop {}", reply.trim())),
            _ => true,
        };
        if is_new {
            kept.push(record);
        }
    }
    kept
}
