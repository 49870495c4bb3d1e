//! Reads any agent's transcript, a part at a time, from where the last reading stopped.

mod compressed;
mod database;
mod json_lines;
mod specstory;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_core::record::Record;

pub use self::compressed::{open, plain_name, stored_at};
pub use self::json_lines::MAX_LINE_BYTES;
use crate::recording::Recorder;
pub use crate::recording::{Passage, Reading};
use crate::registry::ADAPTERS;

/// How much of a file's end `tail` reads.
const TAIL_BYTES: u64 = 512 << 10;

/// Whether a file that was found in a folder is worth reading.
pub fn is_transcript(path: &Path) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("zst") => {
            let plain = plain_name(path);
            plain.extension().is_some_and(|extension| extension == "jsonl") && !plain.exists() && is_transcript(&plain)
        }
        Some("jsonl") => !ADAPTERS.iter().any(|adapter| adapter.transcript_format().is_skipped_file(path)),
        Some("md") => specstory::is_chat(path),
        _ => database::has_known_name(path),
    }
}

/// SQLite writes new rows to this file first, so a database can grow while its own file does not change.
pub fn write_ahead_log(path: &Path) -> Option<PathBuf> {
    if !database::is_database(path) {
        return None;
    }
    Some(path.with_file_name(format!("{}-wal", path.file_name().unwrap_or_default().display())))
}

/// `offset` and `state` come from the last reading, and are 0 and empty for the first.
/// `prepare` sees each record as it is read, so that large records need not pile up.
pub fn read(path: &Path, offset: u64, state: &str, prepare: &dyn Fn(Record) -> Record) -> Result<Reading> {
    read_opened(path, &open(path)?, offset, state, prepare)
}

/// Like [`read`], for a caller that reads many parts of the `file` that [`open`] gave it.
pub fn read_opened(
    path: &Path,
    file: &File,
    offset: u64,
    state: &str,
    prepare: &dyn Fn(Record) -> Record,
) -> Result<Reading> {
    if path.extension().is_some_and(|extension| extension == "md") {
        return specstory::read(path, prepare);
    }
    let recorder = Recorder::resume(state, &path.file_stem().unwrap_or_default().to_string_lossy(), prepare);
    if database::is_database(path) {
        database::read(path, offset, recorder)
    } else {
        json_lines::read(path, file, offset, recorder)
    }
}

/// The last few records, for a hook whose own log starts too late. Empty if the file cannot be read.
pub fn tail(path: &Path) -> Vec<Record> {
    let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else { return Vec::new() };
    let reading = read(path, metadata.len().saturating_sub(TAIL_BYTES), "", &|record| record).unwrap_or_default();
    reading.passages.into_iter().flat_map(|passage| passage.records).map(|(record, _)| record).collect()
}
