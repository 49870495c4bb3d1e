//! Facts that were replaced or forgotten, kept for a while so that they can be restored.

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
    sections: Vec<Section>,
}

#[derive(Serialize, Deserialize)]
struct Section {
    at: Millis,
    key: String,
    /// As it stood in the file.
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
        match self.sections.is_empty() {
            true if file.exists() => Ok(fs::remove_file(file)?),
            true => Ok(()),
            false => files::replace(&file, &serde_json::to_vec(self)?),
        }
    }

    pub(super) fn add(&mut self, key: &str, text: String) {
        self.sections.push(Section { at: clock::now(), key: plain_key(key), text });
    }

    /// The place and the text of the latest section with this key.
    pub(super) fn latest(&self, key: &str) -> Option<(usize, String)> {
        let at = self.sections.iter().rposition(|section| section.key == plain_key(key))?;
        Some((at, self.sections[at].text.clone()))
    }

    pub(super) fn take_out(&mut self, at: usize) {
        self.sections.remove(at);
    }

    /// Returns whether there was any.
    pub(super) fn purge(&mut self, key: &str) -> bool {
        self.sections.extract_if(.., |section| section.key == plain_key(key)).count() > 0
    }
}
