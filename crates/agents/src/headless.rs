//! One question to a client's model, with no tools, hooks, instruction files or transcript.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Set for such a call. A hook that sees it does nothing, so twiceshy never reads its own calls.
pub const OWN_CALL: &str = "TWICESHY_OWN_CALL";

/// The question goes to stdin.
pub fn claude(model: Option<&str>, instructions: &str, schema: &Value) -> Command {
    let mut command = Command::new("claude");
    command.args([
        "-p",
        "--safe-mode",
        "--model",
        model.unwrap_or("haiku"),
        "--tools",
        "",
        "--no-session-persistence",
        "--output-format",
        "json",
    ]);
    command.args(["--system-prompt", instructions, "--json-schema", &schema.to_string()]).env(OWN_CALL, "1");
    command
}

/// The client says "success" also after an API error, and when the model only talked.
pub fn claude_answer(stdout: &str) -> Result<String> {
    let output: Value = serde_json::from_str(stdout).context("claude did not print JSON")?;
    ensure!(output["is_error"] != true, "claude reported an error: {}", output["result"]);
    Ok(output
        .get("structured_output")
        .map_or_else(|| output["result"].as_str().unwrap_or_default().to_owned(), Value::to_string))
}

/// The instructions and the question go to stdin, and the last message is all of stdout.
pub fn codex(model: Option<&str>) -> Command {
    let mut command = Command::new("codex");
    command.args([
        "exec",
        "-s",
        "read-only",
        "--ephemeral",
        "--skip-git-repo-check",
        "--disable",
        "hooks",
        "--disable",
        "shell_tool",
    ]);
    command.args(model.into_iter().flat_map(|model| ["--model", model])).arg("-").env(OWN_CALL, "1");
    command
}
