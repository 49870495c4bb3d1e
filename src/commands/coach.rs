use anyhow::Result;
use twiceshy_learn::coach;

use super::{Changing, propose};
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Propose global rules, from lessons that two or more projects have
    #[arg(long)]
    global: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let history = context.history()?;
    let ideas = match args.global {
        true => coach::across_projects(&history, &context.home().projects())?,
        false => {
            let repeated = coach::recurring(&history, &context.project, coach::MIN_RECURRENCE)?;
            repeated.into_iter().chain(crate::upkeep::ideas_from_memory(&context.project, &history)?).collect()
        }
    };
    propose(context, "coach", ideas, args.mode)
}
