//! Keeps what a conversation, and each subagent of this turn, has lately been advised.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};

use serde::{Deserialize, Serialize};
use twiceshy_core::attention::Attention;

use crate::log::Log;

const EXTENSION: &str = "advised";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Listeners {
    main: Attention,
    subagents: BTreeMap<String, Attention>,
}

/// Calls that are made at once take turns here, so that only one of them says a thing.
pub fn update<T>(log: &Log, subagent: Option<&str>, change: impl FnOnce(&mut Attention) -> T) -> io::Result<T> {
    edit(open(log, true)?, |Listeners { main, subagents }| {
        let Some(subagent) = subagent else { return change(main) };
        let own = subagents.entry(subagent.to_owned()).or_default();
        own.serves_a_guest = main.serves_a_guest;
        change(own)
    })
}

/// A conversation in which no advice was ever due has no file, and needs none unless a guest speaks.
pub fn start_turn(log: &Log, serves_a_guest: bool) -> io::Result<()> {
    if_present(open(log, serves_a_guest), |listeners| {
        listeners.main.start_turn(serves_a_guest);
        listeners.subagents.clear();
    })
}

pub fn forget(log: &Log) -> io::Result<()> {
    if_present(open(log, false), |listeners| listeners.main.forget())
}

pub fn exists(log: &Log) -> bool {
    log.companion(EXTENSION).exists()
}

pub fn serves_a_guest(log: &Log) -> bool {
    open(log, false).and_then(|file| edit(file, |listeners| listeners.main.serves_a_guest)).unwrap_or(false)
}

fn open(log: &Log, may_create: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(may_create).truncate(false);
    match options.open(log.companion(EXTENSION)) {
        // The conversation's first event may be a call.
        Err(error) if may_create && error.kind() == io::ErrorKind::NotFound => {
            log.create_folder()?;
            options.open(log.companion(EXTENSION))
        }
        other => other,
    }
}

fn if_present(file: io::Result<File>, change: impl FnOnce(&mut Listeners)) -> io::Result<()> {
    match file {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        file => edit(file?, change),
    }
}

/// A file that a kill has torn counts as new, which at worst says some advice again.
fn edit<T>(mut file: File, change: impl FnOnce(&mut Listeners) -> T) -> io::Result<T> {
    file.lock()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let old: Listeners = serde_json::from_slice(&bytes).unwrap_or_default();
    let mut new = old.clone();
    let result = change(&mut new);
    if new != old {
        let bytes = serde_json::to_vec(&new)?;
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)?;
    }
    Ok(result)
}
