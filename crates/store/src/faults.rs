//! Faults of the hook are logged, and the user hears of each one once.

use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::text::{digest, one_line};

use crate::{Home, files, redact};

const MAX_LOG_BYTES: u64 = 256 << 10;
pub const LOG_NAME: &str = "faults.log";

/// Best effort: there is nowhere left to report a failure to.
pub fn log(home: &Home, message: &str) {
    let path = home.join(LOG_NAME);
    if fs::metadata(&path).is_ok_and(|metadata| metadata.len() > MAX_LOG_BYTES) {
        let _ = fs::rename(&path, path.with_extension("old"));
    }
    let line = format!("{} {}", files::now(), one_line(&redact(message), 500));
    let _ = home
        .create(&home.folder)
        .and_then(|()| files::append_line(&mut files::open_for_append(&path)?, line.as_bytes()));
}

/// True the first time that `topic` comes up. `spare` keeps the mark when the home cannot be written.
pub fn is_news(home: &Home, spare: &Path, topic: &str) -> bool {
    let name = digest(&format!("{}\n{topic}", home.folder.display()));
    let marks = home.join("notices");
    let _ = home.create(&marks);
    for mark in [marks.join(&name), spare.join(format!("twiceshy-{name}"))] {
        match OpenOptions::new().write(true).create_new(true).open(mark) {
            Ok(_) => return true,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return false,
            Err(_) => {}
        }
    }
    // With nowhere to remember it, saying it would mean saying it on every call.
    false
}

/// The faults since `at`, oldest first.
pub fn since(home: &Home, at: Millis) -> Vec<(Millis, String)> {
    let text = String::from_utf8_lossy(&fs::read(home.join(LOG_NAME)).unwrap_or_default()).into_owned();
    let entries = text
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter_map(|(time, message)| Some((time.parse().ok()?, message.to_owned())));
    entries.filter(|entry| entry.0 >= at).collect()
}

/// They stay readable beside the log, and each would be told again if it came back.
pub fn acknowledge(home: &Home) -> std::io::Result<()> {
    let _ = fs::remove_dir_all(home.join("notices"));
    fs::rename(home.join(LOG_NAME), home.join(LOG_NAME).with_extension("old"))
}
