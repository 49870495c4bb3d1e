use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_store::config::Config;
use twiceshy_store::history::History;
use twiceshy_update::{Updater, Version};

use super::Changing;
use crate::context::{self, Context};
use crate::{chores, ui};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    task: Task,
    #[command(flatten)]
    mode: Changing,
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

pub(crate) fn run(context: &Context, Args { task, mode }: &Args) -> Result<()> {
    if task.migrate {
        context.home().require_known_format()?;
        return History::open(context.home())?.check();
    }
    let config = Config::load(context.home())?;
    let updater = chores::updater(&context.project, &config)?;
    let current = &updater.version;
    let is_newest = format!("{current} is the newest version.");
    let (data, words) = if task.check || task.now && mode.dry_run {
        let newer = updater.check()?.map(|release| release.version);
        let how = updater.owner().unwrap_or("`twiceshy update --now`");
        (
            json!({ "version": current, "newer": newer }),
            newer.map_or(is_newest, |newer| format!("{newer} is out, and this is {current}. Update it with {how}.")),
        )
    } else if task.now {
        let new = ui::with_progress("{bar:30} {bytes}/{total_bytes}", |progress| updater.now(progress))?;
        let data = json!({ "version": new.as_ref().unwrap_or(current), "changed": new.is_some() });
        (
            data,
            new.map_or(is_newest, |new| format!("Updated from {current} to {new}. Undo: twiceshy update --rollback")),
        )
    } else if let Some(wanted) = &task.rollback {
        let version = updater.roll_back(wanted.as_ref(), mode.dry_run)?;
        (
            json!({ "version": version, "changed": !mode.dry_run }),
            format!("Back at {version}. Automatic updates will pass over {current}."),
        )
    } else if task.enable || task.disable {
        task.enable.then(|| updater.source()).transpose()?;
        if !mode.dry_run {
            Config::set(context.home(), "update.automatic", &task.enable.to_string())?;
        }
        (
            json!({ "automatic": task.enable }),
            format!("Automatic updates are {}.", if task.enable { "on" } else { "off" }),
        )
    } else if task.logs {
        let logs = updater.logs();
        let lines: Vec<String> = logs.iter().map(|(at, message)| format!("{}  {message}", ui::date(*at))).collect();
        let data = logs.iter().map(|(at, message)| json!({ "at": ui::timestamp(*at), "message": message })).collect();
        (data, if lines.is_empty() { "There has been no check yet.".into() } else { lines.join("\n") })
    } else {
        status(&updater)?
    };
    if mode.json {
        return ui::json(&data);
    }
    say!("{}", ui::plain(words));
    mode.say_if_dry();
    Ok(())
}

fn status(updater: &Updater) -> Result<(Value, String)> {
    let (state, kept, config) = (updater.state()?, updater.kept(), updater.config);
    let automatic = match (config.automatic, context::may_update()) {
        (true, true) => format!("on, at most every {} minutes", config.interval_minutes),
        (true, false) => "off, by TWICESHY_AUTO_UPDATE=0".into(),
        (false, _) => "off".into(),
    };
    let lines = [
        Some(format!("Version     {}", updater.version)),
        updater.owner().map(|owner| format!("Managed by  {owner}")),
        Some(format!(
            "Releases    {}",
            updater.source().map_or_else(|error| error.to_string(), |(url, _)| url.to_owned())
        )),
        Some(format!("Automatic   {automatic}")),
        state.last_check.map(|at| format!("Last check  {}", ui::date(at))),
        (state.failures > 0).then(|| format!("Failures    {} in a row; see `twiceshy update --logs`", state.failures)),
        (!kept.is_empty())
            .then(|| format!("Kept        {}", kept.iter().map(Version::to_string).collect::<Vec<_>>().join(", "))),
    ];
    let data = json!({
        "version": updater.version,
        "url": config.url,
        "automatic": config.automatic && context::may_update(),
        "managed_by": updater.owner(),
        "last_check": state.last_check.map(ui::timestamp),
        "failures": state.failures,
        "kept": kept,
    });
    Ok((data, lines.into_iter().flatten().collect::<Vec<_>>().join("\n")))
}
