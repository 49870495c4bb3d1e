//! Context that a client would drop at one event, kept for the next event that carries it.

use std::fs;
use std::io;

use crate::log::Log;
use crate::{files, redact};

pub(crate) const EXTENSION: &str = "held";

pub fn add(log: &Log, text: &str) -> io::Result<()> {
    files::append_line(&mut files::open_for_append(&log.companion(EXTENSION))?, redact(text).as_bytes())
}

/// Returns the text and deletes it. Of two hooks that ask at once, only one gets it.
pub fn take(log: &Log) -> Option<String> {
    let file = log.companion(EXTENSION);
    let text = fs::read_to_string(&file).ok()?;
    fs::remove_file(file).ok()?;
    Some(text.trim().to_owned())
}
