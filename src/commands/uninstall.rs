use std::fs;

use anyhow::{Context as _, Result};
use serde_json::json;
use twiceshy_agents::ADAPTERS;
use twiceshy_store::backup::Backup;
use twiceshy_store::files;

use super::Changing;
use super::init::read_settings;
use crate::context::{self, Context};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also delete your private and global rules, and your history. A repository's rules stay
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
    let mut edits = Vec::new();
    for settings in ADAPTERS.iter().flat_map(|adapter| adapter.settings(&environment)) {
        let Some(current) = read_settings(&settings.path)?.filter(|text| text.contains("twiceshy")) else { continue };
        let restored = match Backup::of(home, &settings.path).original(&current) {
            Some(original) => original,
            None => (settings.uninstall)(&current)
                .with_context(|| format!("nothing was changed; mend {} first", settings.path.display()))?,
        };
        if restored.as_ref() != Some(&current) {
            edits.push((settings.path, restored));
        }
    }
    let data = if args.delete_data { home.own_entries() } else { Vec::new() };
    let question = if data.is_empty() {
        "Remove the hooks?".to_owned()
    } else {
        format!("Remove the hooks, and delete your rules and history in {}?", home.folder.display())
    };
    if !args.mode.dry_run {
        if (!edits.is_empty() || !data.is_empty()) && !args.yes && !ui::confirm(&question, false)? {
            return Ok(());
        }
        for (path, restored) in &edits {
            match restored {
                Some(text) => files::replace(path, text.as_bytes())?,
                None => fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?,
            }
        }
        for path in &data {
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
                .with_context(|| format!("cannot delete {}", path.display()))?;
        }
        // These go only if they are empty.
        let emptied = edits.iter().filter(|(_, restored)| restored.is_none()).filter_map(|(path, _)| path.parent());
        emptied
            .filter(|folder| *folder != environment.user_home)
            .chain(args.delete_data.then_some(home.folder.as_path()))
            .for_each(|folder| drop(fs::remove_dir(folder)));
    }
    let changed: Vec<String> = edits.iter().map(|(path, _)| path.display().to_string()).collect();
    if args.mode.json {
        return ui::json(&json!({ "changed": changed, "deleted_data": !data.is_empty() }));
    }
    let (removed, deleted) = if args.mode.dry_run { ("Would remove", "Would delete") } else { ("Removed", "Deleted") };
    match changed.is_empty() {
        true => say!("No hooks were installed."),
        false => say!("{removed} twiceshy from {}.", ui::plain(changed.join(", "))),
    }
    if !data.is_empty() {
        say!("{deleted} your rules and history in {}.", ui::plain(home.folder.display()));
    } else if home.folder.is_dir() && !args.delete_data {
        say!(
            "Your rules and history stay in {}. To delete them: twiceshy uninstall --delete-data",
            ui::plain(home.folder.display())
        );
    }
    Ok(())
}
