//! `twiceshy update`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_store::clock;
use twiceshy_update::{Owner, Updater, Version};

use super::options::Changing;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    task: Task,
    #[command(flatten)]
    changing: Changing,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Task {
    /// Say whether there is a newer version
    #[arg(long)]
    check: bool,
    /// Install the newest version
    #[arg(long)]
    now: bool,
    /// Show the version, the settings and the last check; this is the default
    #[arg(long)]
    status: bool,
    /// Update in the background when a conversation starts
    #[arg(long)]
    enable: bool,
    /// Stop doing so
    #[arg(long)]
    disable: bool,
    /// Go back to the version before this one, or to another that was kept
    #[arg(long, value_name = "VERSION")]
    rollback: Option<Option<Version>>,
    /// Show what earlier checks and updates did
    #[arg(long)]
    logs: bool,
    /// Every release's updater calls this on the binary that it has just put in place.
    #[arg(long, hide = true)]
    migrate: bool,
}

pub(super) fn run(app: &App, Args { task, changing }: &Args) -> Result<()> {
    if task.migrate {
        return Ok(app.migrate()?);
    }
    let config = app.config()?;
    let updater = app.updater(&config)?;
    if task.check || task.now && changing.dry_run {
        check(&updater, *changing)
    } else if task.now {
        install(&updater, *changing)
    } else if let Some(wanted) = &task.rollback {
        let version = updater.roll_back(wanted.as_ref(), changing.dry_run)?;
        let in_words = || say!("Back at {version}. Automatic updates will pass over {}.", updater.version);
        changing.show(json!({ "version": version, "changed": !changing.dry_run }), in_words)
    } else if task.enable || task.disable {
        app.set_automatic_updates(task.enable, changing.mode())?;
        let state = if task.enable { "on" } else { "off" };
        changing.show(json!({ "automatic": task.enable }), || say!("Automatic updates are {state}."))
    } else if task.logs {
        logs(&updater, *changing)
    } else {
        status(&updater, app.host.may_update(), *changing)
    }
}

fn check(updater: &Updater, changing: Changing) -> Result<()> {
    let (current, newer) = (&updater.version, updater.check()?.map(|release| release.version));
    let how = updater.owner().map_or("`twiceshy update --now`".into(), Owner::how);
    changing.show(json!({ "version": current, "newer": newer }), || match &newer {
        Some(newer) => say!("{newer} is out, and this is {current}. Update it with {how}."),
        None => say!("{current} is the newest version."),
    })
}

fn install(updater: &Updater, changing: Changing) -> Result<()> {
    let new = ui::with_progress("{bar:30} {bytes}/{total_bytes}", |progress| updater.now(progress))?;
    let current = &updater.version;
    changing.show(json!({ "version": new.as_ref().unwrap_or(current), "changed": new.is_some() }), || match &new {
        Some(new) => say!("Updated from {current} to {new}. Undo: twiceshy update --rollback"),
        None => say!("{current} is the newest version."),
    })
}

fn logs(updater: &Updater, changing: Changing) -> Result<()> {
    let logs = updater.logs();
    changing.show(json::list(&logs, |(at, message)| json!({ "at": json::time(*at), "message": message })), || {
        ui::table(logs.iter().map(|(at, message)| [clock::local_time(*at), ui::plain(message)]));
        if logs.is_empty() {
            say!("There has been no check yet.");
        }
    })
}

fn status(updater: &Updater, may_update: bool, changing: Changing) -> Result<()> {
    let (state, kept, config, owner) = (updater.state()?, updater.kept(), updater.config, updater.owner());
    let data = json!({
        "version": updater.version,
        "url": config.url,
        "automatic": config.automatic && may_update,
        "managed_by": owner.map(|owner| owner.name),
        "last_check": state.last_check.map(json::time),
        "failures": state.failures,
        "kept": kept,
    });
    let automatic = match (config.automatic, may_update) {
        (true, true) => format!("on, at most every {} minutes", config.interval_minutes),
        (true, false) => "off, by TWICESHY_AUTO_UPDATE=0".into(),
        (false, _) => "off".into(),
    };
    let failures = format!("{} in a row; see `twiceshy update --logs`", state.failures);
    let kept: Vec<String> = kept.iter().map(Version::to_string).collect();
    let rows = [
        ("Version", Some(updater.version.to_string())),
        ("Managed by", owner.map(|owner| owner.name.into())),
        ("Update with", owner.filter(|owner| owner.command.is_some()).map(Owner::how)),
        ("Releases", Some(updater.source().map_or_else(|error| error.to_string(), |(url, _)| url.to_owned()))),
        ("Automatic", Some(automatic)),
        ("Last check", state.last_check.map(clock::local_time)),
        ("Failures", (state.failures > 0).then_some(failures)),
        ("Kept", (!kept.is_empty()).then(|| kept.join(", "))),
    ];
    changing
        .show(data, || ui::table(rows.into_iter().filter_map(|(label, text)| Some([label.into(), ui::plain(text?)]))))
}
