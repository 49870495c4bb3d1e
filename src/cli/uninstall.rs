//! `twiceshy uninstall`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::event::Agent;

use super::options::Changing;
use super::prompt;
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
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
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let plan = app.plan_removal(&args.agent, args.delete_data)?;
    let changed: Vec<String> = plan.changed_files().iter().map(|path| path.display().to_string()).collect();
    let data = plan.data.as_deref().filter(|data| !data.is_empty()).map(|data| describe_data(app, data));
    if !args.changing.dry_run {
        let question =
            data.as_ref().map_or("Remove the hooks?".into(), |data| format!("Remove the hooks, and delete {data}?"));
        if (!changed.is_empty() || data.is_some()) && !args.yes && !prompt::confirm(&question, false)? {
            return Ok(());
        }
        app.uninstall(&plan)?;
    }
    let (removed, deleted) =
        if args.changing.dry_run { ("Would remove", "Would delete") } else { ("Removed", "Deleted") };
    args.changing.show(json!({ "changed": changed, "deleted_data": data.is_some() }), || {
        if changed.is_empty() {
            say!("No hooks were installed.");
        } else {
            say!("{removed} twiceshy from:\n  {}", ui::plain(changed.join("\n  ")));
        }
        if let Some(data) = &data {
            say!("{deleted} {}.", ui::plain(data));
        } else if app.home().folder.is_dir() && !args.delete_data {
            let home = ui::plain(app.home().folder.display());
            say!("Your rules and history stay in {home}. To delete them: twiceshy uninstall --delete-data");
        }
    })
}

fn describe_data(app: &App, data: &[PathBuf]) -> String {
    let names: Vec<_> = data.iter().filter_map(|path| path.file_name()).map(|name| name.to_string_lossy()).collect();
    format!("your rules, memory, settings and history in {} ({})", app.home().folder.display(), names.join(", "))
}
