//! Which reviews a conversation has asked a second model for.

use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;

use crate::files;
use crate::log::Log;

const EXTENSION: &str = "reviews";
const LOCK: &str = "reviews-lock";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reviews {
    /// The jobs whose results the agent has yet to get, each with the time when it was opened.
    pub awaited: Vec<(String, Millis)>,
    /// The jobs of this turn, each with a digest of the changes that it is about.
    pub of_this_turn: Vec<(String, String)>,
    /// A finding about this turn has sent the agent back.
    pub has_sent_back: bool,
    /// The turn has come to its end at least once. The user did not cut it short.
    pub has_ended: bool,
    /// The user has been told that the day's calls have run out.
    pub knows_of_budget: bool,
}

impl Reviews {
    pub fn is_of_this_turn(&self, job: &str) -> bool {
        self.of_this_turn.iter().any(|(own, _)| own == job)
    }
}

/// Hooks that run at once take turns here, so that only one of them gets a finding.
pub fn update<T>(log: &Log, change: impl FnOnce(&mut Reviews) -> T) -> Result<T> {
    log.create_folder()?;
    let _lock = files::lock(&log.companion(LOCK))?;
    let old = load(log);
    let mut new = old.clone();
    let result = change(&mut new);
    if new != old {
        files::replace_cache(&log.companion(EXTENSION), &serde_json::to_vec(&new)?)?;
    }
    Ok(result)
}

pub fn load(log: &Log) -> Reviews {
    serde_json::from_slice(&fs::read(log.companion(EXTENSION)).unwrap_or_default()).unwrap_or_default()
}
