//! When each rule came to be. A rule is not charged for calls from before that.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use twiceshy_core::Millis;
use twiceshy_core::rule::{Scope, Source};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::git::{LineAges, first_commits};
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{MASK, Project, clock, files};

use crate::Journal;

/// What gave a rule its date.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dated {
    /// Its line came into an instruction file.
    Line,
    /// Its file was first committed.
    Commit,
    /// The user first said it.
    Said,
    /// Its file was written.
    Written,
}

pub struct Taught {
    root: PathBuf,
    said: HashMap<String, Millis>,
    written: HashMap<PathBuf, Millis>,
    /// Git is asked only when a rule needs it.
    committed: OnceCell<HashMap<PathBuf, Millis>>,
    lines: RefCell<LineAges>,
}

impl Taught {
    pub fn load(history: &History, project: &Project) -> Result<Self> {
        let mut said = HashMap::<String, Millis>::new();
        for correction in history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })? {
            if let Some(rule) = correction.rule.filter(|_| correction.first_at > 0) {
                said.entry(rule).and_modify(|at| *at = correction.first_at.min(*at)).or_insert(correction.first_at);
            }
        }
        Ok(Self {
            root: project.root.clone(),
            said,
            written: Journal::load(project).changes.into_iter().rev().map(|change| (change.file, change.at)).collect(),
            committed: OnceCell::new(),
            lines: RefCell::new(LineAges::new(&project.root)),
        })
    }

    /// When its file appeared in this checkout.
    pub fn made_at(&self, source: &ScopedRule) -> Millis {
        let modified = || files::modified(&source.file).unwrap_or_else(clock::now);
        self.written.get(&source.file).copied().unwrap_or_else(modified)
    }

    /// The earliest time at which the agent had been told the rule, and what shows that.
    pub fn since(&self, source: &ScopedRule) -> (Millis, Dated) {
        let committed =
            || self.committed.get_or_init(|| first_commits(&self.root, ".twiceshy")).get(&source.file).copied();
        let earlier = [
            (source.rule.spec.source.as_ref().and_then(|source| self.line_came(source)), Dated::Line),
            ((source.scope == Scope::Team).then(committed).flatten(), Dated::Commit),
            (self.said.get(&source.rule.id).copied(), Dated::Said),
        ];
        let known = earlier.into_iter().filter_map(|(at, dated)| Some((at?, dated)));
        let made = (self.made_at(source), Dated::Written);
        known.chain([made]).min_by_key(|(at, _)| *at).unwrap_or(made)
    }

    fn line_came(&self, source: &Source) -> Option<Millis> {
        let (file, line) = (source.file.as_deref()?, source.line.as_deref()?);
        // A secret in the line was masked when it was adopted.
        let parts: Vec<&str> = line.split(MASK).flat_map(str::lines).collect();
        self.lines.borrow_mut().since(&self.root.join(Path::new(file)), &parts)
    }
}
