use anyhow::{Context as _, Result};
use serde_json::json;
use twiceshy_embed::Model;
use twiceshy_recall::model;
use twiceshy_store::config::Config;

use super::Changing;
use crate::context::{self, Context};
use crate::{ui, upkeep};

/// The rest of a long history is embedded after later turns.
const PASSAGES: usize = 2000;

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// Download and convert the model again, also if it is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let (home, config) = (context.home(), Config::load(context.home())?);
    let name = &config.recall.model;
    let present = model::open(home, &config).ok().flatten().filter(|model| !args.force && Model::is_whole(model));
    let was_there = present.is_some();
    if !args.mode.dry_run {
        let install = || {
            ui::with_progress("Downloading {wide_bar} {bytes}/{total_bytes}", |progress| {
                model::install(home, &config, &context::hub(), progress)
            })
        };
        let model = present.map_or_else(install, Ok).context("the model was not installed, and nothing else has changed. Run `twiceshy warmup` again to go on from where it stopped")?;
        let history = context.history()?;
        ui::with_progress("Indexing {wide_bar} {pos}/{len}", |progress| {
            upkeep::index(&context.project, &history, Some(&model), PASSAGES, progress)
        })?;
    }
    if args.mode.json {
        return ui::json(&json!({ "model": name, "file": model::file(home, &config), "installed": !was_there }));
    }
    match (was_there, args.mode.dry_run) {
        (false, true) => say!("Would install {}.", ui::plain(name)),
        _ => say!("{} is ready. Rules and facts are now found by meaning as well as by words.", ui::plain(name)),
    }
    Ok(())
}
