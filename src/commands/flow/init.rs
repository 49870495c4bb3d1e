use anyhow::{Result, ensure};
use serde_json::json;
use twiceshy_flow::executor::Executor;
use twiceshy_flow::layers::LayerMap;
use twiceshy_store::files;

use super::Worker;
use crate::commands::Changing;
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Ask no agent, and go by the files' names
    #[arg(long, conflicts_with_all = ["executor", "command"])]
    skip: bool,
    /// Replace the layers that the repository has
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    worker: Worker,
    #[command(flatten)]
    mode: Changing,
}

pub(super) fn run(context: &Context, args: &Args) -> Result<()> {
    let (project, file) = (&context.project, LayerMap::file(&context.project));
    ensure!(project.is_git(), "{} is not in a git repository.", context.cwd.display());
    ensure!(
        args.force || args.mode.dry_run || !file.exists(),
        "{} is there already. Edit it, or pass --force.",
        file.display()
    );
    let name = if args.skip { "dry-run".to_owned() } else { args.worker.name(context)? };
    let executor = Executor::new(project, &name, args.worker.command.as_deref(), args.worker.timeout)?;
    if !executor.is_dry_run() {
        ui::note(&format!("Asking {name}. With --skip, the files' names alone decide."));
    }
    let layers = LayerMap::classify(project, &executor)?;
    if !args.mode.dry_run {
        files::replace(&file, layers.render().as_bytes())?;
    }
    match args.mode.json {
        true => ui::json(&json!({ "file": file, "layers": layers }))?,
        false => say!(
            "{}",
            ui::plain(format_args!("{}\nThat is {}. Correct it, and commit it.", layers.render(), file.display()))
        ),
    }
    args.mode.say_if_dry();
    Ok(())
}
