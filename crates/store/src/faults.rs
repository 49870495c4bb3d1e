//! Faults of the hook are logged, and the user hears of each one once.

use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::text::digest;

use crate::{Home, InHome, files, timed_log};

/// Opens the line of a harmless fault in the log.
const HARMLESS: &str = "note: ";

pub fn log(home: &Home, message: &str) {
    if home.create(&home.folder).is_ok() {
        timed_log::note(&home.path(InHome::Faults), message);
    }
}

/// For something that went wrong and lost nothing. `doctor` shows it as a note, and not as a problem.
pub fn log_harmless(home: &Home, message: &str) {
    log(home, &format!("{HARMLESS}{message}"));
}

/// True the first time that `topic` comes up. If the home cannot be written, that is noted in the folder `spare`.
pub fn is_news(home: &Home, spare: &Path, topic: &str) -> bool {
    let name = digest(&format!("{}\n{topic}", home.folder.display()));
    let marks = home.path(InHome::Notices);
    let _ = home.create(&marks);
    for mark in [marks.join(&name), spare.join(format!("twiceshy-{name}"))] {
        match OpenOptions::new().write(true).create_new(true).open(mark) {
            Ok(_) => return true,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return false,
            Err(_) => {}
        }
    }
    // A notice that cannot be noted anywhere is left out, or it would be shown on every call.
    false
}

/// Whether `is_news` made this file. The home may be a folder that holds other things too.
pub fn is_mark(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    let is_empty = file.symlink_metadata().is_ok_and(|own| own.is_file() && own.len() == 0);
    is_empty && name.len() == 16 && name.iter().all(u8::is_ascii_hexdigit)
}

pub struct Fault {
    pub at: Millis,
    pub message: String,
    pub is_harmless: bool,
}

/// The faults since `at`, oldest first.
pub fn since(home: &Home, at: Millis) -> Vec<Fault> {
    let fault = |(at, line): (Millis, String)| match line.strip_prefix(HARMLESS) {
        Some(message) => Fault { at, message: message.to_owned(), is_harmless: true },
        None => Fault { at, message: line, is_harmless: false },
    };
    timed_log::read(&home.path(InHome::Faults)).into_iter().map(fault).filter(|fault| fault.at >= at).collect()
}

/// Moves the faults to the old log, and forgets which were shown, so that one that comes back is shown again.
pub fn acknowledge(home: &Home) -> std::io::Result<()> {
    let marks = files::entries(&home.path(InHome::Notices)).into_iter().filter(|file| is_mark(file));
    marks.for_each(|mark| drop(fs::remove_file(mark)));
    fs::rename(home.path(InHome::Faults), home.path(InHome::OldFaults))
}
