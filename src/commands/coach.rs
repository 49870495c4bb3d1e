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
        false => crate::upkeep::coaching(&context.project, &history)?,
    };
    propose(context, "coach", ideas, args.mode)
}
