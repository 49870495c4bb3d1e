//! Reads a transcript in a stream, from where the last reading stopped.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use twiceshy_core::event::Agent;
use twiceshy_core::record::Record;

use crate::scribe::Scribe;
use crate::{claude_code, codex, database, gemini, hermes, openclaw, specstory};

pub const MAX_LINE_BYTES: u64 = 64 << 20;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A reading stops after this much, so that memory does not grow with the file.
const SLICE_BYTES: u64 = 32 << 20;

/// A run of records from one conversation.
#[derive(Default)]
pub struct Passage {
    pub agent: &'static str,
    pub session: String,
    pub cwd: Option<PathBuf>,
    /// A prompt comes with the id of its line, which a fork copies.
    pub records: Vec<(Record, Option<String>)>,
}

#[derive(Default)]
pub struct Reading {
    pub passages: Vec<Passage>,
    pub lines: usize,
    pub broken: usize,
    /// Where to go on from, and what has to be known there.
    pub offset: u64,
    pub state: String,
    pub has_more: bool,
}

pub fn is_transcript(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    if database::is_named_like_one(path) {
        return true;
    }
    // A subagent's "user" is the model above it.
    extension == "jsonl" && !path.parent().is_some_and(|folder| folder.ends_with("subagents"))
        || extension == "md" && specstory::is_chat(path)
}

/// A database is read from a row on, and changes in the file beside it.
pub fn write_ahead_log(path: &Path) -> Option<PathBuf> {
    database::is_database(path)
        .then(|| path.with_file_name(format!("{}-wal", path.file_name().unwrap_or_default().display())))
}

type LineReader = fn(&mut Scribe, &[u8]) -> bool;

/// The fields of a first line that tell the formats apart, in whatever order it has them.
#[derive(Default)]
struct Opening {
    kind: String,
    keys: Vec<String>,
}

impl<'de> Visitor<'de> for &mut Opening {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == "type" {
                self.kind = fields.next_value()?;
                break;
            }
            self.keys.push(key);
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

fn format_of(file: &mut File) -> Result<(Agent, LineReader)> {
    let mut input = BufReader::new(file.take(MAX_LINE_BYTES));
    if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    let mut opening = Opening::default();
    // A line that is cut short or damaged still shows what came before the fault.
    let _ = serde_json::Deserializer::from_reader(input).deserialize_map(&mut opening);
    let has = |name: &str| opening.keys.iter().any(|key| key == name);
    Ok(match opening.kind.as_str() {
        "session_meta" => (Agent::Codex, |scribe, bytes| json_line(scribe, bytes, codex::line)),
        "session" => (Agent::OpenClaw, |scribe, bytes| json_line(scribe, bytes, openclaw::event)),
        "" if has("projectHash") => (Agent::Gemini, |scribe, bytes| json_line(scribe, bytes, gemini::line)),
        "" if has("source") && has("user_id") => {
            (Agent::Hermes, |scribe, bytes| json_line(scribe, bytes, hermes::exported))
        }
        _ => (Agent::ClaudeCode, claude_code::line),
    })
}

fn json_line(scribe: &mut Scribe, bytes: &[u8], read: fn(&mut Scribe, &serde_json::Value)) -> bool {
    serde_json::from_slice(bytes).map(|line| read(scribe, &line)).is_ok()
}

/// `prepare` sees each record as it is read, so that large ones need not pile up.
pub fn read(path: &Path, offset: u64, state: &str, prepare: &dyn Fn(Record) -> Record) -> Result<Reading> {
    if path.extension().is_some_and(|extension| extension == "md") {
        return specstory::read(path, prepare);
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut scribe = Scribe::resume(state, &name, prepare);
    if database::is_database(path) {
        return database::read(path, offset, scribe);
    }
    let mut file = File::open(path)?;
    let (agent, read_line) = format_of(&mut file)?;
    if agent == Agent::Gemini {
        scribe.place(None, gemini::project_of(path).as_deref(), None);
    }
    file.seek(SeekFrom::Start(offset))?;
    let mut input = BufReader::with_capacity(256 << 10, file);
    let mut reading = Reading { offset, ..Reading::default() };
    let mut spill = Vec::new();
    loop {
        // Most lines are read where they lie in the buffer.
        let (line, in_buffer) = match memchr::memchr(b'\n', input.fill_buf()?) {
            Some(end) => (&input.buffer()[..=end], end + 1),
            None => {
                spill.clear();
                if input.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut spill)? as u64 > MAX_LINE_BYTES {
                    bail!("line {} is longer than the limit of 64 MiB", scribe.state.lines + reading.lines + 1);
                }
                (spill.as_slice(), 0)
            }
        };
        let (length, is_whole) = (line.len() as u64, line.ends_with(b"\n"));
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
        let is_read = text.is_empty() || read_line(&mut scribe, text);
        reading.lines += usize::from(length > 0);
        reading.broken += usize::from(!is_read);
        // A last line that is still being written is read again next time.
        reading.offset += if is_whole || is_read { length } else { 0 };
        reading.has_more = is_whole && reading.offset - offset > SLICE_BYTES;
        if !is_whole || reading.has_more {
            break;
        }
        input.consume(in_buffer);
    }
    (reading.passages, reading.state) = scribe.finish(reading.lines, agent.as_str());
    Ok(reading)
}

/// The last few records, for a hook whose own log starts too late. Empty if the file cannot be read.
pub fn tail(path: &Path) -> Vec<Record> {
    let offset = path
        .metadata()
        .ok()
        .filter(|metadata| metadata.is_file())
        .map(|metadata| metadata.len().saturating_sub(512 << 10));
    let passages = offset.and_then(|offset| read(path, offset, "", &|record| record).ok()).unwrap_or_default().passages;
    passages.into_iter().flat_map(|passage| passage.records).map(|(record, _)| record).collect()
}
