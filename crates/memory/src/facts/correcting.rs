//! Changes that a person makes to one fact which they have in front of them.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::fact::{Fact, Kind, plain_key};
use twiceshy_store::clock;

use super::file::{Memory, for_storage, gist};
use super::format;
use super::removed::Removed;
use super::usage::Usage;

impl Memory<'_> {
    /// Gives `old` new words, and returns it as it now reads. The old words can be restored for a while.
    pub fn reword(&self, old: &Fact, text: &str, kind: Kind) -> Result<Fact> {
        let checked = for_storage(&Fact { text: text.to_owned(), ..old.clone() })?;
        // A fact that was written by hand stays without a date, so that it never expires.
        let new = Fact { kind, text: checked.text, at: old.at.map(|_| clock::now()), ..old.clone() };
        self.exchange(old, Some(&new), old.text != new.text)?;
        Ok(self.sections(&format::render(&new)).pop().map_or(new, |section| section.fact))
    }

    /// Takes back the change that made `current`. `earlier` is what stood in its place, if anything did.
    pub fn revert(&self, current: &Fact, earlier: Option<&Fact>) -> Result<()> {
        self.exchange(current, earlier, false)
    }

    fn exchange(&self, old: &Fact, new: Option<&Fact>, sets_aside: bool) -> Result<()> {
        let _lock = self.lock()?;
        let text = self.text()?;
        let section = self.sections(&text).into_iter().rfind(|section| section.fact == *old);
        let section = section.ok_or_else(|| Error::conflict("the fact changed meanwhile, so it was left alone"))?;
        if sets_aside {
            self.set_aside(&text, &section)?;
        }
        self.splice(&text, section.lines, &new.map(format::render).unwrap_or_default())?;
        if let Some(new) = new.filter(|new| new.at.is_some()) {
            let mut usage = Usage::load(&self.file)?;
            usage.carry_over(&old.key, new);
            usage.save(&self.file)?;
        }
        Ok(())
    }

    /// Writes facts that were forgotten as they were, unless their key has been given to another since.
    pub fn put_back(&self, facts: &[Fact]) -> Result<()> {
        let _lock = self.lock()?;
        let text = self.text()?;
        let sections = self.sections(&text);
        let is_free = |fact: &Fact| !sections.iter().any(|section| section.has_key(&fact.key));
        ensure!(facts.iter().all(is_free), Error::conflict("another fact has that key now, and was left alone"));
        let (end, written) = (text.lines().count(), facts.iter().map(format::render).collect::<Vec<_>>());
        self.splice(&text, end..end, &written.join("\n"))
    }

    /// What `restore` would bring back for each key, the latest first, unless one of `known` says the same.
    pub fn restorable<'k>(&self, known: impl Iterator<Item = &'k Fact>) -> Result<Vec<Fact>> {
        let removed = Removed::load(&self.file)?;
        let mut facts: Vec<Fact> = removed.texts().filter_map(|text| Some(self.sections(text).pop()?.fact)).collect();
        if !facts.is_empty() {
            let (known, mut keys): (HashSet<_>, _) = (known.map(|fact| gist(&fact.text)).collect(), HashSet::new());
            facts.reverse();
            facts.retain(|fact| keys.insert(plain_key(&fact.key)) && !known.contains(&gist(&fact.text)));
        }
        Ok(facts)
    }
}
