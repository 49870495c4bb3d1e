//! What is remembered between checks.

use anyhow::Result;
use semver::Version;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_store::{files, timed_log};

use crate::Updater;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    version: u32,
    pub last_check: Option<Millis>,
    /// How many attempts in a row have failed.
    pub failures: u32,
    /// The last version that was announced or rolled back from. Only a later one is news.
    pub settled: Option<Version>,
}

impl Updater<'_> {
    pub fn state(&self) -> Result<State> {
        Ok(files::read_versioned(&self.folder().join("state.json"), VERSION)?.unwrap_or_default())
    }

    pub(crate) fn change_state(&self, change: impl FnOnce(&mut State)) -> Result<()> {
        let mut state = State { version: VERSION, ..self.state()? };
        change(&mut state);
        files::replace(&self.folder().join("state.json"), &serde_json::to_vec(&state)?)
    }

    pub(crate) fn log(&self, message: &str) {
        timed_log::note(&self.folder().join("update.log"), message);
    }

    /// The lines of the update log, oldest first.
    pub fn logs(&self) -> Vec<(Millis, String)> {
        timed_log::read(&self.folder().join("update.log"))
    }
}
