mod decide;
mod drive;
mod init;
mod look;
mod skills;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use twiceshy_flow::skills::Shelf;
use twiceshy_store::team::TeamConfig;

use super::Report;
use crate::context::{self, Context};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Sort the repository's files into the five layers
    Init(init::Args),
    /// Begin a run, in a git worktree of its own
    Start(drive::Start),
    /// Go on with a run that was approved, blocked or interrupted
    Resume(drive::Resume),
    /// Show where a run stands, and what to do next
    Status(look::Args),
    /// List this project's runs
    List(Report),
    /// Say go, no-go or rework
    Decide(decide::Decide),
    /// Tell a stage what was wrong, and keep that as a correction
    Feedback(decide::Finding),
    /// Put a stage's result from a file through its gate; exits with 1 unless it passes
    Verify(decide::Verify),
    /// Judge a run's journal again; exits with 1 if it does not hold
    Replay(Which),
    /// List the skills that stages can be given, and set defaults
    #[command(subcommand)]
    Skills(skills::Command),
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// The run, or the beginning of its id; the latest when left out
    id: Option<String>,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
struct Worker {
    /// claude-code, codex, command or dry-run; at the start, the repository's choice or else claude-code when left out
    #[arg(long, value_name = "NAME")]
    executor: Option<String>,
    /// The shell command of the executor `command`. It reads the prompt on stdin
    #[arg(long, value_name = "LINE")]
    command: Option<String>,
    /// The limit for each stage and each check [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

impl Worker {
    fn named(&self) -> Result<Option<&str>> {
        let name = self.executor.as_deref().or(self.command.as_ref().map(|_| "command"));
        ensure!(self.command.is_none() || name == Some("command"), "--command is only for the executor `command`.");
        Ok(name)
    }

    fn name(&self, context: &Context) -> Result<String> {
        let own = self.named()?.map(str::to_owned);
        Ok(own.or(TeamConfig::load(&context.project)?.flow.executor).unwrap_or_else(|| "claude-code".into()))
    }
}

fn shelf(context: &Context) -> Shelf {
    Shelf::load(&context.project, &context::skills_folders(&context::environment(context.home())))
}

pub(crate) fn run(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::Init(args) => init::run(context, &args)?,
        Command::Start(args) => drive::start(context, &args)?,
        Command::Resume(args) => drive::resume(context, &args)?,
        Command::Status(args) => look::status(context, &args)?,
        Command::List(report) => look::list(context, report)?,
        Command::Decide(args) => decide::decide(context, &args)?,
        Command::Feedback(args) => decide::feedback(context, &args)?,
        Command::Verify(args) => return decide::verify(context, &args),
        Command::Replay(which) => return look::replay(context, &which),
        Command::Skills(command) => skills::run(context, command)?,
    }
    Ok(ExitCode::SUCCESS)
}
