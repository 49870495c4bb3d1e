//! `twiceshy flow`.

mod approve;
mod checks;
mod clean;
mod decide;
mod drive;
mod init;
mod land;
mod options;
mod read;
mod show;
mod skills;

use anyhow::Result;
use twiceshy_app::App;

use super::Next;
use super::options::Report;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Sort the repository's files into the five layers
    Init(init::Args),
    /// Show the commands that verify a run, or those that the project suggests
    Checks(checks::Args),
    /// Begin a run, in a git worktree of its own
    Start(drive::Start),
    /// Go on with a run that was approved, blocked or interrupted
    Resume(drive::Resume),
    /// Show where a run stands, and what to do next
    Status(show::Args),
    /// List this project's runs
    List(Report),
    /// Print a run's change
    Diff(read::Diff),
    /// Print the document that a stage wrote
    Show(read::Show),
    /// Answer the question of a run's agent
    Answer(decide::Answer),
    /// Say go, no-go or rework
    Decide(decide::Decide),
    /// Verify an approved run on top of your branch, and commit it; exits with 1 if it goes back to Implementation
    Land(land::Args),
    /// Remove the worktrees and branches of runs that have ended, and keep work that has not landed
    Clean(clean::Args),
    /// Tell a stage what was wrong, and keep that as a correction
    Feedback(decide::FeedbackArgs),
    /// Put a stage's result from a file through its gate; exits with 1 unless it passes
    Verify(decide::Verify),
    /// Judge a run's journal again; exits with 1 if it does not hold
    Replay(options::RunOptions),
    /// List the skills that stages can be given, and set defaults
    #[command(subcommand)]
    Skills(skills::Command),
}

pub(super) fn run(app: &App, command: Command) -> Result<Next> {
    match command {
        Command::Init(args) => init::run(app, &args)?,
        Command::Checks(args) => checks::run(app, &args)?,
        Command::Start(args) => drive::start(app, &args)?,
        Command::Resume(args) => drive::resume(app, &args)?,
        Command::List(report) => show::list(app, report)?,
        Command::Diff(args) => read::diff(app, &args)?,
        Command::Show(args) => read::show(app, &args)?,
        Command::Answer(args) => decide::answer(app, &args)?,
        Command::Decide(args) => decide::decide(app, &args)?,
        Command::Feedback(args) => decide::feedback(app, &args)?,
        Command::Skills(command) => skills::run(app, command)?,
        Command::Status(args) => return show::status(app, &args),
        Command::Land(args) => return land::run(app, &args),
        Command::Clean(args) => return clean::run(app, &args),
        Command::Verify(args) => return decide::verify(app, &args),
        Command::Replay(args) => return show::replay(app, &args),
    }
    Ok(Next::DONE)
}
