//! Reads the end of a client's transcript, for a hook whose payload lacks something.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// Only a regular file is opened, because opening a pipe could wait for ever.
pub(crate) fn open(transcript: &Path) -> Option<File> {
    if transcript.is_file() { File::open(transcript).ok() } else { None }
}

/// The last `length` bytes, which may begin inside a line.
pub(crate) fn read(transcript: &Path, length: u64) -> Option<Vec<u8>> {
    let mut file = open(transcript)?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(length))).ok()?;
    let mut end = Vec::new();
    file.read_to_end(&mut end).ok()?;
    Some(end)
}
