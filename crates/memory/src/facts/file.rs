//! Automatic memory: a Markdown file that people can edit, for the user and for each project.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use twiceshy_core::fact::{EXPIRES_AFTER, Fact, Kind, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::terms::terms;
use twiceshy_core::text::{self, one_line};
use twiceshy_core::{DAY, Error, Millis};
use twiceshy_store::scrub::name_without_secrets;
use twiceshy_store::{InHome, InProject, Project, Taught, Teaching, clock, files, redact};

use super::format::{self, Section};
use super::removed::Removed;
use super::team::TeamMemory;
use super::usage::{self, Usage};

pub(super) const MAX_FILE_BYTES: u64 = 1 << 20;
pub const MAX_FACT_BYTES: usize = 2000;
const DETERMINERS: &str = include_str!("../../data/determiners.txt");

pub struct Memory<'a> {
    pub(super) project: &'a Project,
    /// `Global` for the user's own, and `Private` for the project's.
    pub scope: Scope,
    pub file: PathBuf,
}

/// A fact in a memory file, with what is known of its use.
#[derive(Clone)]
pub struct StoredFact {
    pub fact: Fact,
    pub scope: Scope,
    /// How often it has been said.
    pub times: u32,
    pub expires: Option<Millis>,
}

impl StoredFact {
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

impl<'a> Memory<'a> {
    pub fn new(project: &'a Project, scope: Scope) -> Self {
        let file =
            if scope == Scope::Global { project.home.path(InHome::Memory) } else { project.path(InProject::Memory) };
        Self { project, scope, file }
    }

    /// The user's memory, and then the project's.
    pub fn both(project: &'a Project) -> [Self; 2] {
        [Scope::Global, Scope::Private].map(|scope| Self::new(project, scope))
    }

    /// The facts of both memories and the team's, the broadest first.
    pub fn all_facts(project: &Project) -> Result<Vec<StoredFact>> {
        let [everywhere, here] = Memory::both(project);
        Ok(TeamMemory::load(project).joined_with([everywhere.facts()?, here.facts()?].concat()))
    }

    /// Changes whenever what `facts` returns may have.
    pub fn stamp(&self) -> String {
        let stamps = [&self.file, &usage::path(&self.file)].map(|file| files::stamp_at(file));
        format!("{stamps:x?}")
    }

    /// The facts in the file's order. Of two dated sections with one key, only the later counts.
    pub fn facts(&self) -> Result<Vec<StoredFact>> {
        let sections = self.sections(&self.text()?);
        let usage = Usage::load(&self.file)?;
        let last_start: BTreeMap<String, usize> =
            sections.iter().map(|section| (plain_key(&section.fact.key), section.lines.start)).collect();
        let mut facts = Vec::new();
        for Section { fact, lines } in sections {
            let is_superseded = fact.at.is_some() && last_start[&plain_key(&fact.key)] != lines.start;
            if is_superseded || fact.text.is_empty() {
                continue;
            }
            let (times, used) = usage.of(&fact.key).map_or((0, 0), |usage| (usage.times, usage.used));
            let expires = match fact.at {
                Some(said) if fact.kind == Kind::Project => Some(said.max(used) + EXPIRES_AFTER),
                _ => None,
            };
            facts.push(StoredFact { fact, scope: self.scope, times: times.max(1), expires });
        }
        Ok(facts)
    }

    /// Stores a fact, and returns it as stored. `None` if the memory already said the same, or something newer.
    pub fn remember(&self, fact: &Fact, occasion: Occasion, dry_run: bool) -> Result<Option<Remembered>> {
        let mut fact = for_storage(fact)?;
        let _lock = self.lock_unless(dry_run)?;
        let text = self.text()?;
        let mut usage = Usage::load(&self.file)?;
        let sections = self.sections(&text);

        // The section that the fact takes the place of, if any.
        let mut old = sections.iter().rfind(|section| says_the_same(&section.fact.text, &fact.text));
        if let Some(same) = old {
            if same.fact.at.is_none() {
                return Ok(None);
            }
            fact.text.clone_from(&same.fact.text);
        } else if !fact.is_key_guessed {
            // A fact replaces a different one only by a key that was given, and never one that a person wrote.
            old = sections.iter().rfind(|section| section.has_key(&fact.key) && !usage.is_by_hand(&section.fact));
        }
        let mut beside = None;
        if let Some(old) = old {
            fact.key.clone_from(&old.fact.key);
        } else if let Some(other) = sections.iter().find(|section| section.has_key(&fact.key)) {
            beside = Some(other.fact.key.clone());
            fact.key = free_key(&fact, &other.fact, &sections);
        }

        let said = fact.at.unwrap_or_default();
        let last_said = usage.of(&fact.key).map_or(0, |usage| usage.said);
        if said <= last_said || occasion == Occasion::Found && usage.has_stored(&fact.text) {
            return Ok(None);
        }
        let replaced = old.filter(|old| old.fact.text != fact.text);
        if !dry_run {
            if let Some(replaced) = replaced {
                self.set_aside(&text, replaced)?;
            }
            if self.scope == Scope::Private {
                let teaching = if old.is_some() && replaced.is_none() { Teaching::Again } else { Teaching::First };
                self.project.note_taught(Taught::Fact(&fact.text), teaching)?;
            }
            let end = text.lines().count();
            self.splice(&text, old.map_or(end..end, |old| old.lines.clone()), &format::render(&fact))?;
            usage.note_said(&fact, said);
            usage.save(&self.file)?;
        }
        if old.is_some_and(|old| old.fact.text == fact.text && old.fact.kind == fact.kind) {
            return Ok(None);
        }
        Ok(Some(Remembered { fact, scope: self.scope, replaced: replaced.map(|old| old.fact.clone()), beside }))
    }

    /// The facts with this key, and then the earlier values that could still be restored.
    pub fn values_of(&self, key: &str) -> Result<(Vec<Fact>, Vec<Fact>)> {
        let facts = |text: &str| self.sections(text).into_iter().filter(|own| own.has_key(key)).map(|own| own.fact);
        let earlier = Removed::load(&self.file)?.texts().flat_map(facts).collect();
        Ok((facts(&self.text()?).collect(), earlier))
    }

    /// Removes the facts with this key. They can be restored for a while.
    pub fn retire(&self, key: &str) -> Result<()> {
        let _lock = self.lock()?;
        self.remove_sections(key, |text, section| self.set_aside(text, section))
    }

    /// Deletes the facts with this key, and their earlier values.
    pub fn forget(&self, key: &str) -> Result<()> {
        let _lock = self.lock()?;
        let mut removed = Removed::load(&self.file)?;
        removed.purge(key);
        removed.save(&self.file)?;
        self.remove_sections(key, |_, _| Ok(()))
    }

    fn remove_sections(&self, key: &str, before_each: impl Fn(&str, &Section) -> Result<()>) -> Result<()> {
        loop {
            let text = self.text()?;
            let Some(section) = self.section(&text, key) else { return Ok(()) };
            before_each(&text, &section)?;
            self.splice(&text, section.lines, "")?;
        }
    }

    /// Redacts the facts that twiceshy stored. What a person wrote in the file is theirs.
    pub fn redact_again(&self) -> Result<()> {
        let _lock = files::lock(&self.project.home.path(InHome::MemoryLock))?;
        let mut usage = Usage::load(&self.file)?;
        // From the end, so that the earlier sections keep their lines.
        for Section { fact, lines } in self.sections(&self.text()?).into_iter().rev() {
            let text = redact(&fact.text);
            if text == fact.text || usage.is_by_hand(&fact) {
                continue;
            }
            let key = name_without_secrets(&fact.key, &fact.text).unwrap_or_else(|| fact.key.clone());
            let redacted = Fact { key, text, ..fact.clone() };
            usage.carry_over(&fact.key, &redacted);
            usage.save(&self.file)?;
            self.splice(&self.text()?, lines, &format::render(&redacted))?;
        }
        Ok(())
    }

    /// Brings back the fact that was last replaced or outdated under this key.
    /// The fact that has the key now is set aside, and can be restored in turn.
    pub fn restore(&self, key: &str, dry_run: bool) -> Result<Option<Remembered>> {
        let _lock = self.lock_unless(dry_run)?;
        let Some((place, section)) = Removed::load(&self.file)?.latest(key) else { return Ok(None) };
        let Some(fact) = self.sections(&section).pop().map(|section| section.fact) else { return Ok(None) };
        let text = self.text()?;
        let current = self.section(&text, key);
        if !dry_run {
            // In this order a kill leaves a fact in both places, and never in neither.
            if let Some(current) = &current {
                self.set_aside(&text, current)?;
            }
            // A section without a title is the text at the top of the file, and goes back there.
            let line = if section.starts_with("# ") { text.lines().count() } else { 0 };
            self.splice(&text, current.as_ref().map_or(line..line, |current| current.lines.clone()), &section)?;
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

    fn section(&self, text: &str, key: &str) -> Option<Section> {
        self.sections(text).into_iter().find(|section| section.has_key(key))
    }

    pub(super) fn set_aside(&self, text: &str, section: &Section) -> Result<()> {
        let mut removed = Removed::load(&self.file)?;
        removed.add(&section.fact.key, text.lines().collect::<Vec<_>>()[section.lines.clone()].join("\n"));
        removed.save(&self.file)
    }

    /// Puts off the fact's expiry. It writes at most once a day.
    pub fn mark_used(&self, key: &str) -> Result<()> {
        if self.scope == Scope::Team {
            // The team's facts do not expire.
            return Ok(());
        }
        if Usage::load(&self.file)?.of(key).is_some_and(|usage| clock::now() - usage.used.max(usage.said) < DAY) {
            return Ok(());
        }
        let _lock = self.lock()?;
        // Another process may have written before the lock was taken, so the file is read again.
        let mut usage = Usage::load(&self.file)?;
        usage.note_used(key, clock::now());
        usage.save(&self.file)
    }

    pub fn text(&self) -> Result<String> {
        let shown = self.file.display();
        let length = fs::metadata(&self.file).map_or(0, |metadata| metadata.len());
        ensure!(length <= MAX_FILE_BYTES, Error::invalid(format!("{shown} is larger than the limit of 1 MiB")));
        text::decode(&files::read_if_present(&self.file)?.unwrap_or_default())
            .with_context(|| format!("cannot read {shown}"))
    }

    /// Replaces the whole file, unless it has changed since it held `before`.
    pub fn rewrite(&self, before: &str, after: &str) -> Result<()> {
        let shown = self.file.display();
        let _lock = self.lock()?;
        ensure!(
            self.text()? == before,
            Error::conflict(format!("{shown} changed meanwhile, so it was left alone. Your text was:\n{after}"))
        );
        self.write(after)
    }

    pub(super) fn sections(&self, text: &str) -> Vec<Section> {
        let usual = if self.scope == Scope::Global { Kind::User } else { Kind::Project };
        let titled = format::sections(text, usual);
        format::opening(text, &titled, usual).into_iter().chain(titled).collect()
    }

    /// Writes `text` with `section` in place of the lines in `range`, and an empty line on each side of it.
    pub(super) fn splice(&self, text: &str, range: std::ops::Range<usize>, section: &str) -> Result<()> {
        let lines: Vec<&str> = text.lines().collect();
        let (before, after) = (lines[..range.start].join("\n"), lines[range.end..].join("\n"));
        let mut parts = Vec::new();
        for part in [before.trim_end(), section.trim_end(), after.trim_end()] {
            if !part.is_empty() {
                parts.push(format!("{part}\n"));
            }
        }
        self.write(&parts.join("\n"))
    }

    pub(super) fn write(&self, text: &str) -> Result<()> {
        ensure!(
            text.len() as u64 <= MAX_FILE_BYTES,
            Error::invalid(format!("{} would be larger than the limit of 1 MiB", self.file.display()))
        );
        files::replace_text(&self.file, text)
    }

    pub(super) fn lock(&self) -> Result<fs::File> {
        self.project.create().with_context(|| format!("cannot create {}", self.project.folder.display()))?;
        files::lock(&self.project.home.path(InHome::MemoryLock))
    }

    pub(super) fn lock_unless(&self, dry_run: bool) -> Result<Option<fs::File>> {
        if dry_run { Ok(None) } else { self.lock().map(Some) }
    }
}

/// Checks the fact, takes secrets and control characters out of it, and dates it.
pub(super) fn for_storage(fact: &Fact) -> Result<Fact> {
    ensure!(fact.text.contains(char::is_alphanumeric), Error::invalid("the fact is empty"));
    ensure!(
        fact.text.len() <= MAX_FACT_BYTES,
        Error::invalid(format!("a fact may have at most {MAX_FACT_BYTES} bytes"))
    );
    let key = one_line(&redact(&name_without_secrets(&fact.key, &fact.text).unwrap_or_else(|| fact.key.clone())), 80);
    ensure!(!key.is_empty(), Error::invalid("the key is empty"));
    Ok(Fact { key, text: text::printable(redact(&fact.text).trim()), at: fact.at.or(Some(clock::now())), ..*fact })
}

fn says_the_same(a: &str, b: &str) -> bool {
    gist(a) == gist(b)
}

/// What two texts have in common if their words and order are the same, but for determiners, endings and punctuation.
pub(super) fn gist(text: &str) -> (Vec<String>, String) {
    let words = terms(text).into_iter().filter(|term| !text::listed(DETERMINERS, term)).collect();
    // These symbols tell C++ from C#, and `< 3` from `> 3`.
    (words, text.matches(['+', '#', '<', '>', '=']).collect())
}

/// A key for `fact`, whose own is taken by `other`. It ends in a word that tells the two apart, or else in a number.
fn free_key(fact: &Fact, other: &Fact, sections: &[Section]) -> String {
    let taken_words = plain_key(&format!("{} {}", fact.key, other.text));
    let own_words = plain_key(&fact.text);
    let is_distinctive = |word: &&str| (3..20).contains(&word.len()) && !taken_words.contains(word) && *word != "the";
    let words = own_words.split('-').filter(is_distinctive).map(str::to_owned);
    let numbers = (2_u32..).map(|number| number.to_string());
    let mut keys = words.chain(numbers).map(|ending| format!("{}-{ending}", fact.key));
    keys.find(|key| !sections.iter().any(|section| section.has_key(key))).unwrap_or_default()
}
