//! A small text log of timed lines. When it is full it becomes `NAME.old`, and begins again.

use std::fs;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::text::one_line;

use crate::{clock, files, redact};

const MAX_BYTES: u64 = 256 << 10;

/// Adds a line. A failure is ignored, since this log is where it would be reported.
pub fn note(path: &Path, message: &str) {
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        let _ = fs::rename(path, path.with_extension("old"));
    }
    let line = format!("{} {}", clock::now(), one_line(&redact(message), 500));
    let _ = files::open_for_append(path).and_then(|mut file| files::append_line(&mut file, line.as_bytes()));
}

/// Oldest first.
pub fn read(path: &Path) -> Vec<(Millis, String)> {
    let entry =
        |line: &str| line.split_once(' ').and_then(|(time, message)| Some((time.parse().ok()?, message.to_owned())));
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).lines().filter_map(entry).collect()
}
