//! What the operations need from the process that they run in.

use std::ffi::OsStr;
use std::path::PathBuf;

use twiceshy_agents::{ADAPTERS, Adapter, Environment};
use twiceshy_core::Error;

use crate::{App, Result};

#[derive(Clone, Copy)]
pub struct Host {
    /// Reads an environment variable.
    pub variable: fn(&str) -> Option<String>,
    /// Shows a problem that does not end the operation.
    pub warn: fn(&str),
}

impl Host {
    /// A host with no variables that shows nothing, for scratch homes.
    pub const SEALED: Self = Self { variable: |_| None, warn: |_| {} };

    /// Whether the prompt of a headless run counts as the user's own words.
    pub(crate) fn learns_unattended(self) -> bool {
        (self.variable)("TWICESHY_LEARN_UNATTENDED").is_some_and(|value| value == "1")
    }

    pub fn may_update(self) -> bool {
        (self.variable)("TWICESHY_AUTO_UPDATE").is_none_or(|value| value != "0")
    }

    pub(crate) fn model_hub(self) -> String {
        let chosen = (self.variable)("HF_ENDPOINT").filter(|address| !address.is_empty());
        chosen.unwrap_or_else(|| "https://huggingface.co".into())
    }

    pub(crate) fn require_person(self) -> Result<()> {
        if (self.variable)(twiceshy_flow::INSIDE_RUN).is_some() {
            return Err(Error::refused("only a person may do this, and it was asked for from inside a workflow's run"));
        }
        Ok(())
    }

    /// Each place on `PATH` where a file of this name could be.
    pub(crate) fn places_on_path(self, name: &OsStr) -> Vec<PathBuf> {
        let search_path = (self.variable)("PATH").unwrap_or_default();
        std::env::split_paths(&search_path)
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(name))
            .collect()
    }

    pub(crate) fn has_program(self, name: &OsStr) -> bool {
        let search_path = (self.variable)("PATH").unwrap_or_default();
        twiceshy_system::programs::find(name, search_path.as_ref()).is_some()
    }

    /// The variables that the agents' adapters go by.
    pub fn environment(self, home: &twiceshy_store::Home) -> Environment {
        twiceshy_agents::read_environment(home.user.clone().unwrap_or_default(), self.variable)
    }
}

impl App {
    pub fn environment(&self) -> Environment {
        self.host.environment(self.home())
    }

    /// The agents that have a folder in the user's home.
    pub fn agents_in_use(&self) -> Vec<&'static dyn Adapter> {
        let environment = self.environment();
        ADAPTERS.iter().copied().filter(|adapter| adapter.folder(&environment).is_dir()).collect()
    }

    /// Where the agents that are in use look for the user's skills.
    pub fn skills_folders(&self) -> Vec<PathBuf> {
        let environment = self.environment();
        self.agents_in_use().iter().map(|adapter| adapter.skills_folder(&environment)).collect()
    }
}
