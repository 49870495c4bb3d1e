//! Runs `codex exec`. The argument `-` makes it read the prompt from stdin.

use std::process::Command;

use anyhow::Result;

use crate::headless::{Headless, Invocation, OWN_CALL, Question, Work};

pub(super) struct ExecMode;

impl Headless for ExecMode {
    fn ask(&self, question: &Question) -> Invocation {
        let stdin = format!("{}\n\n{}", question.instructions, question.input);
        Invocation { command: question_command(question.model), stdin }
    }

    /// Codex's sandbox decides what the agent may run and read, so the work's commands and folder are not passed on.
    fn work(&self, work: &Work) -> Command {
        let mut command = Command::new("codex");
        command.args(["exec", "-s", if work.may_edit { "workspace-write" } else { "read-only" }]);
        command.arg("--output-schema").arg(work.schema_file).arg("-");
        command
    }

    /// The client prints nothing but the last message.
    fn answer(&self, stdout: &str) -> Result<String> {
        Ok(stdout.to_owned())
    }
}

fn question_command(model: Option<&str>) -> Command {
    let mut command = Command::new("codex");
    command.args(["exec", "-s", "read-only", "--ephemeral", "--skip-git-repo-check"]);
    command.args(["--disable", "hooks", "--disable", "shell_tool"]);
    if let Some(model) = model {
        command.args(["--model", model]);
    }
    command.arg("-").env(OWN_CALL, "1");
    command
}
