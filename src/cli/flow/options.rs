//! Options that several `flow` commands share.

use twiceshy_app::workflow::ExecutorChoice;

use crate::cli::options::Report;

#[derive(clap::Args)]
pub(in crate::cli) struct RunOptions {
    /// The run, or the beginning of its id; the latest when left out
    pub id: Option<String>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(clap::Args)]
pub(super) struct ExecutorOptions {
    /// claude-code, codex, copilot, command or dry-run; at the start, the repository's choice or else claude-code when left out
    #[arg(long, value_name = "NAME")]
    executor: Option<String>,
    /// The shell command of the executor `command`. It reads the prompt on stdin
    #[arg(long, value_name = "LINE")]
    command: Option<String>,
    /// The limit for each stage and each check [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

impl ExecutorOptions {
    pub(super) fn chosen(&self) -> ExecutorChoice {
        ExecutorChoice { executor: self.executor.clone(), command: self.command.clone(), timeout_seconds: self.timeout }
    }
}
