//! `twiceshy uninstall`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::install::OwnData;
use twiceshy_core::event::Agent;

use super::options::Changing;
use super::prompt;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only from this agent
    #[arg(long, conflicts_with = "delete_data")]
    agent: Vec<Agent>,
    /// Also delete your own rules, your memory, settings and history, for good. A repository's rules stay
    #[arg(long)]
    delete_data: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

const MAX_KEPT_SHOWN: usize = 20;
const FOR_GOOD: &str = "This cannot be undone. To keep your rules and memory, run `twiceshy export FILE` first.";

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let plan = app.plan_removal(&args.agent, args.delete_data)?;
    let changed: Vec<String> = plan.changed_files().iter().map(|path| path.display().to_string()).collect();
    let data = plan.data.as_ref().filter(|data| !data.is_empty());
    let asks = !args.changing.dry_run && !args.yes && (!changed.is_empty() || data.is_some());
    if asks {
        if !changed.is_empty() {
            ui::note(&format!("This takes twiceshy out of:\n  {}", ui::plain(changed.join("\n  "))));
        }
        if let Some(data) = data {
            ui::note(&format!("This deletes {}\n{FOR_GOOD}", describe_data(app, data)));
        }
        let question = if data.is_some() { "Remove the hooks, and delete this data?" } else { "Remove the hooks?" };
        if !prompt::confirm(question, false)? {
            return Ok(());
        }
    }
    if !args.changing.dry_run {
        app.uninstall(&plan)?;
    }
    let paths = |paths: &[PathBuf]| json::list(paths, |path| json!(path.to_string_lossy()));
    let report = json!({
        "changed": changed,
        "deleted_data": data.is_some(),
        "deleted": paths(data.map_or(&[], |data| &data.deleted)),
        "trimmed": paths(data.map_or(&[], |data| data.trimmed.as_slice())),
        "kept": paths(plan.data.as_ref().map_or(&[], |data| &data.kept)),
    });
    args.changing.show(report, || {
        if changed.is_empty() {
            say!("No hooks were installed.");
        } else if args.changing.dry_run {
            say!("Would remove twiceshy from:\n  {}", ui::plain(changed.join("\n  ")));
        } else {
            say!("Removed twiceshy from:\n  {}", ui::plain(changed.join("\n  ")));
            say!("To set it up again: twiceshy init");
        }
        let home = ui::plain(app.home().folder.display());
        match data {
            Some(data) if args.changing.dry_run => say!("Would delete {}\n{FOR_GOOD}", describe_data(app, data)),
            Some(data) => say!("Deleted {}\nThis cannot be undone.", describe_data(app, data)),
            None if args.delete_data => say!("twiceshy has no data in {home}."),
            None if app.home().folder.is_dir() => {
                say!("Your rules and history stay in {home}. To delete them: twiceshy uninstall --delete-data");
            }
            None => {}
        }
    })
}

fn describe_data(app: &App, data: &OwnData) -> String {
    let home = &app.home().folder;
    let line = |path: &PathBuf| format!("\n  {}", ui::plain(path.strip_prefix(home).unwrap_or(path).display()));
    let mut text = format!("your rules, memory, settings and history in {}:", ui::plain(home.display()));
    text.extend(data.deleted.iter().map(line));
    text.extend(data.trimmed.iter().map(|file| line(file) + ", but only the facts that twiceshy stored there"));
    if !data.kept.is_empty() {
        text += "\nThese stay, because twiceshy did not make them, or they may hold unmerged work:";
        text.extend(data.kept.iter().take(MAX_KEPT_SHOWN).map(line));
        if data.kept.len() > MAX_KEPT_SHOWN {
            text += &format!("\n  and {} more", data.kept.len() - MAX_KEPT_SHOWN);
        }
    }
    text
}
