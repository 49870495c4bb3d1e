//! Command lines that run a client unattended: for one question, or for a piece of work.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Set for such a call. A hook that sees it does nothing, so twiceshy never reads its own calls.
pub const OWN_CALL: &str = "TWICESHY_OWN_CALL";

/// With no tools, hooks, instruction files or transcript. The question goes to stdin.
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

/// With the user's own hooks and permissions. Beyond those it may run `commands`, and read `readable`.
pub fn claude_at_work(may_edit: bool, commands: &[String], readable: Option<&Path>, schema: &Value) -> Command {
    let mut command = Command::new("claude");
    command.args(["-p", "--output-format", "json", "--json-schema", &schema.to_string(), "--permission-mode"]);
    command.args(if may_edit {
        &["acceptEdits"][..]
    } else {
        &["dontAsk", "--disallowedTools", "Edit,Write,NotebookEdit"]
    });
    // In a permission rule these characters would mean more than the command.
    for line in commands.iter().filter(|line| !line.contains(['(', ')', '*', ',', '\n'])) {
        command.args(["--allowedTools", &format!("Bash({line})")]);
    }
    command.args(readable.into_iter().flat_map(|folder| ["--add-dir".as_ref(), folder]));
    command
}

/// With the user's own hooks, in Codex's sandbox. `schema` is a file.
pub fn codex_at_work(may_edit: bool, schema: &Path) -> Command {
    let mut command = Command::new("codex");
    command.args(["exec", "-s", if may_edit { "workspace-write" } else { "read-only" }, "--output-schema"]);
    command.arg(schema).arg("-");
    command
}
