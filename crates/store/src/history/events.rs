//! Conversations and their events. The hook's log and the agent's transcript tell of the same ones, and each counts once.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rusqlite::{OptionalExtension, Row, params};
use twiceshy_core::Millis;
use twiceshy_core::event::{Agent, Call};
use twiceshy_core::record::{Entry, Record};
use xxhash_rust::xxh3::xxh3_64;

use super::History;
use crate::{Home, Project, files, log};

/// Words with no id of their own are one event if they come again within this time.
const SAME_WORDS_WITHIN: Millis = 2 * 60 * 1000;

pub struct SessionName<'a> {
    pub agent: &'a str,
    pub name: &'a str,
    pub project: &'a Project,
}

#[derive(Clone, Debug)]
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

/// A record that is ready to be stored. Making one costs the time, so that readers can do it side by side.
pub struct Sourced {
    at: Millis,
    kind: &'static str,
    key: i64,
    /// The key holds an id, so it names one event for good.
    is_unique: bool,
    origin: Option<i64>,
    body: String,
    transcript: Option<PathBuf>,
}

impl Sourced {
    /// `line` is the id of the transcript line that the record came from.
    pub fn new(record: Record, line: Option<&str>) -> Self {
        let entry = log::for_storage(record.entry);
        let (kind, identity, is_unique) = match &entry {
            Entry::Call { id, call, .. } => {
                ("call", format!("{id} {} {:?}", call.tool, call.command()), !id.is_empty())
            }
            Entry::Result { id, call, .. } => {
                ("result", format!("{id} {} {:?}", call.tool, call.command()), !id.is_empty())
            }
            Entry::Fired(firing) => (
                "fired",
                format!("{} {} {} {}", firing.call, firing.rule, firing.response, firing.fingerprint),
                !firing.call.is_empty(),
            ),
            Entry::Prompt(prompt) => ("prompt", prompt.text.trim().to_owned(), false),
            Entry::Stop { reply, .. } => ("stop", reply.trim().to_owned(), false),
            Entry::Lesson(lesson) => ("lesson", format!("{} {:?}", lesson.quote, lesson.rule), false),
            Entry::Injected { items, .. } => ("injected", format!("{} {items:?}", record.at), false),
            Entry::Interrupt => ("interrupt", record.at.to_string(), false),
            Entry::Compact => ("compact", String::new(), false),
            Entry::Header { .. } | Entry::Start { .. } => ("start", String::new(), false),
            Entry::End => ("end", String::new(), false),
        };
        let key = xxh3_64(format!("{kind} {identity}").as_bytes());
        let transcript = match &entry {
            Entry::Start { transcript } | Entry::Stop { transcript, .. } => transcript.clone(),
            _ => None,
        };
        let origin = line.map(|line| (xxh3_64(line.as_bytes()) ^ key) as i64);
        Self {
            at: record.at,
            kind,
            key: key as i64,
            is_unique,
            origin,
            body: serde_json::to_string(&entry).unwrap_or_default(),
            transcript,
        }
    }
}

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
    /// Returns the session, and how many of the records were new.
    pub fn add_events(&self, session: &SessionName, records: &[Sourced]) -> Result<(i64, usize)> {
        let times = records.iter().map(|record| record.at).filter(|&at| at > 0);
        let transcript =
            records.iter().rev().find_map(|record| record.transcript.as_deref()).map(Path::to_string_lossy);
        let id: i64 = self.db.prepare_cached(
            "INSERT INTO sessions (agent, name, project, root, transcript, started, ended) VALUES (?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET started = min(started, excluded.started), ended = max(ended, excluded.ended),
                transcript = coalesce(excluded.transcript, transcript)
             RETURNING id",
        )?.query_row(
            params![
                session.agent,
                session.name,
                session.project.id,
                session.project.root.to_string_lossy(),
                transcript,
                times.clone().min().unwrap_or_else(files::now),
                times.max().unwrap_or_default()
            ],
            |row| row.get(0),
        )?;
        let mut seen =
            self.db.prepare_cached("SELECT 1 FROM events WHERE session = ? AND key = ? AND (? OR abs(at - ?) < ?)")?;
        let mut insert = self.db.prepare_cached(
            "INSERT OR IGNORE INTO events (session, at, kind, key, origin, body) VALUES (?, ?, ?, ?, ?, ?)",
        )?;
        let mut added = 0;
        for record in records {
            if !seen.exists(params![id, record.key, record.is_unique, record.at, SAME_WORDS_WITHIN])? {
                added += insert.execute(params![id, record.at, record.kind, record.key, record.origin, record.body])?;
            }
        }
        if added > 0 {
            self.db.prepare_cached("UPDATE sessions SET revision = revision + 1 WHERE id = ?")?.execute([id])?;
        }
        Ok((id, added))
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

    /// Brings in whatever the hooks have logged since last time.
    pub fn fold_logs(&self, home: &Home) -> Result<()> {
        home.projects().iter().try_for_each(|project| self.fold_project(project))
    }

    pub fn fold_project(&self, project: &Project) -> Result<()> {
        for path in files::entries(&project.folder.join("log"))
            .iter()
            .filter(|path| path.extension().is_some_and(|end| end == "jsonl"))
        {
            let Ok(metadata) = fs::metadata(path) else { continue };
            if self.cursor(path)?.stamp != Cursor::stamp_of(&metadata) {
                self.atomically(|| self.fold_log(project, path, &metadata))?;
            }
        }
        Ok(())
    }

    fn fold_log(&self, project: &Project, path: &Path, metadata: &fs::Metadata) -> Result<()> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let Some((agent, file_session)) = stem.split_once('.').filter(|(agent, _)| agent.parse::<Agent>().is_ok())
        else {
            return Ok(());
        };
        let mut cursor = self.cursor(path)?;
        if cursor.offset > metadata.len() {
            cursor.offset = 0;
        }
        let mut bytes = Vec::new();
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(cursor.offset))?;
        file.read_to_end(&mut bytes)?;
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));

        let mut project = project.clone();
        let mut records = Vec::new();
        for record in log::parse(&bytes) {
            match record.entry {
                Entry::Header { version, .. } if version > log::VERSION => {
                    bail!(
                        "{} has log format {version}, which is newer than this twiceshy; update twiceshy",
                        path.display()
                    )
                }
                Entry::Header { session, root, .. } => (cursor.state, project.root) = (session, root),
                _ => records.push(Sourced::new(record, None)),
            }
        }
        let name = if cursor.state.is_empty() { file_session } else { &cursor.state };
        self.add_events(&SessionName { agent, name, project: &project }, &records)?;
        self.set_cursor(
            path,
            &Cursor { offset: cursor.offset + bytes.len() as u64, stamp: Cursor::stamp_of(metadata), ..cursor },
        )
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

    /// Oldest first.
    pub fn records(&self, session: i64) -> Result<Vec<Record>> {
        let mut query = self.db.prepare_cached("SELECT at, body FROM events WHERE session = ? ORDER BY at, id")?;
        let rows = query
            .query_map([session], |row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?).ok())))?;
        rows.filter_map(|row| row.map(|(at, entry)| Some(Record { at, entry: entry? })).transpose())
            .collect::<Result<_, _>>()
            .map_err(Into::into)
    }

    /// Hands each stored call to `visit`, newest conversation first, until it returns false.
    pub fn each_call(
        &self,
        project: Option<&str>,
        mut visit: impl FnMut(&Session, Millis, &Path, &Call) -> bool,
    ) -> Result<()> {
        let mut query = self
            .db
            .prepare_cached("SELECT at, body FROM events WHERE session = ? AND kind = 'call' ORDER BY at DESC")?;
        for session in self.sessions(project, usize::MAX)? {
            let mut rows = query.query([session.id])?;
            while let Some(row) = rows.next()? {
                if let Ok(Entry::Call { cwd, call, .. }) = serde_json::from_str(row.get_ref(1)?.as_str()?)
                    && !visit(&session, row.get(0)?, &cwd, &call)
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
