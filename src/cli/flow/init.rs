//! `twiceshy flow init`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::workflow::ExecutorChoice;

use super::options::ExecutorOptions;
use crate::cli::options::Changing;
use crate::ui;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Ask no agent, and go by the files' names
    #[arg(long, conflicts_with_all = ["executor", "command"])]
    skip: bool,
    /// Replace the layers that the repository has
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    executor: ExecutorOptions,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let executor = if args.skip { ExecutorChoice::dry_run() } else { args.executor.chosen() };
    let announce = |name: &str| ui::note(&format!("Asking {name}. With --skip, the files' names alone decide."));
    let (layers, file) = app.sort_into_layers(&executor, args.force, args.changing.mode(), &announce)?;
    args.changing.show(json!({ "file": file, "layers": layers }), || {
        say!("{}\nThat is {}. Correct it, and commit it.", ui::plain(layers.render()), ui::plain(file.display()));
    })
}
