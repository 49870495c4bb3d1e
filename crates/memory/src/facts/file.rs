//! Automatic memory: a Markdown file that people can edit, for the user and for each project.
//!
//! Beside it a usage file notes when each key was last said and last needed. It outlives a section that is deleted, so
//! reading the same conversation again does not bring the fact back. It holds digests, and no text.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_core::fact::{EXPIRES_AFTER, Fact, Kind, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::terms::terms;
use twiceshy_core::text::{self, digest, one_line};
use twiceshy_core::{DAY, Millis};
use twiceshy_store::{InHome, InProject, Project, clock, files, redact};

use super::format;
use super::removed::Removed;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FACT_BYTES: usize = 2000;
const USAGE_VERSION: u32 = 1;

pub struct Memory<'a> {
    project: &'a Project,
    /// `Global` for the user's own, and `Private` for the project's.
    pub scope: Scope,
    pub file: PathBuf,
}

#[derive(Clone)]
pub struct Held {
    pub fact: Fact,
    pub scope: Scope,
    /// How often it has been said.
    pub times: u32,
    pub expires: Option<Millis>,
}

impl Held {
    pub fn is_expired(&self) -> bool {
        self.expires.is_some_and(|at| at <= clock::now())
    }
}

pub struct Remembered {
    pub fact: Fact,
    pub scope: Scope,
    /// What its key held before.
    pub replaced: Option<Fact>,
    /// The key of an earlier fact about the same subject, which stays.
    pub beside: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The user has just said it.
    Now,
    /// It was found in a transcript or in another tool's files, and may have been found before.
    Found,
}

#[derive(Default, Serialize, Deserialize)]
struct Usage {
    version: u32,
    keys: BTreeMap<String, Marks>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Marks {
    said: Millis,
    used: Millis,
    times: u32,
    texts: Vec<String>,
}

impl<'a> Memory<'a> {
    pub fn new(project: &'a Project, scope: Scope) -> Self {
        let file =
            if scope == Scope::Global { project.home.path(InHome::Memory) } else { project.path(InProject::Memory) };
        Self { project, scope, file }
    }

    /// The user's, and then the project's.
    pub fn both(project: &'a Project) -> [Self; 2] {
        [Scope::Global, Scope::Private].map(|scope| Self::new(project, scope))
    }

    /// The facts of both, the user's first.
    pub fn all_facts(project: &Project) -> Result<Vec<Held>> {
        let [everywhere, here] = Memory::both(project);
        Ok([everywhere.facts()?, here.facts()?].concat())
    }

    /// Changes whenever what `facts` returns may have.
    pub fn stamp(&self) -> String {
        let stamps = [&self.file, &self.usage_file()].map(|file| fs::metadata(file).ok().as_ref().map(files::stamp));
        format!("{stamps:x?}")
    }

    /// In the file's order. Of two sections with one key the later counts, and all that were written by hand.
    pub fn facts(&self) -> Result<Vec<Held>> {
        let (sections, usage) = (self.sections(&self.text()?), self.usage()?);
        let last: BTreeMap<String, usize> =
            sections.iter().map(|section| (plain_key(&section.fact.key), section.lines.start)).collect();
        let held = |fact: Fact| {
            let marks = usage.keys.get(&mark_key(&fact.key)).cloned().unwrap_or_default();
            let expires = fact.at.filter(|_| fact.kind == Kind::Project).map(|at| at.max(marks.used) + EXPIRES_AFTER);
            Held { fact, scope: self.scope, times: marks.times.max(1), expires }
        };
        let counted = sections
            .into_iter()
            .filter(|section| section.fact.at.is_none() || last[&plain_key(&section.fact.key)] == section.lines.start);
        Ok(counted.map(|section| section.fact).filter(|fact| !fact.text.is_empty()).map(held).collect())
    }

    /// Returns the fact as it is stored, unless that is no news. It replaces another only by a key that was given, and
    /// never a section that was written or changed by hand.
    pub fn remember(&self, fact: &Fact, occasion: Occasion, dry_run: bool) -> Result<Option<Remembered>> {
        ensure!(fact.text.contains(char::is_alphanumeric), "the fact is empty");
        ensure!(fact.text.len() <= MAX_FACT_BYTES, "a fact may have at most {MAX_FACT_BYTES} bytes");
        let _lock = (!dry_run).then(|| self.lock()).transpose()?;
        let (text, mut usage) = (self.text()?, self.usage()?);
        let mut fact = Fact {
            key: one_line(&redact(&fact.key), 80),
            text: text::printable(redact(&fact.text).trim()),
            at: fact.at.or(Some(clock::now())),
            ..*fact
        };
        ensure!(!fact.key.is_empty(), "the key is empty");
        let (sections, said) = (self.sections(&text), fact.at.unwrap_or_default());
        let was_stored = |text: &str| {
            let wanted = digest(text);
            usage.keys.values().any(|marks| marks.texts.contains(&wanted))
        };
        let is_as_stored =
            |old: &Fact| old.at.is_some() && (was_stored(&old.text) || !usage.keys.contains_key(&mark_key(&old.key)));
        let has_its_key = |section: &&format::Section| plain_key(&section.fact.key) == plain_key(&fact.key);
        let gives_way =
            |section: &&format::Section| !fact.is_key_guessed && has_its_key(section) && is_as_stored(&section.fact);
        let same = sections.iter().rfind(|section| says_the_same(&section.fact.text, &fact.text));
        let old = same.or_else(|| sections.iter().rfind(gives_way));
        let beside = sections.iter().find(has_its_key).filter(|_| old.is_none()).map(|other| other.fact.key.clone());
        if let Some(same) = same {
            fact.text.clone_from(&same.fact.text);
        }
        if old.is_some_and(|old| old.fact.at.is_none()) {
            return Ok(None);
        }
        fact.key = old.map_or_else(|| free_key(&fact, &sections), |old| old.fact.key.clone());
        let (own_digest, was_found_before) = (digest(&fact.text), was_stored(&fact.text));
        let marks = usage.keys.entry(mark_key(&fact.key)).or_default();
        if said <= marks.said || occasion == Occasion::Found && was_found_before {
            return Ok(None);
        }
        // The hook and then the agent may both report one message.
        marks.times += u32::from(said - marks.said > 1000 || marks.times == 0);
        marks.said = said;
        marks.texts.extend((!was_found_before).then_some(own_digest));
        let is_news = old.is_none_or(|old| old.fact.text != fact.text || old.fact.kind != fact.kind);
        if !dry_run {
            if let Some(old) = old.filter(|old| old.fact.text != fact.text) {
                self.set_aside(&text, old)?;
            }
            let end = text.lines().count();
            self.splice(&text, old.map_or(end..end, |old| old.lines.clone()), &format::render(&fact))?;
            self.save(usage)?;
        }
        let replaced = old.map(|old| old.fact.clone()).filter(|old| old.text != fact.text);
        Ok(is_news.then_some(Remembered { fact, scope: self.scope, replaced, beside }))
    }

    /// Returns whether the key was there. It can be restored, unless it is `purged`.
    pub fn forget(&self, key: &str, purged: bool, dry_run: bool) -> Result<bool> {
        let _lock = (!dry_run).then(|| self.lock()).transpose()?;
        let mut was_there = false;
        loop {
            let text = self.text()?;
            let Some(section) = self.section(&text, key) else { break };
            if dry_run {
                return Ok(true);
            }
            self.set_aside(&text, &section)?;
            self.splice(&text, section.lines, "")?;
            was_there = true;
        }
        let mut removed = Removed::load(&self.file)?;
        if purged && removed.purge(key) {
            was_there = true;
            (!dry_run).then(|| removed.save(&self.file)).transpose()?;
        }
        Ok(was_there)
    }

    /// Brings back the fact that was last replaced or forgotten under this key. What has the key now can be restored in turn.
    pub fn restore(&self, key: &str, dry_run: bool) -> Result<Option<Remembered>> {
        let _lock = (!dry_run).then(|| self.lock()).transpose()?;
        let Some((place, section)) = Removed::load(&self.file)?.latest(key) else { return Ok(None) };
        let Some(fact) = self.sections(&section).pop().map(|section| section.fact) else { return Ok(None) };
        let text = self.text()?;
        let current = self.section(&text, key);
        if !dry_run {
            // In this order a kill leaves a fact in both places, and never in neither.
            current.iter().try_for_each(|current| self.set_aside(&text, current))?;
            let end = if section.starts_with("# ") { text.lines().count() } else { 0 };
            self.splice(&text, current.as_ref().map_or(end..end, |current| current.lines.clone()), &section)?;
            let mut removed = Removed::load(&self.file)?;
            removed.take_out(place);
            removed.save(&self.file)?;
        }
        Ok(Some(Remembered { fact, scope: self.scope, replaced: current.map(|current| current.fact), beside: None }))
    }

    /// Deletes what can no longer be restored.
    pub fn prune(&self) -> Result<()> {
        let _lock = files::lock(&self.project.home.path(InHome::MemoryLock))?;
        Removed::load(&self.file)?.save(&self.file)
    }

    fn section(&self, text: &str, key: &str) -> Option<format::Section> {
        self.sections(text).into_iter().find(|section| plain_key(&section.fact.key) == plain_key(key))
    }

    fn set_aside(&self, text: &str, section: &format::Section) -> Result<()> {
        let mut removed = Removed::load(&self.file)?;
        removed.add(&section.fact.key, text.lines().collect::<Vec<_>>()[section.lines.clone()].join("\n"));
        removed.save(&self.file)
    }

    /// Puts off the fact's expiry. It writes at most once a day.
    pub fn mark_used(&self, key: &str) -> Result<()> {
        if self.usage()?.keys.get(&mark_key(key)).is_some_and(|marks| clock::now() - marks.used.max(marks.said) < DAY) {
            return Ok(());
        }
        let _lock = self.lock()?;
        let mut usage = self.usage()?;
        usage.keys.entry(mark_key(key)).or_default().used = clock::now();
        self.save(usage)
    }

    pub fn text(&self) -> Result<String> {
        let shown = self.file.display();
        let length = fs::metadata(&self.file).map_or(0, |metadata| metadata.len());
        ensure!(length <= MAX_FILE_BYTES, "{shown} is larger than the limit of 1 MiB");
        text::decode(&files::read_if_present(&self.file)?.unwrap_or_default())
            .with_context(|| format!("cannot read {shown}"))
    }

    /// Replaces the whole file, unless it has changed since it held `before`.
    pub fn rewrite(&self, before: &str, after: &str) -> Result<()> {
        let _lock = self.lock()?;
        ensure!(
            self.text()? == before,
            "{} changed meanwhile, so it was left alone. Your text was:\n{after}",
            self.file.display()
        );
        self.write(after)
    }

    fn sections(&self, text: &str) -> Vec<format::Section> {
        let usual = if self.scope == Scope::Global { Kind::User } else { Kind::Project };
        let titled = format::sections(text, usual);
        format::opening(text, &titled, usual).into_iter().chain(titled).collect()
    }

    fn splice(&self, text: &str, range: std::ops::Range<usize>, section: &str) -> Result<()> {
        let lines: Vec<&str> = text.lines().collect();
        let (before, after) = (lines[..range.start].join("\n"), lines[range.end..].join("\n"));
        let parts = [before.trim_end(), section.trim_end(), after.trim_end()];
        self.write(
            &parts
                .iter()
                .filter(|part| !part.is_empty())
                .map(|part| format!("{part}\n"))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    fn write(&self, text: &str) -> Result<()> {
        ensure!(text.len() as u64 <= MAX_FILE_BYTES, "{} would be larger than the limit of 1 MiB", self.file.display());
        files::replace_text(&self.file, text)
    }

    fn lock(&self) -> Result<fs::File> {
        self.project.create().with_context(|| format!("cannot create {}", self.project.folder.display()))?;
        files::lock(&self.project.home.path(InHome::MemoryLock))
    }

    fn usage_file(&self) -> PathBuf {
        self.file.with_file_name(InProject::MemoryUsage.name())
    }

    /// A damaged one starts afresh, which loses no fact.
    fn usage(&self) -> Result<Usage> {
        let usage = files::read_versioned(&self.usage_file(), USAGE_VERSION)?;
        Ok(usage.unwrap_or_default())
    }

    fn save(&self, usage: Usage) -> Result<()> {
        files::replace(&self.usage_file(), &serde_json::to_vec(&Usage { version: USAGE_VERSION, ..usage })?)
    }
}

/// The same words in the same order, but for articles, endings and punctuation.
fn says_the_same(a: &str, b: &str) -> bool {
    let telling =
        |text| terms(text).into_iter().filter(|term| !text::listed("the a an our my", term)).collect::<Vec<_>>();
    let symbols = |text: &str| text.matches(['+', '#', '<', '>', '=']).collect::<String>();
    telling(a) == telling(b) && symbols(a) == symbols(b)
}

/// The fact's own key, or else that with a word that tells it from the fact that has the key.
fn free_key(fact: &Fact, sections: &[format::Section]) -> String {
    let holder = |key: &str| sections.iter().find(|section| plain_key(&section.fact.key) == plain_key(key));
    let Some(taken) = holder(&fact.key) else { return fact.key.clone() };
    let (known, own) = (plain_key(&format!("{} {}", fact.key, taken.fact.text)), plain_key(&fact.text));
    let telling =
        own.split('-').filter(|word| (3..20).contains(&word.len()) && !known.contains(word) && *word != "the");
    let endings = telling.map(str::to_owned).chain((2..).map(|number: u32| number.to_string()));
    endings.map(|ending| format!("{}-{ending}", fact.key)).find(|key| holder(key).is_none()).unwrap_or_default()
}

fn mark_key(key: &str) -> String {
    digest(&plain_key(key))
}
