//! `twiceshy coach`.

use anyhow::Result;
use twiceshy_app::App;

use super::options::Changing;
use super::render;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Propose global rules, from lessons that two or more projects have
    #[arg(long)]
    global: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let mode = args.changing.mode();
    let new = if args.global { app.coach_across_projects(mode)? } else { app.coach(None, mode)? };
    render::new_proposals(&new, args.changing)
}
