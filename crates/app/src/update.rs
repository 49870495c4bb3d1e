//! Updating twiceshy itself.

use std::path::PathBuf;

use anyhow::Context;
use twiceshy_core::Mode;
use twiceshy_store::config::Config;
use twiceshy_system::folders::RealPath;
use twiceshy_update::{Updater, Version};

use crate::{App, Result};

impl App {
    /// The updater for the running binary. Its methods check, install and roll back.
    pub fn updater<'a>(&'a self, config: &'a Config) -> Result<Updater<'a>> {
        Ok(Updater { home: self.home(), config: &config.update, binary: own_path()?, version: own_version()? })
    }

    /// Switching it on fails unless the settings name a source of releases.
    pub fn set_automatic_updates(&self, is_on: bool, mode: Mode) -> Result<()> {
        let config = self.config()?;
        if is_on {
            self.updater(&config)?.source()?;
        }
        if mode == Mode::Apply {
            Config::set(self.home(), "update.automatic", &is_on.to_string())?;
        }
        Ok(())
    }

    /// Brings the stored data to this version's format, and checks it.
    pub fn migrate(&self) -> Result<()> {
        self.home().require_known_format()?;
        // If this fails the earlier version comes back, and it has to find the home as it left it.
        self.stored_history()?.check()?;
        self.tell_at_next_hook(&self.upgrade_home()?)
    }
}

/// With links resolved.
pub(crate) fn own_path() -> anyhow::Result<PathBuf> {
    std::env::current_exe().and_then(|path| path.real_path()).context("cannot find this program's own path")
}

pub(crate) fn own_version() -> anyhow::Result<Version> {
    env!("CARGO_PKG_VERSION").parse().context("this build has no valid version")
}
