//! `twiceshy warmup`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;

use super::options::Changing;
use crate::ui;

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Download and convert the model again, also if it is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let name = app.config()?.recall.model;
    let installs = args.force || !app.has_model()?;
    if !args.changing.dry_run {
        if installs {
            ui::with_progress("Downloading {wide_bar} {bytes}/{total_bytes}", |progress| app.install_model(progress))?;
        }
        ui::with_progress("Indexing {wide_bar} {pos}/{len}", |progress| app.warm_up(progress))?;
    }
    args.changing.show(json!({ "model": name, "file": app.model_file()?, "installed": installs }), || {
        if installs && args.changing.dry_run {
            say!("Would install {}.", ui::plain(&name));
        } else {
            say!("{} is ready. Rules and facts are now found by meaning as well as by words.", ui::plain(&name));
        }
    })
}
