//! Facts that were replaced or outdated, kept for a while so that they can be restored.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::fact::plain_key;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::{InProject, clock, files};

pub const KEPT_DAYS: Millis = 30;
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Removed {
    version: u32,
    /// Oldest first.
    sections: Vec<RemovedSection>,
}

#[derive(Serialize, Deserialize)]
struct RemovedSection {
    at: Millis,
    key: String,
    /// The section as it stood in the memory file.
    text: String,
}

fn path(memory_file: &Path) -> PathBuf {
    memory_file.with_file_name(InProject::MemoryRemoved.name())
}

impl Removed {
    pub(super) fn load(memory_file: &Path) -> Result<Self> {
        let mut removed: Self = files::read_versioned(&path(memory_file), VERSION)?.unwrap_or_default();
        removed.sections.retain(|section| clock::now() - section.at < KEPT_DAYS * DAY);
        Ok(Self { version: VERSION, ..removed })
    }

    pub(super) fn save(&self, memory_file: &Path) -> Result<()> {
        let file = path(memory_file);
        if !self.sections.is_empty() {
            return files::replace(&file, &serde_json::to_vec(self)?);
        }
        if file.exists() {
            fs::remove_file(file)?;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, key: &str, text: String) {
        self.sections.push(RemovedSection { at: clock::now(), key: plain_key(key), text });
    }

    /// The place and the text of the latest section with this key.
    pub(super) fn latest(&self, key: &str) -> Option<(usize, String)> {
        let at = self.sections.iter().rposition(|section| section.key == plain_key(key))?;
        Some((at, self.sections[at].text.clone()))
    }

    pub(super) fn take_out(&mut self, at: usize) {
        self.sections.remove(at);
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().map(|section| section.text.as_str())
    }

    /// Drops every section with this key.
    pub(super) fn purge(&mut self, key: &str) {
        self.sections.retain(|section| section.key != plain_key(key));
    }
}
