//! Faults of the hook are logged, and the user hears of each one once.

use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::text::digest;

use crate::{Home, diary};

pub const LOG_NAME: &str = "faults.log";

pub fn log(home: &Home, message: &str) {
    if home.create(&home.folder).is_ok() {
        diary::note(&home.join(LOG_NAME), message);
    }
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
    diary::read(&home.join(LOG_NAME)).into_iter().filter(|entry| entry.0 >= at).collect()
}

/// They stay readable beside the log, and each would be told again if it came back.
pub fn acknowledge(home: &Home) -> std::io::Result<()> {
    let _ = fs::remove_dir_all(home.join("notices"));
    fs::rename(home.join(LOG_NAME), home.join(LOG_NAME).with_extension("old"))
}
