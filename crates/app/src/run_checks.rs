//! The commands that verify a run: which are in force, which the project suggests, and accepting them.

use std::path::PathBuf;

use serde::Serialize;
use twiceshy_core::{Error, Mode};
use twiceshy_flow::checks::{detect, in_force};
use twiceshy_flow::run::require_no_secret;
use twiceshy_store::team::{self, CheckCommands, TeamConfig};
use twiceshy_store::{InProject, git, redact};

use crate::{App, Result};

#[derive(Serialize)]
pub struct RunChecks {
    /// With their secrets masked.
    #[serde(flatten)]
    pub in_force: CheckCommands,
    pub is_trusted: bool,
    /// What the files of the last commit suggest.
    pub detected: CheckCommands,
}

impl App {
    pub fn has_checks(&self) -> Result<bool> {
        Ok(!in_force(&self.project)?.0.checks.is_empty())
    }

    pub fn run_checks(&self) -> Result<RunChecks> {
        let (CheckCommands { setup, checks }, is_trusted) = in_force(&self.project)?;
        let in_force = CheckCommands {
            setup: setup.as_deref().map(redact),
            checks: checks.iter().map(|check| redact(check)).collect(),
        };
        let detected = match git::commit(&self.project.root, "HEAD") {
            Some(commit) => detect::detect(&self.project.root, &commit)?,
            None => CheckCommands::default(),
        };
        Ok(RunChecks { in_force, is_trusted, detected })
    }

    /// Saves commands that the user has agreed to, and returns the file. With `is_shared` that is the repository's
    /// config. Otherwise it is in the home, and the checkout stays as it is.
    pub fn accept_checks(&self, commands: &CheckCommands, is_shared: bool, mode: Mode) -> Result<PathBuf> {
        self.host.require_person()?;
        let (project, config) = (&self.project, TeamConfig::load(&self.project)?);
        if commands.checks.is_empty() && commands.setup.is_none() {
            let error = Error::not_found("the last commit's files suggest no check");
            return Err(error.hint("Name one: twiceshy flow checks accept --check \"YOUR TEST COMMAND\""));
        }
        commands.checks.iter().chain(&commands.setup).try_for_each(|command| require_no_secret(command))?;
        let of_team = CheckCommands::of(config.flow.clone());
        let is_overruled = !of_team.checks.is_empty() && !commands.checks.is_empty()
            || of_team.setup.is_some() && commands.setup.is_some();
        if is_overruled && !is_shared {
            let cause = format!("{} has such commands already, and they come first", team::file(project).display());
            return Err(Error::conflict(cause).hint("Edit that file, or pass --share to replace them."));
        }
        let (file, old) = match is_shared {
            true => (team::file(project), of_team),
            false => (project.path(InProject::FlowChecks), CheckCommands::own(project)?),
        };
        if mode == Mode::Apply {
            let checks = if commands.checks.is_empty() { old.checks } else { commands.checks.clone() };
            let setup = commands.setup.clone().or(old.setup).filter(|setup| !setup.trim().is_empty());
            let was_trusted = config.is_trusted(project);
            project.create()?;
            CheckCommands { setup, checks }.save(&file)?;
            // The user has agreed to these commands, but not to others that the file already named.
            if is_shared && was_trusted {
                TeamConfig::load(project)?.set_trusted(project, true)?;
            }
        }
        Ok(file)
    }
}
