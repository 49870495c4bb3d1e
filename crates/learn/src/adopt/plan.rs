//! What one run of `adopt` does: the closed forms that it puts in force, the rules that go, and the jobs that it opens.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use twiceshy_core::rule::{Scope, Source};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::Rulebook;
use twiceshy_store::Project;

use super::batch::{self, Batch};
use super::closed_forms::{self, Line};
use super::directives::Form;
use super::discovery::{self, instruction_files};
use super::document::Document;
use super::ledger::{Entry, Ledger};
use super::outdated;
use crate::jobs::Mention;
use crate::jobs::adopt as jobs;
use crate::read::LazySurroundings;

pub struct Plan {
    documents: Vec<Document>,
    /// Each file's name in the project, and its lines.
    pub files: Vec<(String, Vec<Line>)>,
    /// Adopted rules whose line has changed, and which would go.
    pub outdated: Vec<ScopedRule>,
    /// The files that were left out and why, a sentence each.
    pub skipped: Vec<String>,
}

/// The work that is left for a model.
#[derive(Default)]
pub struct Workload {
    pub jobs: usize,
    pub lines: usize,
    /// Roughly what the model has to read.
    pub tokens: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    /// Proved rules are put in force.
    Given,
    /// Answers only make proposals.
    Withheld,
}

impl Plan {
    /// Reads the `named` files, or else all of the project's.
    pub fn new(project: &Project, named: &[PathBuf]) -> Result<Self> {
        let paths = if named.is_empty() { instruction_files(&project.root) } else { named.to_vec() };
        let found = discovery::read(&project.root, &paths, !named.is_empty())?;
        let mut plan = Self { skipped: found.skipped, ..Self::of(project, found.documents) };
        let book = Rulebook::load(project);
        plan.outdated = outdated(project, book.in_force()).into_iter().cloned().collect();
        let turned = plan.lines_with_a_new_meaning(&Ledger::load(project)?);
        let has_turned = |scoped: &&ScopedRule| match &scoped.rule.spec.source {
            Some(Source { file: Some(file), line: Some(line), .. }) => {
                turned.contains(&(project.root.join(file), digest(line)))
                    && !plan.rules().any(|own| own.spec.matchers == scoped.rule.spec.matchers)
            }
            _ => false,
        };
        let turned: Vec<ScopedRule> = book.in_force().filter(has_turned).cloned().collect();
        plan.outdated.extend(turned);
        Ok(plan)
    }

    fn of(project: &Project, documents: Vec<Document>) -> Self {
        let surroundings = LazySurroundings::new(&project.root, Vec::new);
        let read = |document: &Document| (document.file.name.clone(), closed_forms::lines(document, &surroundings));
        Self { files: documents.iter().map(read).collect(), documents, outdated: Vec::new(), skipped: Vec::new() }
    }

    /// The checks that the grammar has read.
    pub fn rules(&self) -> impl Iterator<Item = &twiceshy_core::rule::Rule> {
        self.files.iter().flat_map(|(_, lines)| lines).flat_map(|line| &line.rules)
    }

    fn directives(&self) -> impl Iterator<Item = (&Document, usize)> {
        self.documents.iter().flat_map(|document| (0..document.directives.len()).map(move |place| (document, place)))
    }

    fn keys(&self) -> HashSet<String> {
        self.directives().map(|(document, place)| document.key(place)).collect()
    }

    /// The lines that are still there, but under another lead-in or scope than when they were answered.
    fn lines_with_a_new_meaning(&self, ledger: &Ledger) -> HashSet<(PathBuf, String)> {
        let keys = self.keys();
        let (current, gone): (Vec<_>, Vec<_>) = ledger.lines.iter().partition(|(key, _)| keys.contains(*key));
        let mut turned: HashSet<(&str, &str)> = gone.iter().map(|(_, own)| (&*own.file, &*own.line)).collect();
        // The same words may stand twice in a file. Their rule then stays with the line that has been answered.
        for (_, own) in current.iter().filter(|(_, own)| own.is_answered) {
            turned.remove(&(&*own.file, &*own.line));
        }
        let is_present = |(document, place): (&Document, usize)| {
            let line = line_digest(document, place);
            turned.contains(&(&*document.file.name, &*line)).then(|| (document.path.clone(), line))
        };
        self.directives().filter_map(is_present).collect()
    }

    /// Without the lines that have gone from their file. Their rules go too, so they are asked again if they return.
    fn pruned(&self, project: &Project, mut ledger: Ledger) -> Ledger {
        let mut keys: HashMap<String, HashSet<String>> = HashMap::new();
        for document in &self.documents {
            let own = (0..document.directives.len()).map(|place| document.key(place));
            keys.entry(document.file.name.clone()).or_default().extend(own);
        }
        let mut lines: HashMap<String, HashSet<String>> = HashMap::new();
        ledger.lines.retain(|key, entry| match keys.get(&entry.file) {
            Some(keys) => keys.contains(key),
            None => {
                let read = || super::source_lines(project, &entry.file).iter().map(|line| digest(line)).collect();
                lines.entry(entry.file.clone()).or_insert_with(read).contains(&entry.line)
            }
        });
        ledger
    }

    /// Jobs for the lines that neither the grammar nor a model has read, and that are not `queued`.
    fn batches(&self, project: &Project, ledger: &Ledger, scope: Scope, mut queued: HashSet<String>) -> Vec<Batch> {
        let sendable = self.documents.iter().zip(&self.files).filter(|(own, _)| own.file.may_be_sent(&project.root));
        batch::pack(sendable.map(|(document, (_, lines))| {
            let held: HashSet<usize> =
                lines.iter().filter(|line| !line.rules.is_empty() && !line.partial).map(|line| line.number).collect();
            let mut is_new = |place: usize| {
                let key = document.key(place);
                !held.contains(&document.directives[place].number)
                    && !ledger.is_answered(&key, scope)
                    && queued.insert(key)
            };
            let mut wanted = Vec::new();
            for passage in &document.passages {
                let places: Vec<usize> = document.places_in(passage).filter(|&place| is_new(place)).collect();
                // A heading, a lead-in or an import gives no order without a line that goes with it.
                if places.iter().any(|&place| may_stand_alone(document, place)) {
                    wanted.extend(places);
                }
            }
            (document, wanted)
        }))
    }

    /// The jobs that would be open for these files after the run.
    pub fn workload(&self, project: &Project, scope: Scope) -> Result<Workload> {
        let ledger = self.pruned(project, Ledger::load(project)?);
        let batches = self.batches(project, &ledger, scope, HashSet::new());
        Ok(Workload {
            jobs: batches.len(),
            lines: batches.iter().map(|batch| batch.keys().count()).sum(),
            tokens: batches.iter().map(|batch| batch.tokens + jobs::fixed_tokens()).sum(),
        })
    }

    /// Returns the ids of the new jobs. Consent also covers the jobs that are open for these lines already.
    pub fn open_jobs(&self, project: &Project, scope: Scope, consent: Consent) -> Result<Vec<String>> {
        let _lock = jobs::lock(project)?;
        let mut ledger = Ledger::load(project)?;
        if consent == Consent::Given {
            ledger = self.pruned(project, ledger);
            ledger.followed.retain(|(file, _)| !self.documents.iter().any(|own| own.file.name == file.name));
            ledger.followed.extend(self.documents.iter().map(|document| (document.file.clone(), scope)));
        }
        let mention = if consent == Consent::Given { Mention::Later } else { Mention::Never };
        let batches = self.enter(project, &mut ledger, scope, consent)?;
        ledger.save(project)?;
        batches.into_iter().map(|batch| jobs::reopen(project, batch, mention)).collect()
    }

    /// Writes the lines into the ledger, and returns the jobs that they need.
    fn enter(&self, project: &Project, ledger: &mut Ledger, scope: Scope, consent: Consent) -> Result<Vec<Batch>> {
        let mut waiting = jobs::queued_keys(project)?;
        let batches = self.batches(project, ledger, scope, waiting.clone());
        waiting.extend(batches.iter().flat_map(Batch::keys).map(str::to_owned));
        let mut seen = HashSet::new();
        for (document, place) in self.directives().filter(|(document, _)| document.file.may_be_sent(&project.root)) {
            let key = document.key(place);
            let had_consent = ledger.lines.get(&key).is_some_and(|old| old.has_consent && old.scope == scope);
            if !seen.insert(key.clone()) || ledger.is_answered(&key, scope) {
                continue;
            }
            let (file, line) = (document.file.name.clone(), line_digest(document, place));
            let (has_consent, is_answered) = (had_consent || consent == Consent::Given, !waiting.contains(&key));
            ledger.lines.insert(key, Entry { file, line, scope, has_consent, is_answered });
        }
        Ok(batches)
    }
}

fn may_stand_alone(document: &Document, place: usize) -> bool {
    let directive = &document.directives[place];
    let is_import = directive.text.split_whitespace().all(|word| word.starts_with('@'));
    let is_label = directive.form == Form::LeadIn && directive.text.chars().count() < 20;
    directive.form != Form::Heading && !is_import && !is_label
}

fn line_digest(document: &Document, place: usize) -> String {
    digest(&document.source(place).line.unwrap_or_default())
}

/// Opens jobs for the new and changed lines of the files that the user has adopted. It removes no rule, since only the
/// user loosens.
pub fn follow(project: &Project) -> Result<()> {
    if Ledger::load(project)?.followed.is_empty() {
        return Ok(());
    }
    let _lock = jobs::lock(project)?;
    let mut ledger = Ledger::load(project)?;
    let (known, mut batches) = (ledger.lines.len(), Vec::new());
    for (file, scope) in ledger.followed.clone() {
        let Ok(document) = Document::read(&project.root, file) else { continue };
        if (0..document.directives.len()).all(|place| ledger.lines.contains_key(&document.key(place))) {
            continue;
        }
        batches.extend(Plan::of(project, vec![document]).enter(project, &mut ledger, scope, Consent::Given)?);
    }
    if ledger.lines.len() > known {
        ledger.save(project)?;
    }
    batches.into_iter().try_for_each(|batch| jobs::reopen(project, batch, Mention::Later).map(drop))
}
