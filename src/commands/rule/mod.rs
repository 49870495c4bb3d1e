mod edit;
mod look;
mod record;

use std::process::ExitCode;

use anyhow::Result;
use twiceshy_core::rule::Action;

use super::{Changing, Report};
use crate::context::Context;

pub(super) use edit::in_editor;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the rules in force
    List {
        /// Also those that are switched off or replaced
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        report: Report,
    },
    /// Show one rule, with its standing and effect
    Show {
        /// As `rule list` shows it
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// Open a rule in $VISUAL or $EDITOR; it is saved only if it still loads
    Edit {
        /// As `rule list` shows it
        id: String,
        /// Only change the action: block, ask, warn, suggest or passive
        #[arg(long)]
        action: Option<Action>,
        #[command(flatten)]
        mode: Changing,
    },
    /// Try rules on their examples; exits with 1 if one fails or does not load
    Test {
        /// Every rule when left out
        id: Option<String>,
        #[command(flatten)]
        report: Report,
    },
    /// Show what a rule would have stopped in your history, before and after you taught it
    Replay {
        /// As `rule list` shows it
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// Move one of your rules into the repository, for the whole team
    Share {
        /// As `rule list` shows it
        id: String,
        /// Ask nothing
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        mode: Changing,
    },
    /// Switch a rule off, and keep its file
    Disable(Change),
    /// Switch a rule on again
    Enable(Change),
    /// List the changes that were made to a rule
    History {
        /// As `rule list` shows it
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// Undo the latest change to a rule
    Revert(Change),
}

#[derive(clap::Args)]
pub(crate) struct Change {
    /// As `rule list` shows it
    id: String,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::List { all, report } => look::list(context, all, report)?,
        Command::Show { id, report } => look::show(context, &id, report)?,
        Command::Test { id, report } => return look::test(context, id.as_deref(), report),
        Command::Replay { id, report } => look::replay(context, &id, report)?,
        Command::Share { id, yes, mode } => edit::share(context, &id, yes, mode)?,
        Command::History { id, report } => record::history(context, &id, report)?,
        Command::Edit { id, action: None, mode } => edit::edit(context, &id, mode)?,
        Command::Edit { id, action: Some(action), mode } => {
            edit::amend(context, &id, mode, &format!("set to {action}"), |spec| spec.action = Some(action))?
        }
        Command::Disable(Change { id, mode }) => {
            edit::amend(context, &id, mode, "switched off", |spec| spec.enabled = Some(false))?
        }
        Command::Enable(Change { id, mode }) => {
            edit::amend(context, &id, mode, "switched on", |spec| spec.enabled = None)?
        }
        Command::Revert(Change { id, mode }) => edit::revert(context, &id, mode)?,
    }
    Ok(ExitCode::SUCCESS)
}
