use std::process::{Command as Process, Stdio};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use twiceshy_store::team::{self, TeamConfig};

use super::Changing;
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Install the Claude Code plugins that the repository's config lists, once you have trusted it
    Install(Changing),
}

pub(crate) fn run(context: &Context, Command::Install(mode): Command) -> Result<()> {
    let (project, config) = (&context.project, TeamConfig::load(&context.project)?);
    let marketplaces = config.plugins.marketplaces.iter().map(|source| vec!["plugin", "marketplace", "add", source]);
    let calls: Vec<Vec<&str>> =
        marketplaces.chain(config.plugins.install.iter().map(|plugin| vec!["plugin", "install", plugin])).collect();
    ensure!(
        !calls.is_empty(),
        "{} lists no plugins. Add `[plugins]` with `install = [\"NAME@MARKETPLACE\"]`.",
        team::file(project).display()
    );
    ensure!(
        !calls.iter().flatten().any(|word| word.starts_with('-')),
        "the name of a plugin or a marketplace cannot start with `-`"
    );
    if !mode.dry_run {
        config.require_trust(project)?;
    }
    for call in &calls {
        let line = format!("claude {}", call.join(" "));
        if !mode.dry_run {
            let output = Process::new("claude").args(call).current_dir(&project.root).stdin(Stdio::null()).output();
            let output = output.context("cannot run `claude`; is Claude Code installed?")?;
            ensure!(
                output.status.success(),
                "`{line}` failed: {}",
                String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim()
            );
        }
        if !mode.json {
            say!("{}", ui::plain(line));
        }
    }
    mode.say_if_dry();
    if mode.json { ui::json(&json!(config.plugins)) } else { Ok(()) }
}
