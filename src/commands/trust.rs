use anyhow::Result;
use serde_json::json;
use twiceshy_store::team::{self, TeamConfig};

use super::Changing;
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    crate::context::require_person()?;
    let (project, config) = (&context.project, TeamConfig::load(&context.project)?);
    let commands = config.commands();
    if !args.mode.json && !commands.is_empty() {
        say!("{} would have twiceshy:", ui::plain(team::file(project).display()));
        commands.iter().for_each(|command| say!("  {}", ui::plain(command).replace('\n', "\n    ")));
    }
    let is_wanted = || {
        Ok::<_, anyhow::Error>(
            args.revoke || args.yes || config.is_trusted(project) || ui::confirm("Trust this?", false)?,
        )
    };
    if !args.mode.dry_run && !commands.is_empty() && is_wanted()? {
        config.set_trusted(project, !args.revoke)?;
    }
    match config.is_trusted(project) {
        is_trusted if args.mode.json => ui::json(&json!({ "commands": commands, "trusted": is_trusted }))?,
        _ if commands.is_empty() => say!("This repository's config names no commands, so there is nothing to trust."),
        true => say!("Trusted, until any of these changes."),
        false => say!("Not trusted."),
    }
    Ok(())
}
