//! A conversation's append-only log: one JSON record a line.
//!
//! The hook reads warnings given, tests run and the user's last words back from it when a rule needs them. The history
//! database is filled from it later. A conversation's other state is in the files of `crate::conversation`.

mod kept;
mod outline;
mod written;

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

pub use kept::{for_storage, is_clipped, is_clipped_reply, may_have_lost_input, stored_call};
use memchr::memmem;
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::record::{Entry, Record};

use crate::{Home, InProject, Project, clock, files};

pub const VERSION: u32 = 1;
/// How much of the log's end `latest` and `last_turns` read.
const LATEST_BYTES: u64 = 128 << 10;
const HEADER_BYTES: u64 = 8 << 10;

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

    pub(crate) fn create_folder(&self) -> io::Result<()> {
        self.project.create_folder(InProject::Logs).map(drop)
    }

    pub fn append(&self, entries: impl IntoIterator<Item = Entry>) -> io::Result<()> {
        let mut header = None;
        let mut file = match OpenOptions::new().append(true).open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.create_folder()?;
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
        let mut lines = Vec::new();
        for entry in kept::all_for_storage(header.into_iter().chain(entries)) {
            lines.push(serde_json::to_vec(&Record { at, entry })?);
        }
        files::append_line(&mut file, &lines.join(&b'\n'))
    }

    /// What judging needs of the whole conversation, oldest first and without the contents of files.
    pub fn recent(&self) -> Vec<Record> {
        File::open(&self.path).and_then(outline::read).unwrap_or_default()
    }

    /// The last few records, whole. They are enough to see what happened just now.
    pub fn latest(&self) -> Vec<Record> {
        parse(&self.read_end(LATEST_BYTES))
    }

    /// The records from the last prompt but one. A new prompt can only be about those, so no more are parsed.
    pub fn last_turns(&self) -> Vec<Record> {
        let bytes = self.read_end(LATEST_BYTES);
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
        let mut shown = HashSet::new();
        for at in memmem::find_iter(&bytes[since..], br#""kind":"injected","items":[""#) {
            for record in parse(line_at(since + at)) {
                if let Entry::Injected { items, .. } = record.entry {
                    shown.extend(items);
                }
            }
        }
        shown
    }

    /// The last `length` bytes of the log. A log that cannot be read counts as empty.
    fn read_end(&self, length: u64) -> Vec<u8> {
        let read = || -> io::Result<Vec<u8>> {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().unwrap_or_default()
    }
}

/// Where and when the agent's hook last logged anything.
pub fn latest_activity(home: &Home, agent: Agent) -> Option<(Project, Millis)> {
    let latest_in = |project: Project| {
        let logs = std::fs::read_dir(project.path(InProject::Logs)).ok()?.flatten();
        let own = logs.filter(|entry| entry.file_name().to_string_lossy().starts_with(&format!("{agent}.")));
        let (at, file) = own.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).max()?;
        Some((project, clock::millis(at), file.with_extension("jsonl")))
    };
    let (project, at, log) = home.projects().into_iter().filter_map(latest_in).max_by_key(|(_, at, _)| *at)?;
    // The project may have several clones, and the log's header names the one that the agent is in.
    let mut start = Vec::new();
    let _ = File::open(log).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut start));
    match parse(&start).into_iter().next().map(|record| record.entry) {
        Some(Entry::Header { root, .. }) => Some((project.in_checkout_once_at(&root), at)),
        _ => Some((project, at)),
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Vec<Record> {
    bytes
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty())
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use twiceshy_core::event::{Author, Prompt};

    use super::*;
    use crate::scratch;

    fn prompt(text: &str) -> Entry {
        Entry::Prompt(Prompt { text: text.into(), author: Author::Person })
    }

    #[test]
    fn the_last_turns_are_redacted_and_survive_a_torn_line() {
        let (_folder, project) = scratch::project();
        let log = Log::new(&project, Agent::Codex, "chat");
        log.append([prompt("one"), prompt("two")]).unwrap();
        io::Write::write_all(&mut files::open_for_append(&log.path).unwrap(), b"{\"at\":").unwrap();
        log.append([prompt("TOKEN=hunter22")]).unwrap();
        let entries: Vec<Entry> = log.last_turns().into_iter().map(|record| record.entry).collect();
        assert_eq!(entries, [prompt("two"), prompt("TOKEN=[redacted]")]);
    }

    #[test]
    fn only_a_real_compaction_takes_items_out_of_view() {
        let (_folder, project) = scratch::project();
        let log = Log::new(&project, Agent::Codex, "chat");
        let shown = |id: &str| Entry::Injected { items: vec![id.into()], tokens: 1 };
        log.append([shown("old"), Entry::Compact, shown("new"), prompt(r#""kind":"compact""#)]).unwrap();
        assert_eq!(log.in_view(), HashSet::from(["new".to_owned()]));
    }
}
