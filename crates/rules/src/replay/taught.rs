//! When each rule came to be. A rule is not charged for calls from before that.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Matcher, Rule, Scope, Source};
use twiceshy_core::terms::terms_of;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::matchers::head_words;
use twiceshy_store::git::{LineAges, first_commits};
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{MASK, Project, clock, files};

use crate::Journal;
use crate::journal::Change;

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
    /// For each rule, the times at which the user said its lesson, with their words.
    said: HashMap<String, Vec<(Millis, String)>>,
    written: HashMap<PathBuf, Millis>,
    /// Git is asked only when a rule needs it.
    committed: OnceCell<HashMap<PathBuf, Millis>>,
    lines: RefCell<LineAges>,
}

impl Taught {
    pub fn load(history: &History, project: &Project) -> Result<Self> {
        let mut said = HashMap::<String, Vec<_>>::new();
        for correction in history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })? {
            let Some(rule) = correction.rule.filter(|_| correction.first_at > 0) else { continue };
            let times = said.entry(rule).or_default();
            match correction.recurrence {
                2.. => times.extend(history.sightings(correction.id)?.into_iter().map(|own| (own.at, own.quote))),
                _ => times.push((correction.first_at, correction.quote)),
            }
        }
        Ok(Self {
            root: project.root.clone(),
            said,
            written: first_written(&Journal::load(project).changes),
            committed: OnceCell::new(),
            lines: RefCell::new(LineAges::new(&project.root)),
        })
    }

    /// When its file appeared in this checkout, or else the file that it was shared from.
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
            (self.first_said(&source.rule), Dated::Said),
        ];
        let known = earlier.into_iter().filter_map(|(at, dated)| Some((at?, dated)));
        let made = (self.made_at(source), Dated::Written);
        known.chain([made]).min_by_key(|(at, _)| *at).unwrap_or(made)
    }

    /// A lesson's early quotes may only be on its topic. It counts from the first of those that name its check best.
    fn first_said(&self, rule: &Rule) -> Option<Millis> {
        // An obligation is only stated once its moment is.
        let moments = |matcher: &Matcher| match matcher {
            Matcher::Require(need) => need.before.to_vec(),
            _ => Vec::new(),
        };
        let words = rule.spec.matchers.iter().flat_map(|matcher| [head_words(matcher), moments(matcher)].concat());
        let names: HashSet<String> = words.flat_map(|word| terms_of(&word)).collect();
        let times = self.said.get(&rule.id)?.iter().filter(|(at, _)| *at > 0);
        let best = times.min_by_key(|(at, words)| (Reverse(terms_of(words).intersection(&names).count()), *at));
        best.map(|(at, _)| *at)
    }

    fn line_came(&self, source: &Source) -> Option<Millis> {
        let (file, line) = (source.file.as_deref()?, source.line.as_deref()?);
        // A secret in the line was masked when it was adopted.
        let parts: Vec<&str> = line.split(MASK).flat_map(str::lines).collect();
        self.lines.borrow_mut().since(&self.root.join(Path::new(file)), &parts)
    }
}

/// A shared rule has held since the user's own was written, which the same operation removes unless it is global.
fn first_written(changes: &[Change]) -> HashMap<PathBuf, Millis> {
    let mut written: HashMap<_, _> = changes.iter().rev().map(|change| (change.file.clone(), change.at)).collect();
    for copy in changes.iter().filter(|change| change.reason == ChangeReason::Shared && change.after.is_some()) {
        let is_moved = |own: &&Change| own.operation.id == copy.operation.id && own.after.is_none();
        let is_copied = |own: &&Change| {
            let keys = own.rule.as_ref().zip(copy.rule.as_ref());
            keys.is_some_and(|(own, copy)| own.scope == Scope::Global && own.id == copy.id)
        };
        if let Some(own) = changes.iter().find(is_moved).or_else(|| changes.iter().find(is_copied)) {
            written.insert(copy.file.clone(), written[&own.file].min(written[&copy.file]));
        }
    }
    written
}
