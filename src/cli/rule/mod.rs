//! `twiceshy rule`.

mod edit;
mod show;

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_app::rules::Setting;
use twiceshy_core::rule::Action;

use super::Next;
use super::options::{Changing, Report};

#[derive(clap::Subcommand)]
pub(super) enum Command {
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
        /// As `rule list` shows it, or as SCOPE:ID where two scopes have that id
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// Open a rule in $VISUAL or $EDITOR; it is saved only if it still loads
    Edit {
        /// As `rule list` shows it, or as SCOPE:ID where two scopes have that id
        id: String,
        /// Only change the action: block, ask, warn, suggest or passive
        #[arg(long)]
        action: Option<Action>,
        #[command(flatten)]
        changing: Changing,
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
        /// As `rule list` shows it, or as SCOPE:ID where two scopes have that id
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// Move one of your rules into the repository, for the whole team
    Share {
        /// As `rule list` shows it, or as SCOPE:ID where two scopes have that id
        id: String,
        /// Its id for the team
        #[arg(long = "id", value_name = "NEW_ID")]
        new_id: Option<String>,
        #[command(flatten)]
        options: super::share::Options,
    },
    /// Switch a rule off, and keep its file
    Disable(Change),
    /// Switch a rule on again
    Enable(Change),
    /// List the changes that were made to a rule
    History {
        /// As `rule list` shows it, or as SCOPE:ID where two scopes have that id
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// Undo the latest operation that changed a rule, with all else that it changed; a new rule is removed
    Revert(Change),
    /// Do again what `rule revert` has undone
    Redo(Change),
}

#[derive(clap::Args)]
pub(super) struct Change {
    /// As `rule list` shows it, or as SCOPE:ID where two scopes have that id
    id: String,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, command: Command) -> Result<Next> {
    match command {
        Command::List { all, report } => show::list(app, all, report)?,
        Command::Show { id, report } => show::details(app, &id, report)?,
        Command::Test { id, report } => return show::test(app, id.as_deref(), report),
        Command::Replay { id, report } => show::replay(app, &id, report)?,
        Command::History { id, report } => show::history(app, &id, report)?,
        Command::Share { id, new_id, options } => super::share::rule(app, &id, new_id.as_deref(), &options)?,
        Command::Edit { id, action: None, changing } => edit::in_editor(app, &id, changing)?,
        Command::Edit { id, action: Some(action), changing } => edit::set(app, &id, Setting::Action(action), changing)?,
        Command::Disable(Change { id, changing }) => edit::set(app, &id, Setting::SwitchOff, changing)?,
        Command::Enable(Change { id, changing }) => edit::set(app, &id, Setting::SwitchOn, changing)?,
        Command::Revert(Change { id, changing }) => edit::revert(app, &id, changing)?,
        Command::Redo(Change { id, changing }) => edit::redo(app, &id, changing)?,
    }
    Ok(Next::DONE)
}
