//! Transcripts with one JSON value a line. The first line shows which agent wrote the file.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::adapter::Adapter;
use crate::byte_order_mark;
use crate::recording::{FirstLine, Reading, Recorder};
use crate::registry::{ADAPTERS, DEFAULT_ADAPTER};

pub const MAX_LINE_BYTES: u64 = 64 << 20;
/// A reading stops after this much, so that memory does not grow with the file.
const BYTES_AT_ONCE: u64 = 32 << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub(super) fn read(path: &Path, mut file: &File, offset: u64, mut recorder: Recorder) -> Result<Reading> {
    file.rewind()?;
    let adapter = writer_of(&read_first_line(file)?);
    let format = adapter.transcript_format();
    recorder.set_cwd(format.cwd_of(path).as_deref());

    file.seek(SeekFrom::Start(offset))?;
    let mut lines = Lines::new(file);
    let mut reading = Reading { offset, ..Reading::default() };
    while !reading.has_more {
        let line = lines.next_line()?;
        if line.is_empty() {
            break;
        }
        reading.lines += 1;
        let number = recorder.lines_read_earlier() + reading.lines;
        ensure!(line.len() as u64 <= MAX_LINE_BYTES, "line {number} is longer than the limit of 64 MiB");

        let json = byte_order_mark::skip(line).trim_ascii();
        let is_understood = json.is_empty() || format.read_line(&mut recorder, json);
        let is_complete = line.ends_with(b"\n");
        if !is_understood {
            reading.broken += 1;
        }
        // The client may still be writing a broken last line, so the next reading starts before it.
        if is_complete || is_understood {
            reading.offset += line.len() as u64;
        }
        if !is_complete {
            break;
        }
        reading.has_more = reading.offset - offset > BYTES_AT_ONCE;
    }
    Ok(recorder.finish(reading, adapter.agent().as_str()))
}

/// A file that no agent recognises is read as the default agent's.
fn writer_of(first_line: &FirstLine) -> &'static dyn Adapter {
    let mut adapters = ADAPTERS.iter().copied();
    adapters.find(|adapter| adapter.transcript_format().recognises(first_line)).unwrap_or(DEFAULT_ADAPTER)
}

fn read_first_line(file: &File) -> Result<FirstLine> {
    let mut input = BufReader::new(file.take(MAX_LINE_BYTES));
    let start = input.fill_buf()?;
    let mark_length = start.len() - byte_order_mark::skip(start).len();
    input.consume(mark_length);

    let mut first_line = FirstLine::default();
    // The error is ignored, because a line that is cut short or damaged still shows what came before the fault.
    let _ = serde_json::Deserializer::from_reader(input).deserialize_map(FirstLineVisitor(&mut first_line));
    Ok(first_line)
}

/// Stops at the key `type`, because the rest of the line can be huge.
struct FirstLineVisitor<'a>(&'a mut FirstLine);

impl<'de> Visitor<'de> for FirstLineVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == "type" {
                self.0.kind = fields.next_value()?;
                break;
            }
            self.0.keys.push(key);
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// Lends each line straight from the buffer. Only a line that runs past the buffer's end is copied.
struct Lines<'a> {
    input: BufReader<&'a File>,
    /// How much of the buffer the previous line took up.
    lent_bytes: usize,
    copied_line: Vec<u8>,
}

impl<'a> Lines<'a> {
    fn new(file: &'a File) -> Self {
        Self { input: BufReader::with_capacity(BUFFER_BYTES, file), lent_bytes: 0, copied_line: Vec::new() }
    }

    /// The line includes its line break, and is empty at the end of the file. It is cut just past `MAX_LINE_BYTES`.
    fn next_line(&mut self) -> std::io::Result<&[u8]> {
        self.input.consume(std::mem::take(&mut self.lent_bytes));
        if let Some(end) = memchr::memchr(b'\n', self.input.fill_buf()?) {
            self.lent_bytes = end + 1;
            return Ok(&self.input.buffer()[..=end]);
        }
        self.copied_line.clear();
        self.input.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut self.copied_line)?;
        Ok(&self.copied_line)
    }
}
