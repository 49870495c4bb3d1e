//! Runs `codex exec`. The argument `-` makes it read the prompt from stdin.

use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use crate::headless::{Headless, Invocation, OWN_CALL, Question, Work};

pub(super) struct ExecMode;

impl Headless for ExecMode {
    fn ask(&self, question: &Question) -> Option<Invocation> {
        let Question { instructions, input, schema, model } = question;
        // The client has the model keep to a strict schema, and is refused any other. So that is given as text.
        let schema_file = is_strict(schema).then_some("schema.json");
        let stdin = format!("{instructions}\n\nThe answer's schema: {schema}\n\n{input}");
        Some(Invocation { command: question_command(*model, schema_file), stdin, schema_file })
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

/// Whether each object in the schema has only the properties that it lists, and needs all of them.
fn is_strict(schema: &Value) -> bool {
    match schema["type"].as_str() {
        Some("object") => schema["properties"].as_object().is_some_and(|properties| {
            let is_required =
                |name: &String| schema["required"].as_array().is_some_and(|all| all.iter().any(|own| own == name));
            schema["additionalProperties"] == false
                && properties.iter().all(|(name, own)| is_required(name) && is_strict(own))
        }),
        Some("array") => is_strict(&schema["items"]),
        other => other.is_some(),
    }
}

fn question_command(model: Option<&str>, schema_file: Option<&str>) -> Command {
    let mut command = Command::new("codex");
    command.args(["exec", "-s", "read-only", "--ephemeral", "--skip-git-repo-check"]);
    command.args(["--disable", "hooks", "--disable", "shell_tool"]);
    if let Some(model) = model {
        command.args(["--model", model]);
    }
    if let Some(file) = schema_file {
        command.args(["--output-schema", file]);
    }
    command.arg("-").env(OWN_CALL, "1");
    command
}
