//! Takes in facts from another machine. They only add: a fact that is here is never replaced.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use twiceshy_core::fact::{Fact, plain_key};
use twiceshy_core::text::{one_line, printable};
use twiceshy_core::{Error, Millis};
use twiceshy_store::{clock, redact};

use super::file::{MAX_FILE_BYTES, Memory, gist};
use super::format;
use super::usage::Usage;

/// A fact, and when it was last needed, which puts off its expiry.
pub struct ArrivingFact {
    pub fact: Fact,
    pub needed: Option<Millis>,
}

#[derive(Debug, PartialEq)]
pub enum FactOutcome {
    Added,
    /// It was added under a new key, and the other fact that has this key stays.
    AddedBeside(String),
    Known,
    /// It was here, and the user has since forgotten or replaced it.
    Forgotten,
}

impl Memory<'_> {
    /// Returns each fact with its key here. A fact without a date stays one that a person wrote, and never expires.
    pub fn merge(&self, arriving: &[ArrivingFact], dry_run: bool) -> Result<Vec<(Fact, FactOutcome)>> {
        self.take_in(arriving, true, dry_run)
    }

    /// Adds facts also if they have been here before.
    pub(super) fn add_back<'f>(&self, facts: impl Iterator<Item = &'f Fact>) -> Result<()> {
        let arriving: Vec<_> = facts.map(|fact| ArrivingFact { fact: fact.clone(), needed: None }).collect();
        self.take_in(&arriving, false, false).map(drop)
    }

    fn take_in(
        &self,
        arriving: &[ArrivingFact],
        minds_forgetting: bool,
        dry_run: bool,
    ) -> Result<Vec<(Fact, FactOutcome)>> {
        let _lock = self.lock_unless(dry_run || arriving.is_empty())?;
        let (text, mut usage, now) = (self.text()?, Usage::load(&self.file)?, clock::now());
        let sections = self.sections(&text);
        let mut keys: HashSet<String> = sections.iter().map(|own| plain_key(&own.fact.key)).collect();
        let mut known: HashMap<_, _> = sections.into_iter().map(|own| (gist(&own.fact.text), own.fact.key)).collect();
        let (mut merged, mut added, mut last_numbers) = (Vec::new(), String::new(), HashMap::new());
        let stored_before = usage.stored_texts();
        for ArrivingFact { fact, needed } in arriving {
            let (key, words) = (one_line(&redact(&fact.key), 80), printable(redact(&fact.text).trim()));
            let mut fact = Fact { key, text: words, at: fact.at.map(|at| at.min(now)), ..*fact };
            // Writing may escape a line, and the fact is known by how it reads back.
            if let Some(written) = format::sections(&format::render(&fact), fact.kind).pop() {
                fact.text = written.fact.text;
            }
            let outcome = if let Some(key) = known.get(&gist(&fact.text)) {
                fact.key.clone_from(key);
                FactOutcome::Known
            } else if minds_forgetting && stored_before(&fact.text) {
                FactOutcome::Forgotten
            } else {
                let (wanted, number) = (fact.key.clone(), last_numbers.entry(plain_key(&fact.key)).or_insert(1));
                while !keys.insert(plain_key(&fact.key)) {
                    *number += 1;
                    fact.key = format!("{wanted}-{number}");
                }
                known.insert(gist(&fact.text), fact.key.clone());
                added.extend(["\n", &format::render(&fact)]);
                usage.note_arrived(&fact, needed.unwrap_or(0).min(now));
                if fact.key == wanted { FactOutcome::Added } else { FactOutcome::AddedBeside(wanted) }
            };
            merged.push((fact, outcome));
        }
        let too_large = || Error::invalid(format!("{} would be larger than the limit of 1 MiB", self.file.display()));
        ensure!((text.len() + added.len()) as u64 <= MAX_FILE_BYTES, too_large());
        if !dry_run && !added.is_empty() {
            let end = text.lines().count();
            self.splice(&text, end..end, added.trim_start())?;
            usage.save(&self.file)?;
        }
        Ok(merged)
    }
}
