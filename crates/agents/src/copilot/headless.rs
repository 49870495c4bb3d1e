//! Runs `copilot` on a prompt that is piped in. It has no switch against a transcript, so it is asked no questions.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::transcript::is_a_subagents;
use crate::decoding::loose_json::string_of;
use crate::headless::{Headless, Work};

/// The client's own tools cannot make a folder, or move or delete a file. It keeps these to the paths that it allows.
const FILE_COMMANDS: [&str; 5] = ["mkdir", "touch", "cp", "mv", "rm"];

pub(super) struct PromptMode;

impl Headless for PromptMode {
    /// The client takes no schema, so the prompt alone says what to answer.
    fn work(&self, work: &Work) -> Command {
        let mut command = Command::new("copilot");
        command.args(["--output-format", "json", "--stream", "off", "--no-ask-user"]);
        command.arg(if work.may_edit { "--allow-tool=write" } else { "--deny-tool=write" });
        let for_files = FILE_COMMANDS.into_iter().filter(|_| work.may_edit);
        command.args(for_files.chain(work.plain_commands()).map(|line| format!("--allow-tool=shell({line})")));
        if let Some(folder) = work.readable_folder {
            command.arg("--add-dir").arg(folder);
        }
        command
    }

    /// The client prints the events of its transcript.
    fn answer(&self, stdout: &str) -> Result<String> {
        let events = stdout.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let is_last_word = |event: &Value| event["type"] == "assistant.message" || event["type"] == "session.error";
        let last = events.filter(|event| !is_a_subagents(event)).find(is_last_word);
        let last = last.context("copilot printed no message")?;
        anyhow::ensure!(last["type"] != "session.error", "copilot reported an error: {}", last["data"]["message"]);
        Ok(string_of(&last["data"]["content"]))
    }
}
