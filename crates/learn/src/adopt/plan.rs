//! What one run of `adopt` does: the closed forms that it puts in force, the rules that go, and the jobs that it opens.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_core::rule::{Scope, Source};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::{Journal, Rulebook};
use twiceshy_store::Project;

use super::batch::{self, Batch};
use super::closed_forms::{self, Line};
use super::directives::Form;
use super::discovery::{self, instruction_files};
use super::document::Document;
use super::ledger::{Entry, Ledger, Retiring};
use super::outdated;
use super::succession::{self, Homes, NewLine, file_of};
use super::upkeep::{self, Outdated, line_of};
use crate::jobs::Mention;
use crate::jobs::adopt as jobs;
use crate::read::LazySurroundings;

pub struct Plan {
    documents: Vec<Document>,
    /// Each file's name in the project, and its lines.
    pub files: Vec<(String, Vec<Line>)>,
    /// Adopted rules whose line has changed.
    pub outdated: Vec<Outdated>,
    /// Adopted rules whose line is in another file now, with that file's name.
    pub moved: Vec<(ScopedRule, String)>,
    homes: Homes,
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
        let (book, ledger) = (Rulebook::load(project), Ledger::load(project)?);
        let mut lost = outdated(project, book.rules.iter().map(|listed| &listed.source));
        let (mut documents, mut others) = (found.documents, Vec::new());
        if !lost.is_empty() {
            others = other_documents(project, &ledger, &documents, !named.is_empty())?;
            // The new wording of a line has to get its job, also in a file that this run would not have read.
            let sources: HashSet<String> = lost.iter().filter_map(|old| file_of(project, &old.rule)).collect();
            documents.extend(others.extract_if(.., |other| sources.contains(&other.file.name)));
        }
        let homes = succession::homes(documents.iter().chain(&others));
        let mut plan = Self { skipped: found.skipped, homes, ..Self::of(project, documents) };
        lost.retain(|old| {
            let home = succession::new_home(project, &old.rule, &ledger, &plan.homes);
            plan.moved.extend(home.map(|home| ((*old).clone(), home.clone())));
            home.is_none() && book.in_force().any(|own| own.file == old.file) && plan.answers_for(project, old)
        });
        let turned = plan.lines_with_a_new_meaning(&ledger);
        let has_turned = |scoped: &&ScopedRule| match &scoped.rule.spec.source {
            Some(Source { file: Some(file), line: Some(line), .. }) => {
                turned.contains(&(project.root.join(file), digest(line)))
                    && !plan.rules().any(|own| own.spec.matchers == scoped.rule.spec.matchers)
            }
            _ => false,
        };
        lost.extend(book.in_force().filter(has_turned));
        plan.outdated = plan.with_heirs(project, &book, lost, ledger);
        Ok(plan)
    }

    /// A global rule from another project's file is left to that project, which knows where its lines have gone.
    fn answers_for(&self, project: &Project, old: &ScopedRule) -> bool {
        let file = file_of(project, &old.rule).unwrap_or_default();
        Path::new(&file).is_relative()
            || self.documents.iter().any(|document| document.file.name == file)
            || !Path::new(&file).parent().is_some_and(Path::exists)
    }

    /// The `lost` rules and those that wait already, each with the unanswered lines that may be its new wording.
    fn with_heirs(&self, project: &Project, book: &Rulebook, lost: Vec<&ScopedRule>, ledger: Ledger) -> Vec<Outdated> {
        if lost.is_empty() && ledger.retiring.is_empty() {
            return Vec::new();
        }
        let (ledger, journal) = (self.pruned(project, ledger), Journal::load(project));
        let batches = self.batches(project, &ledger, Scope::Private, HashSet::new());
        let asked: HashSet<&str> = batches.iter().flat_map(Batch::keys).collect();
        let is_new =
            |&(own, place): &(&Document, usize)| ledger.lines.get(&own.key(place)).is_none_or(|own| own.is_new);
        let new_lines: Vec<NewLine> =
            self.directives().filter(is_new).map(|(own, place)| NewLine::new(own, place)).collect();
        let retiring = succession::retiring(project, book, &ledger);
        let with_heirs = |old: &ScopedRule| {
            let outdated = Outdated::new(old, &journal);
            if self.rules().any(|new| outdated.does_the_same_as(new)) {
                return outdated;
            }
            let earlier = retiring.iter().filter(|(own, _)| own.file == old.file).flat_map(|(_, own)| &own.heirs);
            let is_open = |key: &&String| ledger.lines.get(*key).is_some_and(|own| !own.is_answered);
            let mut heirs = succession::heirs(project, &old.rule, &new_lines);
            heirs.retain(|key| asked.contains(key.as_str()));
            heirs.extend(earlier.filter(is_open).cloned());
            outdated.waiting_for(heirs)
        };
        let mut seen = HashSet::new();
        let all = lost.into_iter().chain(retiring.iter().map(|(old, _)| *old));
        all.filter(|old| seen.insert(&old.file)).map(with_heirs).collect()
    }

    /// Follows the lines that have moved or changed, as far as that needs no model. Returns the announcements.
    pub fn update_rules(&self, project: &Project, scope: Scope) -> Result<Vec<String>> {
        upkeep::relocate(project, &self.moved)?;
        let mut unclaimed: Vec<_> = self.rules().collect();
        let mut update = |old: &Outdated| {
            let same = unclaimed.iter().position(|new| old.does_the_same_as(new));
            match same.or_else(|| unclaimed.iter().position(|new| old.yields_its_id_to(new, scope))) {
                Some(place) => old.hand_over(project, unclaimed.remove(place)),
                None => old.retire(project),
            }
        };
        self.outdated.iter().filter(|old| !old.waits()).map(&mut update).collect()
    }

    fn of(project: &Project, documents: Vec<Document>) -> Self {
        let surroundings = LazySurroundings::new(&project.root, Vec::new);
        let read = |document: &Document| (document.file.name.clone(), closed_forms::lines(document, &surroundings));
        let (files, homes) = (documents.iter().map(read).collect(), Homes::new());
        Self { files, documents, homes, outdated: Vec::new(), moved: Vec::new(), skipped: Vec::new() }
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

    /// Without the lines that are in no file any more. Their rules go too, so they are asked again if they return.
    fn pruned(&self, project: &Project, mut ledger: Ledger) -> Ledger {
        let mut keys: HashMap<String, HashSet<String>> = HashMap::new();
        for document in &self.documents {
            let own = (0..document.directives.len()).map(|place| document.key(place));
            keys.entry(document.file.name.clone()).or_default().extend(own);
        }
        let mut lines: HashMap<String, Option<HashSet<String>>> = HashMap::new();
        ledger.lines.retain(|key, entry| {
            let read = || Some(super::source_lines(project, &entry.file)?.iter().map(|line| digest(line)).collect());
            let stays = match keys.get(&entry.file) {
                Some(keys) => keys.contains(key),
                None => {
                    let lines = lines.entry(entry.file.clone()).or_insert_with(read);
                    lines.as_ref().is_none_or(|lines| lines.contains(&entry.line))
                }
            };
            let home = self.homes.get(key).filter(|_| !stays);
            if let Some(home) = home {
                entry.file = home.clone();
            }
            stays || home.is_some()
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
            let record = |old: &Outdated| Retiring {
                rule: old.source.file.clone(),
                line: digest(line_of(&old.source.rule).unwrap_or_default()),
                heirs: old.heirs.clone(),
            };
            ledger.retiring = self.outdated.iter().filter(|old| old.waits()).map(record).collect();
            ledger.followed.retain(|(file, _)| !self.documents.iter().any(|own| own.file.name == file.name));
            ledger.followed.extend(self.documents.iter().map(|document| (document.file.clone(), scope)));
        }
        let mention = if consent == Consent::Given { Mention::Later } else { Mention::Never };
        let batches = self.enter(project, &mut ledger, scope, consent)?;
        if consent == Consent::Given {
            ledger.lines.values_mut().for_each(|entry| entry.is_new = false);
        }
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
            let is_new = ledger.lines.get(&key).is_none_or(|old| old.is_new);
            ledger.lines.insert(key, Entry { file, line, scope, has_consent, is_answered, is_new });
        }
        Ok(batches)
    }
}

/// The instruction files that the run does not read, and to which a line may have moved.
fn other_documents(project: &Project, ledger: &Ledger, read: &[Document], are_named: bool) -> Result<Vec<Document>> {
    let root = &project.root;
    let mut others = if are_named { discovery::read(root, &instruction_files(root), false)?.documents } else { vec![] };
    others.extend(ledger.followed.iter().filter_map(|(file, _)| Document::read(root, file.clone()).ok()));
    let mut seen: HashSet<String> = read.iter().map(|document| document.file.name.clone()).collect();
    others.retain(|document| seen.insert(document.file.name.clone()));
    Ok(others)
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
