//! Giving a rule or a fact to the team.

use std::path::PathBuf;

use twiceshy_core::fact::plain_key;
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Mode};
use twiceshy_memory::facts::StoredFact;
use twiceshy_memory::facts::team::{self, FactSharing, TeamMemory};
use twiceshy_rules::share::{self, Sharing, Wording};

use crate::{App, Result};

impl App {
    pub fn plan_sharing(&self, name: &str, wording: Wording, id: Option<&str>) -> Result<Sharing> {
        Ok(share::plan(&self.project, name, wording, id)?)
    }

    pub fn share(&self, sharing: &Sharing) -> Result<()> {
        Ok(sharing.apply(&self.project)?)
    }

    /// For the narrowest fact with this key in `scope` or a broader one.
    pub fn plan_fact_sharing(&self, key: &str, scope: Scope, wording: Wording) -> Result<FactSharing> {
        for memory in self.memories_from(scope) {
            if let Some(own) = memory.facts()?.into_iter().find(|own| plain_key(&own.fact.key) == plain_key(key)) {
                return Ok(FactSharing::plan(&self.project, own, wording)?);
            }
        }
        if TeamMemory::load(&self.project).has_key(key) {
            return Err(Error::conflict(format!("`{key}` is already the team's")));
        }
        Err(Error::not_found(format!("no fact has the key `{key}`")).hint("`twiceshy memory list` shows them all."))
    }

    /// For this very fact, where several may have its key.
    pub fn plan_sharing_of(&self, own: StoredFact, wording: Wording) -> Result<FactSharing> {
        Ok(FactSharing::plan(&self.project, own, wording)?)
    }

    pub fn share_fact(&self, sharing: &FactSharing) -> Result<()> {
        Ok(sharing.apply(&self.project)?)
    }

    /// Returns the files that are taken out of the repository.
    pub fn unshare_fact(&self, key: &str, mode: Mode) -> Result<Vec<PathBuf>> {
        Ok(team::unshare(&self.project, key, mode.is_dry_run())?)
    }
}
