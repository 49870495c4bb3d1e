//! A conversation's append-only log: one JSON record a line.
//!
//! It is all the state that the hook has. Warnings given, tests run and the user's last words are read back from it
//! when a rule needs them, and the history database is filled from it later.

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use memchr::memmem;
use twiceshy_core::Millis;
use twiceshy_core::event::{Agent, Call, Op, Prompt};
use twiceshy_core::record::{Entry, Firing, Lesson, Record};
use twiceshy_core::text::{clip, tail};

use crate::{Home, InProject, Project, clock, files, redact};

pub const VERSION: u32 = 1;
const MAX_TEXT_BYTES: usize = 8 << 10;
const MAX_EXCERPT_BYTES: usize = 600;
const RECENT_BYTES: u64 = 2 << 20;

pub struct Log {
    project: Project,
    session: String,
    path: PathBuf,
}

impl Log {
    pub fn new(project: &Project, agent: Agent, session: &str) -> Self {
        let path = project.path(InProject::Logs).join(format!("{agent}.{}.jsonl", files::safe_name(session)));
        Self { project: project.clone(), session: session.to_owned(), path }
    }

    /// A file that belongs to this conversation, and is removed with its log.
    pub fn companion(&self, extension: &str) -> PathBuf {
        self.path.with_extension(extension)
    }

    pub fn append(&self, entries: impl IntoIterator<Item = Entry>) -> io::Result<()> {
        let mut header = None;
        let mut file = match OpenOptions::new().append(true).open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.project.create_folder(InProject::Logs)?;
                header = Some(Entry::Header {
                    version: VERSION,
                    session: self.session.clone(),
                    root: self.project.root.clone(),
                });
                files::open_for_append(&self.path)?
            }
            other => other?,
        };
        let at = clock::now();
        let lines = header
            .into_iter()
            .chain(entries)
            .map(|entry| serde_json::to_vec(&Record { at, entry: for_storage(entry) }));
        files::append_line(&mut file, &lines.collect::<Result<Vec<_>, _>>()?.join(&b'\n'))
    }

    /// The latest records, oldest first. Torn and unknown lines are skipped.
    pub fn recent(&self) -> Vec<Record> {
        self.last_bytes(RECENT_BYTES)
    }

    /// Enough to see what happened just now, at less cost than `recent`.
    pub fn latest(&self) -> Vec<Record> {
        self.last_bytes(RECENT_BYTES / 16)
    }

    /// The same from the last prompt but one, which is all that a new prompt can be about. Less has to be parsed.
    pub fn last_turns(&self) -> Vec<Record> {
        let bytes = self.tail(RECENT_BYTES / 16);
        // Inside a string the quotes would be escaped, so only a record's own kind is found.
        let start = memmem::rfind_iter(&bytes, br#""kind":"prompt""#).nth(1).unwrap_or(0);
        parse(&bytes[memchr::memrchr(b'\n', &bytes[..start]).unwrap_or(0)..])
    }

    /// The rules and facts that the model has been shown since its context was last compacted.
    pub fn in_view(&self) -> HashSet<String> {
        // SAFETY: a log only grows. If another program cuts it short, the hook catches the signal.
        let map = File::open(&self.path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let bytes = map.as_deref().unwrap_or_default();
        // Inside a string the quotes would be escaped, so only a record's own kind is found.
        let since = memmem::find_iter(bytes, br#""kind":"compact""#).last().unwrap_or(0);
        let line_at = |at: usize| {
            let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
            &bytes[start..memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end)]
        };
        let lines =
            memmem::find_iter(&bytes[since..], br#""kind":"injected","items":[""#).map(|at| line_at(since + at));
        let items = |record: Record| match record.entry {
            Entry::Injected { items, .. } => items,
            _ => Vec::new(),
        };
        lines.flat_map(parse).flat_map(items).collect()
    }

    fn last_bytes(&self, length: u64) -> Vec<Record> {
        parse(&self.tail(length))
    }

    fn tail(&self, length: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        let read = |mut file: File| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
            file.read_to_end(&mut bytes)
        };
        File::open(&self.path).and_then(read).map(|_| bytes).unwrap_or_default()
    }
}

/// Where and when the agent's hook last logged anything.
pub fn latest_activity(home: &Home, agent: Agent) -> Option<(Project, Millis)> {
    let latest_in = |project: Project| {
        let logs = std::fs::read_dir(project.path(InProject::Logs)).ok()?.flatten();
        let own = logs.filter(|entry| entry.file_name().to_string_lossy().starts_with(&format!("{agent}.")));
        let at = own.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()?;
        Some((project, clock::millis(at)))
    };
    home.projects().into_iter().filter_map(latest_in).max_by_key(|(_, at)| *at)
}

pub(crate) fn parse(bytes: &[u8]) -> Vec<Record> {
    bytes
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty())
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

/// Redacts and shortens. Every record passes through here before it is stored.
pub fn for_storage(entry: Entry) -> Entry {
    match entry {
        Entry::Prompt(prompt) => Entry::Prompt(Prompt { text: stored(&prompt.text), ..prompt }),
        // Only a tool's name and the start of its input are of use later, and such calls are the commonest.
        Entry::Call { id, cwd, call } if matches!(call.op, Op::Other { .. }) => {
            Entry::Call { id, cwd, call: call.map_texts(|input| stored(clip(input, MAX_EXCERPT_BYTES))) }
        }
        Entry::Call { id, cwd, call } => Entry::Call { id, cwd, call: call.map_texts(stored) },
        Entry::Result { id, cwd, call, status, excerpt } => {
            let call = if matches!(call.op, Op::Shell { .. }) {
                call.map_texts(stored)
            } else {
                call.map_texts(|_| String::new())
            };
            let excerpt = if status.is_success() {
                String::new()
            } else {
                clip(&stored(clip(&excerpt, 2 * MAX_EXCERPT_BYTES)), MAX_EXCERPT_BYTES).to_owned()
            };
            Entry::Result { id, cwd, call, status, excerpt }
        }
        Entry::Fired(firing) => Entry::Fired(Firing { what: stored(&firing.what), ..firing }),
        Entry::Stop { reply, transcript } => {
            Entry::Stop { reply: tail(&redact(tail(&reply, MAX_TEXT_BYTES)), 2000).to_owned(), transcript }
        }
        Entry::Lesson(lesson) => Entry::Lesson(Lesson {
            quote: stored(&lesson.quote),
            mistake: lesson.mistake.as_ref().map(stored_call),
            ..lesson
        }),
        other => other,
    }
}

pub fn stored_call(call: &Call) -> Call {
    call.map_texts(stored)
}

/// Redacts a little past the cut, so that a secret is not cut into something that no longer looks like one.
fn stored(text: &str) -> String {
    let mut redacted = redact(clip(text, MAX_TEXT_BYTES + 256));
    redacted.truncate(redacted.floor_char_boundary(MAX_TEXT_BYTES));
    redacted
}
