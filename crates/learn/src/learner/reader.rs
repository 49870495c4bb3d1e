//! Finds transcripts, and reads what is new in them part by part. Nothing here uses the database, so it can run on
//! other threads.

use std::fs::{self, File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_agents::transcript::{self, Passage};
use twiceshy_core::Mode;
use twiceshy_core::event::Author;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::text::digest;
use twiceshy_store::history::{Cursor, Session, encode, may_have_repeats};
use twiceshy_store::{Project, files, log};

use crate::read::Depth;
use crate::study::{Study, study};

/// The transcripts in and below `path`. If `path` is a file, it is taken to be a transcript whatever its name.
pub fn transcripts(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![transcript::plain_name(path)];
    }
    let Ok(entries) = fs::read_dir(path) else { return Vec::new() };
    let mut found = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if entry.file_name() != "node_modules" && entry.file_name() != ".git" {
                found.extend(transcripts(&path));
            }
        } else if transcript::is_transcript(&path) && !files::is_finder_file(&path) {
            found.push(transcript::plain_name(&path));
        }
    }
    found
}

/// Whether a file that the user has named could be a transcript: a chat, a database, or lines of JSON.
pub fn may_be_transcript(path: &Path) -> bool {
    if transcript::is_transcript(path) || transcript::write_ahead_log(path).is_some() {
        return true;
    }
    let mut start = Vec::new();
    // If the file cannot be read, the reading reports why.
    let Ok(_) = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)) else { return true };
    let start = String::from_utf8_lossy(&start);
    let first = start.trim_start_matches('\u{feff}').trim_start().lines().next();
    path.extension().is_none_or(|extension| extension != "md") && first.is_none_or(|line| line.starts_with("{\""))
}

/// A transcript that has changed since it was last read.
pub(super) struct ChangedFile<'a> {
    pub path: &'a Path,
    /// Where the last reading stopped.
    pub cursor: Cursor,
    pub metadata: Metadata,
}

/// What the reading threads need of the learner.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub here: &'a Project,
    pub learns_unattended: bool,
    pub depth: Depth,
    pub mode: Mode,
}

pub(super) struct FilePart {
    pub passages: Vec<PreparedPassage>,
    pub lines: usize,
    pub broken_lines: usize,
    pub bytes: u64,
    /// The part is the start of the file, so whatever was read from the file before no longer counts.
    pub starts_over: bool,
    /// Where the next part starts.
    pub cursor: Cursor,
}

/// A run of records from one conversation. It is encoded and studied in advance, which saves time in the usual case
/// that it is a whole conversation and not a fork of another.
pub(super) struct PreparedPassage {
    pub agent: &'static str,
    pub session_name: String,
    pub project: Project,
    pub records: Vec<Record>,
    /// For each record that starts a turn, an id that stays the same when a fork copies the turn.
    pub turn_ids: Vec<Option<String>>,
    pub encoded: Vec<u8>,
    pub study: Option<Study>,
}

impl PreparedPassage {
    fn new(passage: Passage, Setting { here, depth, mode, .. }: Setting, starts_file: bool) -> Self {
        let Passage { agent, session: session_name, cwd, records } = passage;
        let began = records.iter().map(|(record, _)| record.at).find(|&at| at > 0);
        let project = match cwd {
            Some(cwd) if cwd.is_absolute() => super::folders::project_of(&here.home, &cwd, began, mode),
            _ => here.clone(),
        };
        let (records, turn_ids): (Vec<_>, Vec<_>) = records.into_iter().unzip();
        let session = Session {
            agent: agent.into(),
            name: session_name.clone(),
            project: project.id.clone(),
            root: project.root.clone(),
            ..Session::default()
        };
        // Records with repeats are studied later, as the history returns them, so that each counts once.
        let study = (starts_file && !may_have_repeats(&records)).then(|| study(&session, &records, depth));
        Self { agent, session_name, project, encoded: encode(&records), study, records, turn_ids }
    }
}

/// The unread parts of a file, in order. It ends after the first error.
pub(super) struct FileParts<'a> {
    path: &'a Path,
    setting: Setting<'a>,
    /// The file's stamp before reading began. It is stored only with the last part, so that a pass that is cut short
    /// is taken up again.
    stamp: String,
    /// The offset of the next part, and the transcript parser's state there.
    next: Option<(u64, String)>,
    /// The transcript's plain bytes. An error is reported as the first part.
    opened: Option<Result<File>>,
}

impl<'a> FileParts<'a> {
    pub(super) fn new(file: &ChangedFile<'a>, setting: Setting<'a>) -> Self {
        let ChangedFile { path, cursor, metadata } = file;
        let (fingerprint, state) = cursor.state.split_once(' ').unwrap_or_default();
        let opened = transcript::open(path);
        let is_unchanged = |file| fingerprint_at(path, file, cursor.offset).is_ok_and(|now| now == fingerprint);
        let can_resume = cursor.offset > 0 && opened.as_ref().is_ok_and(is_unchanged);
        let next = if can_resume { (cursor.offset, state.to_owned()) } else { (0, String::new()) };
        Self { path, setting, stamp: stamp_of(path, metadata), next: Some(next), opened: Some(opened) }
    }

    fn read(&mut self, file: File, offset: u64, state: &str) -> Result<FilePart> {
        let learns_unattended = self.setting.learns_unattended;
        let read = transcript::read_opened(self.path, &file, offset, state, &move |record| {
            for_storage(record, learns_unattended)
        })?;
        let starts_over = offset == 0;
        let prepare = |passage| PreparedPassage::new(passage, self.setting, starts_over);
        let passages = read.passages.into_iter().map(prepare).collect();
        let cursor = Cursor {
            offset: read.offset,
            stamp: if read.has_more { String::new() } else { self.stamp.clone() },
            state: format!("{} {}", fingerprint_at(self.path, &file, read.offset)?, read.state),
        };
        if read.has_more {
            self.next = Some((read.offset, read.state));
            self.opened = Some(Ok(file));
        }
        let bytes = read.offset.saturating_sub(offset);
        Ok(FilePart { passages, lines: read.lines, broken_lines: read.broken, bytes, starts_over, cursor })
    }
}

impl Iterator for FileParts<'_> {
    type Item = Result<FilePart>;

    fn next(&mut self) -> Option<Self::Item> {
        let (offset, state) = self.next.take()?;
        Some(self.opened.take()?.and_then(|file| self.read(file, offset, &state)))
    }
}

fn for_storage(Record { at, mut entry }: Record, learns_unattended: bool) -> Record {
    if learns_unattended
        && let Entry::Prompt(prompt) = &mut entry
        && prompt.author == Author::Unattended
        && !prompt.text.is_empty()
    {
        prompt.author = Author::Person;
    }
    Record { at, entry: log::for_storage(entry) }
}

/// A text that changes whenever the file does. For a database, it covers the write-ahead log too.
pub(super) fn stamp_of(path: &Path, metadata: &Metadata) -> String {
    let mut stamp = Cursor::stamp_of(metadata);
    if let Some(log) = transcript::write_ahead_log(path)
        && let Ok(metadata) = log.metadata()
        && metadata.len() > 0
    {
        stamp += &Cursor::stamp_of(&metadata);
    }
    stamp
}

/// A digest of the file's start and of the bytes before `offset`. It differs once the file has been rewritten.
fn fingerprint_at(path: &Path, mut file: &File, offset: u64) -> std::io::Result<String> {
    // In a database, the offset counts rows and not bytes.
    if transcript::write_ahead_log(path).is_some() {
        return Ok("rows".into());
    }
    let length = offset.min(1024);
    let (mut head, mut tail) = (vec![0; length as usize], vec![0; length as usize]);
    file.rewind()?;
    file.read_exact(&mut head)?;
    file.seek(SeekFrom::Start(offset - length))?;
    file.read_exact(&mut tail)?;
    Ok(digest(&String::from_utf8_lossy(&[head, tail].concat())))
}
