//! Remembers which lines have been put to a model, so that each is paid for once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::rule::Scope;
use twiceshy_store::{InProject, Project, files};

use super::discovery::File;

const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    version: u32,
    /// The files that were adopted with consent, and for which scope. A new line in one opens a job by itself.
    pub followed: Vec<(File, Scope)>,
    /// By `Document::key`.
    pub lines: BTreeMap<String, Entry>,
    #[serde(default)]
    pub retiring: Vec<Retiring>,
}

/// A rule that the user has agreed to let go, once the lines that may be its new wording are answered.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Retiring {
    pub rule: PathBuf,
    /// The digest of its old line.
    pub line: String,
    /// Keys of `Ledger::lines`.
    pub heirs: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub file: String,
    /// The digest of the line as a rule's `source` has it.
    pub line: String,
    pub scope: Scope,
    /// Its proved rule may be put in force, and need not be proposed.
    pub has_consent: bool,
    pub is_answered: bool,
    /// It has come since the user last ran `adopt` with consent.
    #[serde(default)]
    pub is_new: bool,
}

impl Ledger {
    pub(super) fn load(project: &Project) -> Result<Self> {
        let mut ledger: Self = files::read_versioned(&project.path(InProject::Adopted), VERSION)?.unwrap_or_default();
        for record in ledger.retiring.iter_mut().filter(|record| !record.rule.exists()) {
            record.rule = project.moves().follow(&record.rule);
        }
        Ok(ledger)
    }

    /// The caller holds the lock of the jobs.
    pub(super) fn save(mut self, project: &Project) -> Result<()> {
        self.version = VERSION;
        files::replace(&project.path(InProject::Adopted), &serde_json::to_vec(&self)?)
    }

    /// An answer for this project alone is no answer for every project.
    pub(super) fn is_answered(&self, key: &str, scope: Scope) -> bool {
        self.lines.get(key).is_some_and(|entry| entry.is_answered && entry.scope <= scope)
    }
}
