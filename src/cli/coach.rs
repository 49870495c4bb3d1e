//! `twiceshy coach`.

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_app::proposals::Coached;
use twiceshy_core::text::one_line;
use twiceshy_store::history::Repeat;

use super::options::Changing;
use super::{learn, render};
use crate::ui;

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
    if args.global {
        return render::new_proposals(&app.coach_across_projects(mode)?, args.changing);
    }
    let Coached { new, repeats, cost } = app.coach(None, mode)?;
    if !args.changing.json {
        for Repeat { lesson, conversations, proposal, .. } in &repeats {
            let Some(number) = proposal else { continue };
            say!("Proposal {number}, from {conversations} conversations: {}", one_line(lesson, 120));
        }
    }
    render::new_proposals(&new, args.changing)?;
    if cost.jobs > 0 {
        ui::note(&format!("{} Tell your agent: \"use the twiceshy skill\"", learn::describe(cost)));
    }
    Ok(())
}
