//! Runs `claude -p`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::headless::{Headless, Invocation, OWN_CALL, Question, Work};

const DEFAULT_MODEL: &str = "haiku";

pub(super) struct PrintMode;

impl Headless for PrintMode {
    fn ask(&self, question: &Question) -> Option<Invocation> {
        let command = question_command(question.model, question.instructions, question.schema);
        Some(Invocation { command, stdin: question.input.to_owned(), schema_file: None })
    }

    fn work(&self, work: &Work) -> Command {
        let mut command = Command::new("claude");
        command.args(["-p", "--output-format", "json", "--json-schema", &work.schema.to_string()]);
        if work.may_edit {
            command.args(["--permission-mode", "acceptEdits"]);
        } else {
            command.args(["--permission-mode", "dontAsk", "--disallowedTools", "Edit,Write,NotebookEdit"]);
        }
        for line in work.plain_commands() {
            command.args(["--allowedTools", &format!("Bash({line})")]);
        }
        if let Some(folder) = work.readable_folder {
            command.arg("--add-dir").arg(folder);
        }
        command
    }

    fn answer(&self, stdout: &str) -> Result<String> {
        answer(stdout)
    }
}

fn question_command(model: Option<&str>, instructions: &str, schema: &Value) -> Command {
    let mut command = Command::new("claude");
    command.args(["-p", "--safe-mode", "--model", model.unwrap_or(DEFAULT_MODEL)]);
    command.args(["--tools", "", "--no-session-persistence", "--output-format", "json"]);
    command.args(["--system-prompt", instructions, "--json-schema", &schema.to_string()]);
    command.env(OWN_CALL, "1");
    command
}

/// The client also reports "success" after an API error, and when the model only talked and gave no JSON.
fn answer(stdout: &str) -> Result<String> {
    let output: Value = serde_json::from_str(stdout).context("claude did not print JSON")?;
    ensure!(output["is_error"] != true, "claude reported an error: {}", output["result"]);
    Ok(match output.get("structured_output") {
        Some(structured) => structured.to_string(),
        None => output["result"].as_str().unwrap_or_default().to_owned(),
    })
}
