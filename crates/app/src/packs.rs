//! Adding, updating and removing packs of rules. Each of these is one operation, which `rule revert` undoes whole.

use twiceshy_core::rule::Scope;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_rules::packs::remote::{self, Difference, Fetched};
use twiceshy_rules::packs::starter::{self, PACKS};
use twiceshy_rules::replay::{self, Replay};
use twiceshy_store::team::{Pin, TeamConfig};

use crate::{App, Result};

pub struct Packs {
    pub starters: Vec<Starter>,
    /// The repository's packs from git, by name.
    pub pinned: Vec<(String, Pin)>,
}

pub struct Starter {
    pub name: &'static str,
    pub description: &'static str,
    pub rules: usize,
    pub is_added: bool,
}

/// A pack from git that has been fetched, and is not pinned yet.
pub struct PackOffer {
    pub pack: Fetched,
    /// Each rule that would change, and what its new form would have matched in the history.
    pub changes: Vec<(Difference, Replay)>,
    /// The repository's pin, if it has the pack already.
    pub pinned: Option<Pin>,
}

impl PackOffer {
    pub fn is_news(&self) -> bool {
        !self.changes.is_empty() || self.pinned.as_ref() != Some(&self.pack.pin)
    }
}

impl App {
    pub fn packs(&self) -> Result<Packs> {
        let (book, mut starters) = (self.rulebook(), Vec::new());
        for pack in PACKS {
            let (rules, is_added) = (pack.rules()?.len(), pack.added(&book).next().is_some());
            starters.push(Starter { name: pack.name, description: pack.description(), rules, is_added });
        }
        Ok(Packs { starters, pinned: TeamConfig::load(&self.project)?.packs.into_iter().collect() })
    }

    /// Returns the rules that were added.
    pub fn add_starter_pack(&self, name: &str, scope: Scope, mode: Mode) -> Result<Vec<ScopedRule>> {
        Ok(starter::find(name)?.add(&self.project, scope, mode)?)
    }

    /// Returns the rules that were removed.
    pub fn remove_starter_pack(&self, name: &str, scope: Scope, mode: Mode) -> Result<Vec<ScopedRule>> {
        Ok(starter::find(name)?.remove(&self.project, scope, mode)?)
    }

    pub fn has_pinned_pack(&self, name: &str) -> Result<bool> {
        Ok(TeamConfig::load(&self.project)?.packs.contains_key(name))
    }

    /// `reference` is a branch, a tag or a commit.
    pub fn fetch_pack(&self, url: &str, reference: Option<&str>, mode: Mode) -> Result<PackOffer> {
        let name = remote::name_of(url);
        let pinned = TeamConfig::load(&self.project)?.packs.remove(&name);
        if pinned.as_ref().is_some_and(|pin| pin.url != url) {
            let error = Error::conflict(format!("there is already another pack called {name}"));
            return Err(error.hint(format!("Remove it first: twiceshy pack remove {name}")));
        }
        self.offer(remote::fetch(&self.project, &name, url, reference)?, pinned, mode)
    }

    /// Fetches the newest commit of one pinned pack, or of all of them.
    pub fn fetch_pack_updates(&self, only: Option<&str>, mode: Mode) -> Result<Vec<PackOffer>> {
        let mut pins = TeamConfig::load(&self.project)?.packs;
        let names = pins.keys().cloned().collect::<Vec<_>>().join(", ");
        if names.is_empty() {
            let error = Error::not_found("this repository has no pack from git");
            return Err(error.hint("Add one with `twiceshy pack add GIT_URL`."));
        }
        if let Some(only) = only.filter(|only| !pins.contains_key(*only)) {
            let error = Error::not_found(format!("this repository has no pack `{only}` from git"));
            return Err(error.hint(format!("It has: {names}")));
        }
        pins.retain(|name, _| only.is_none_or(|only| only == name));
        let fetch = |(name, pin): (String, Pin)| {
            self.offer(remote::fetch(&self.project, &name, &pin.url, pin.reference.as_deref())?, Some(pin), mode)
        };
        pins.into_iter().map(fetch).collect()
    }

    pub fn pin_pack(&self, offer: &PackOffer) -> Result<()> {
        Ok(offer.pack.install(&self.project)?)
    }

    /// Returns the ids of its rules.
    pub fn remove_pinned_pack(&self, name: &str, mode: Mode) -> Result<Vec<String>> {
        Ok(remote::remove(&self.project, name, mode)?)
    }

    fn offer(&self, pack: Fetched, pinned: Option<Pin>, mode: Mode) -> Result<PackOffer> {
        let history = self.history_to_read(mode)?;
        history.fold_project(&self.project)?;
        let mut changes = Vec::new();
        for difference in pack.differences(&self.project)? {
            let replay = match &difference.after {
                Some((_, rule)) => replay::quick(history, &self.project, Scope::Team, rule)?,
                None => Replay::default(),
            };
            changes.push((difference, replay));
        }
        Ok(PackOffer { pack, changes, pinned })
    }
}
