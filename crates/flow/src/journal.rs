//! A run's append-only record, one JSON entry a line. Each line carries the checksum of the one before it.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::{Error, Millis};
use twiceshy_store::files;
use twiceshy_system::net;

use crate::stage::Stage;

const VERSION: u32 = 1;
pub(crate) const FILE_NAME: &str = "journal.jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Started,
    // The eight steps of an attempt.
    ContractBuilt,
    ContextBuilt,
    RunAcquired,
    ExecutorStarted,
    ExecutorCompleted,
    ResultSubmitted,
    GateEvaluated,
    StateAdvanced,
    /// The set-up command ran. This is not a step of every attempt.
    SetUp,
    // A person's acts.
    Answered,
    Decided,
    Resumed,
    /// A person changed the run's order. The entry's input is the new order.
    Amended,
    FeedbackGiven,
    /// A landing found changes to checks and tests that lack a yes. The entry's input lists all.
    ConsentAsked,
    /// A person said yes to the changes to checks and tests that are the entry's input.
    Consented,
    /// The last go was withdrawn.
    Reopened,
    Cleaned,
    // A landing, which ends with one of the last three.
    LandingBegan,
    WorktreeMoved,
    LandingVerified,
    Committed,
    Landed,
    LandingStopped,
    SentBack,
}

impl Step {
    /// Whether the entry records an input of the state machine, with the next state as its output.
    pub(crate) fn is_transition(self) -> bool {
        matches!(self, Self::StateAdvanced | Self::Decided | Self::Resumed | Self::Reopened | Self::SentBack)
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&serde_json::json!(self).as_str().unwrap_or_default().replace('_', " "))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: Millis,
    pub step: Step,
    pub stage: Stage,
    /// Attempts are counted through the whole run, from 1.
    pub attempt: u32,
    pub input: Value,
    pub output: Value,
    /// How the step went, in a few words for people to read.
    pub result: String,
}

impl Entry {
    /// Deserialises `part`, which is a piece of this entry's input or output.
    pub(crate) fn read<T: serde::de::DeserializeOwned>(&self, part: &Value) -> Result<T> {
        T::deserialize(part)
            .with_context(|| format!("the journal's entry \"{}\" of attempt {} is damaged", self.step, self.attempt))
    }
}

#[derive(Serialize, Deserialize)]
struct Line<E> {
    version: u32,
    /// The checksum of the line before, or nothing on the first line.
    previous: String,
    #[serde(flatten)]
    entry: E,
}

pub(crate) struct Journal {
    path: PathBuf,
    pub entries: Vec<Entry>,
    last_checksum: String,
    /// The last line has no line feed, so the next entry must start with one.
    ends_mid_line: bool,
}

impl Journal {
    /// Skips a line that was cut short when a process was killed. Fails if the chain of checksums is broken.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let mut journal = Self {
            path: folder.join(FILE_NAME),
            entries: Vec::new(),
            last_checksum: String::new(),
            ends_mid_line: false,
        };
        let bytes = files::read_if_present(&journal.path)?.unwrap_or_default();
        journal.ends_mid_line = bytes.last().is_some_and(|&byte| byte != b'\n');
        for (number, text) in (1..).zip(bytes.split(|&byte| byte == b'\n')) {
            let Ok(value) = serde_json::from_slice::<Value>(text) else { continue };
            files::require_known(&journal.path, value["version"].as_u64().unwrap_or(0), VERSION)?;
            let line = match serde_json::from_value::<Line<Entry>>(value) {
                Ok(line) if line.previous == journal.last_checksum => line,
                _ => {
                    let path = journal.path.display();
                    let cause = format!("{path} was changed at or before line {number}, so it cannot be believed");
                    return Err(Error::invalid(cause).into());
                }
            };
            journal.entries.push(line.entry);
            journal.last_checksum = net::sha256(text)?;
        }
        Ok(journal)
    }

    /// The text of a journal that has these entries.
    pub(crate) fn text_of(entries: &[Entry]) -> Result<String> {
        let (mut text, mut previous) = (String::new(), String::new());
        for entry in entries {
            let line = serde_json::to_string(&Line { version: VERSION, previous, entry })?;
            previous = net::sha256(line.as_bytes())?;
            text.extend([&line, "\n"]);
        }
        Ok(text)
    }

    pub(crate) fn append(&mut self, entry: Entry) -> Result<()> {
        let text = serde_json::to_vec(&Line { version: VERSION, previous: self.last_checksum.clone(), entry: &entry })?;
        let separator: &[u8] = if self.ends_mid_line { b"\n" } else { b"" };
        let write = || {
            let mut file = files::open_for_append(&self.path)?;
            file.write_all(&[separator, &text, b"\n"].concat())?;
            file.sync_data()
        };
        let written = write();
        self.ends_mid_line = written.is_err();
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        self.last_checksum = net::sha256(&text[..])?;
        self.entries.push(entry);
        Ok(())
    }
}
