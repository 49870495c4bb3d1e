//! A repository's own `config.toml`, and the user's trust in the commands that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_core::Error;
use twiceshy_system::net;

use crate::{InHome, InProject, Project, config, files};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamConfig {
    version: Option<twiceshy_core::format::Version>,
    pub packs: BTreeMap<String, Pin>,
    pub plugins: Plugins,
    pub flow: Flow,
}

/// Where a pack of rules comes from, and the commit that the team uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub url: String,
    pub commit: String,
    /// The branch or tag that `pack update` follows.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

/// The Claude Code plugins that the team uses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plugins {
    pub marketplaces: Vec<String>,
    pub install: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flow {
    /// Shell commands that have to succeed.
    pub checks: Vec<String>,
    /// A shell command that prepares a run's worktree.
    pub setup: Option<String>,
    pub executor: Option<String>,
    /// The shell command of the executor `command`.
    pub command: Option<String>,
    pub timeout_seconds: Option<std::num::NonZeroU32>,
}

pub fn file(project: &Project) -> PathBuf {
    project.team_folder().join(InHome::Config.name())
}

impl TeamConfig {
    pub fn load(project: &Project) -> Result<Self> {
        // In the user's home directory, the file there is their own settings.
        if project.team_folder() == project.home.folder {
            return Ok(Self::default());
        }
        let path = file(project);
        Ok(config::from_toml(&config::read(&path)?).map_err(|error| config::in_file(&path, error))?)
    }

    /// Everything that this would have the user's machine run or install.
    pub fn commands(&self) -> Vec<String> {
        let lists = [
            ("add the plugin marketplace", &self.plugins.marketplaces),
            ("install the plugin", &self.plugins.install),
            ("run the check", &self.flow.checks),
        ];
        let mut commands = Vec::new();
        for (action, items) in lists {
            commands.extend(items.iter().map(|item| format!("{action}: {item}")));
        }
        if let Some(command) = &self.flow.command {
            commands.push(format!("run the executor: {command}"));
        }
        if let Some(command) = &self.flow.setup {
            commands.push(format!("set up a run's worktree with: {command}"));
        }
        commands
    }

    /// Whether the user has agreed to exactly these commands.
    pub fn is_trusted(&self, project: &Project) -> bool {
        if self.commands().is_empty() {
            return true;
        }
        let Ok(trusted) = std::fs::read_to_string(trust_file(project)) else { return false };
        self.checksum().is_ok_and(|checksum| checksum == trusted)
    }

    pub fn require_trust(&self, project: &Project) -> Result<()> {
        let path = file(project);
        let cause = format!("{} names commands that you have not trusted, or that have changed since", path.display());
        ensure!(self.is_trusted(project), Error::refused(cause).hint("Look at them with `twiceshy trust`."));
        Ok(())
    }

    pub fn set_trusted(&self, project: &Project, is_trusted: bool) -> Result<()> {
        project.create()?;
        files::replace(&trust_file(project), if is_trusted { self.checksum()? } else { String::new() }.as_bytes())
    }

    /// The checksum covers the wording of `commands`, so new wording there makes every user trust again.
    fn checksum(&self) -> Result<String> {
        net::sha256(&serde_json::to_vec(&self.commands())?[..])
    }
}

fn trust_file(project: &Project) -> PathBuf {
    project.path(InProject::Trusted)
}

/// The commands that verify a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckCommands {
    pub setup: Option<String>,
    pub checks: Vec<String>,
}

impl CheckCommands {
    /// What the user has accepted for themselves. It is kept in the home, so that their checkout stays clean.
    pub fn own(project: &Project) -> Result<Self> {
        Ok(Self::of(Self::load_own(project)?.flow))
    }

    fn load_own(project: &Project) -> Result<TeamConfig> {
        let path = project.path(InProject::FlowChecks);
        Ok(config::from_toml(&config::read(&path)?).map_err(|error| config::in_file(&path, error))?)
    }

    /// A blank command is none.
    pub fn of(mut flow: Flow) -> Self {
        flow.checks.retain(|check| !check.trim().is_empty());
        Self { setup: flow.setup.filter(|setup| !setup.trim().is_empty()), checks: flow.checks }
    }

    /// Writes the commands under `[flow]` in `file`. Comments, layout and other settings stay.
    pub fn save(&self, file: &Path) -> Result<()> {
        let mut document: toml_edit::DocumentMut = config::read(file)?.parse()?;
        let flow = document.entry("flow").or_insert(toml_edit::table());
        if let Some(setup) = &self.setup {
            flow["setup"] = toml_edit::value(setup);
        } else if let Some(flow) = flow.as_table_like_mut() {
            flow.remove("setup");
        }
        flow["checks"] = toml_edit::value(toml_edit::Array::from_iter(&self.checks));
        files::replace_text(file, &document.to_string())
    }
}

/// The text of the config with this pin, or without the pack for `None`. Comments and layout stay.
pub fn with_pin(project: &Project, name: &str, pin: Option<&Pin>) -> Result<String> {
    let mut document: toml_edit::DocumentMut = config::read(&file(project))?.parse()?;
    let mut implicit = toml_edit::Table::new();
    implicit.set_implicit(true);
    let packs = document
        .entry("packs")
        .or_insert(implicit.into())
        .as_table_like_mut()
        .ok_or_else(|| Error::invalid("`packs` is not a table"))?;
    match pin {
        Some(Pin { url, commit, reference }) => {
            let fields = [("url", Some(url)), ("ref", reference.as_ref()), ("commit", Some(commit))];
            let table = toml_edit::Table::from_iter(fields.into_iter().filter_map(|(key, value)| Some((key, value?))));
            packs.insert(name, table.into());
        }
        None => drop(packs.remove(name)),
    }
    Ok(document.to_string())
}

#[cfg(test)]
mod tests {
    use twiceshy_core::ErrorKind;

    use super::*;
    use crate::scratch;

    #[test]
    fn trust_ends_when_a_command_changes() {
        let (_folder, project) = scratch::project();
        let load = || TeamConfig::load(&project).unwrap();
        let set = |setup: Option<&str>, check: &str| {
            CheckCommands { setup: setup.map(Into::into), checks: vec![check.into()] }.save(&file(&project)).unwrap()
        };
        set(None, "make test");
        assert!(!load().is_trusted(&project));
        load().set_trusted(&project, true).unwrap();
        assert!(load().is_trusted(&project));
        assert_eq!(load().commands(), ["run the check: make test"], "a stored trust is a checksum of these words");
        set(Some("make deps"), "make test");
        assert!(!load().is_trusted(&project));
        set(None, "make deploy");
        assert_eq!(Error::from(load().require_trust(&project).unwrap_err()).kind, ErrorKind::Refused);
    }
}
