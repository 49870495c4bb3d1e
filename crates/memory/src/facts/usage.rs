//! The file beside a memory file that notes when each key was last said and last needed.
//!
//! It outlives a section that is deleted, so reading the same conversation again does not bring the fact back.
//! It holds digests, and no text.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::fact::{Fact, plain_key};
use twiceshy_core::text::digest;
use twiceshy_store::{InProject, files};

const VERSION: u32 = 1;
/// The hook and then the agent may both report one message. Reports this close together count once.
const SAME_MESSAGE_WITHIN: Millis = 1000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Usage {
    version: u32,
    keys: BTreeMap<String, KeyUsage>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct KeyUsage {
    pub said: Millis,
    pub used: Millis,
    pub times: u32,
    /// A digest of each text that twiceshy first stored under the key.
    texts: Vec<String>,
}

pub(super) fn path(memory_file: &Path) -> PathBuf {
    memory_file.with_file_name(InProject::MemoryUsage.name())
}

impl Usage {
    /// A damaged file counts as empty, which loses no fact.
    pub(super) fn load(memory_file: &Path) -> Result<Self> {
        Ok(files::read_versioned(&path(memory_file), VERSION)?.unwrap_or_default())
    }

    pub(super) fn save(&self, memory_file: &Path) -> Result<()> {
        files::replace(&path(memory_file), &serde_json::to_vec(&Self { version: VERSION, keys: self.keys.clone() })?)
    }

    pub(super) fn of(&self, key: &str) -> Option<&KeyUsage> {
        self.keys.get(&key_digest(key))
    }

    /// Whether twiceshy has ever stored this text, under any key.
    pub(super) fn has_stored(&self, text: &str) -> bool {
        let wanted = digest(text);
        self.keys.values().any(|usage| usage.texts.contains(&wanted))
    }

    /// `has_stored` as it is now, for many texts.
    pub(super) fn stored_texts(&self) -> impl Fn(&str) -> bool + use<> {
        let digests: HashSet<String> = self.keys.values().flat_map(|usage| usage.texts.iter().cloned()).collect();
        move |text| digests.contains(&digest(text))
    }

    /// A fact has come from elsewhere, where it was last needed at `used`.
    pub(super) fn note_arrived(&mut self, fact: &Fact, used: Millis) {
        let usage = self.keys.entry(key_digest(&fact.key)).or_default();
        (usage.said, usage.used) = (usage.said.max(fact.at.unwrap_or(0)), usage.used.max(used));
        usage.texts.push(digest(&fact.text));
    }

    /// Whether a person wrote this fact in the file, or has changed its text there.
    pub(super) fn is_by_hand(&self, fact: &Fact) -> bool {
        fact.at.is_none() || self.of(&fact.key).is_some() && !self.has_stored(&fact.text)
    }

    pub(super) fn note_said(&mut self, fact: &Fact, at: Millis) {
        let is_new_text = !self.has_stored(&fact.text);
        let usage = self.keys.entry(key_digest(&fact.key)).or_default();
        if usage.times == 0 || at - usage.said > SAME_MESSAGE_WITHIN {
            usage.times += 1;
        }
        usage.said = at;
        if is_new_text {
            usage.texts.push(digest(&fact.text));
        }
    }

    /// `fact` takes the place of the one that had `old_key`, and keeps its record.
    pub(super) fn carry_over(&mut self, old_key: &str, fact: &Fact) {
        let mut usage = self.of(old_key).cloned().unwrap_or_default();
        usage.texts.push(digest(&fact.text));
        self.keys.insert(key_digest(&fact.key), usage);
    }

    /// For a fact that comes from another memory, where it had `old_key`.
    pub(super) fn copy(&mut self, other: &Self, old_key: &str, key: &str) {
        self.keys.extend(other.of(old_key).map(|usage| (key_digest(key), usage.clone())));
    }

    pub(super) fn note_used(&mut self, key: &str, at: Millis) {
        self.keys.entry(key_digest(key)).or_default().used = at;
    }
}

fn key_digest(key: &str) -> String {
    digest(&plain_key(key))
}
