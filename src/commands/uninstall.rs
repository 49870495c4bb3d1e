use std::fs;

use anyhow::{Context as _, Result};
use serde_json::json;
use twiceshy_agents::ADAPTERS;
use twiceshy_core::event::Agent;

use super::Changing;
use crate::context::{self, Context};
use crate::install::Leaving;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only from this agent
    #[arg(long, conflicts_with = "delete_data")]
    agent: Vec<Agent>,
    /// Also delete your private and global rules, your memory, settings and history. A repository's rules stay
    #[arg(long)]
    delete_data: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let home = context.home();
    let environment = context::environment(home);
    let adapters = ADAPTERS.iter().filter(|adapter| args.agent.is_empty() || args.agent.contains(&adapter.agent()));
    let plans =
        adapters.flat_map(|adapter| adapter.settings(&environment)).map(|settings| Leaving::plan(home, settings));
    let edits: Vec<Leaving> = plans.filter_map(Result::transpose).collect::<Result<_>>()?;
    let data = if args.delete_data { home.own_entries() } else { Vec::new() };
    let names: Vec<_> = data.iter().filter_map(|path| path.file_name()).map(|name| name.to_string_lossy()).collect();
    let doomed =
        format!("your rules, memory, settings and history in {} ({})", home.folder.display(), names.join(", "));
    let question = if data.is_empty() {
        "Remove the hooks?".to_owned()
    } else {
        format!("Remove the hooks, and delete {doomed}?")
    };
    if !args.mode.dry_run {
        if (!edits.is_empty() || !data.is_empty()) && !args.yes && !ui::confirm(&question, false)? {
            return Ok(());
        }
        Leaving::apply_all(&edits, home)?;
        for path in &data {
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
                .with_context(|| format!("cannot delete {}", path.display()))?;
        }
        if args.delete_data {
            // It goes only if it is empty.
            let _ = fs::remove_dir(&home.folder);
        }
    }

    let changed: Vec<String> = edits.iter().map(|edit| edit.path.display().to_string()).collect();
    if args.mode.json {
        return ui::json(&json!({ "changed": changed, "deleted_data": !data.is_empty() }));
    }
    let (removed, deleted) = if args.mode.dry_run { ("Would remove", "Would delete") } else { ("Removed", "Deleted") };
    match changed.is_empty() {
        true => say!("No hooks were installed."),
        false => say!("{removed} twiceshy from:\n  {}", ui::plain(changed.join("\n  "))),
    }
    if !data.is_empty() {
        say!("{deleted} {}.", ui::plain(doomed));
    } else if home.folder.is_dir() && !args.delete_data {
        say!(
            "Your rules and history stay in {}. To delete them: twiceshy uninstall --delete-data",
            ui::plain(home.folder.display())
        );
    }
    Ok(())
}
