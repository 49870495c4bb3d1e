//! Pruning and updating. A conversation's start sets them going when they are due, in a process that nobody waits for.
//! Like any command, that process first upgrades an older home.

use twiceshy_learn::jobs;
use twiceshy_memory::facts::Memory;
use twiceshy_memory::search::SearchIndex;
use twiceshy_store::config::Config;
use twiceshy_store::{faults, retention};
use twiceshy_system::detach;

use crate::background::{DEADLINE_SECONDS, tell_later};
use crate::{App, Result};

impl App {
    pub(crate) fn start_housekeeping(&self, config: &Config) -> Result<()> {
        self.home().require_known_format()?;
        // `doctor` reports a home that stays open.
        let _ = self.home().make_private();
        if retention::claim_daily_run(self.home()) {
            self.start_detached(&["housekeeping", "--prune"])?;
        } else if self.home().needs_upgrade() || self.is_update_due(config)? {
            self.start_detached(&["housekeeping"])?;
        }
        self.look_for_newer_packages();
        Ok(())
    }

    pub fn keep_house(&self, prunes: bool) -> Result<()> {
        detach::set_deadline(DEADLINE_SECONDS);
        let config = self.config()?;
        if prunes && let Err(error) = self.prune(&config) {
            faults::log(self.home(), &format!("pruning failed: {error}"));
        }
        if let Err(error) = self.refresh_own_skill() {
            faults::log(self.home(), &format!("the skill could not be updated: {error}"));
        }
        if self.is_update_due(&config)? {
            tell_later(&self.project, &self.updater(&config)?.in_background()?)?;
        }
        Ok(())
    }

    fn prune(&self, config: &Config) -> Result<()> {
        let history = self.stored_history()?;
        self.home().prune_merged_projects()?;
        for project in self.home().projects() {
            Memory::both(&project).iter().try_for_each(Memory::prune)?;
            jobs::prune_marks(history, &project)?;
        }
        if retention::prune(self.home(), history, &config.retention)? > 0 {
            // The search index has its own copy of what was said, and drops it when it is opened.
            SearchIndex::with(&self.project, history, None, |_| Ok(()))?;
        }
        Ok(())
    }

    fn is_update_due(&self, config: &Config) -> Result<bool> {
        Ok(config.update.automatic && self.host.may_update() && self.updater(config)?.is_due()?)
    }
}
