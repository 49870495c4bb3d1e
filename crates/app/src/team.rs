//! What a repository's config would have the user's machine run, and the user's trust in that.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Context;
use twiceshy_core::{Error, Mode};
use twiceshy_store::team::{self, Plugins, TeamConfig};

use crate::{App, Result};

pub struct Trust {
    pub file: PathBuf,
    pub commands: Vec<String>,
    pub is_trusted: bool,
    /// The config as it was shown. Trust is given to this, and not to what the file holds a moment later.
    config: TeamConfig,
}

impl App {
    pub fn trust(&self) -> Result<Trust> {
        self.host.require_person()?;
        let config = TeamConfig::load(&self.project)?;
        let is_trusted = config.is_trusted(&self.project);
        Ok(Trust { file: team::file(&self.project), commands: config.commands(), is_trusted, config })
    }

    pub fn set_trusted(&self, shown: &mut Trust, is_trusted: bool) -> Result<()> {
        shown.config.set_trusted(&self.project, is_trusted)?;
        shown.is_trusted = is_trusted;
        Ok(())
    }

    /// Has Claude Code install the plugins that the config lists. `done` is told of each command line that succeeded.
    pub fn install_plugins(&self, mode: Mode, done: &dyn Fn(&str)) -> Result<Plugins> {
        let config = TeamConfig::load(&self.project)?;
        let Plugins { marketplaces, install } = &config.plugins;
        if marketplaces.is_empty() && install.is_empty() {
            let error = Error::not_found(format!("{} lists no plugins", team::file(&self.project).display()));
            return Err(error.hint("Add `[plugins]` with `install = [\"NAME@MARKETPLACE\"]`."));
        }
        if marketplaces.iter().chain(install).any(|name| name.starts_with('-')) {
            return Err(Error::invalid("the name of a plugin or a marketplace cannot start with `-`"));
        }
        if mode == Mode::Apply {
            config.require_trust(&self.project)?;
        }
        let additions = marketplaces.iter().map(|source| vec!["plugin", "marketplace", "add", source]);
        for arguments in additions.chain(install.iter().map(|plugin| vec!["plugin", "install", plugin])) {
            let line = format!("claude {}", arguments.join(" "));
            if mode == Mode::Apply {
                let output = twiceshy_system::programs::startable(Command::new("claude"))
                    .args(arguments)
                    .current_dir(&self.project.root)
                    .stdin(Stdio::null())
                    .output();
                let output = output.context(Error::system("cannot run `claude`").hint("Is Claude Code installed?"))?;
                if !output.status.success() {
                    let printed = [output.stderr, output.stdout].concat();
                    return Err(Error::system(format!(
                        "`{line}` failed: {}",
                        String::from_utf8_lossy(&printed).trim()
                    )));
                }
            }
            done(&line);
        }
        Ok(config.plugins)
    }
}
