//! Plays an agent against this very binary's hook, in a scratch home and project. No command is ever run.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Example;
use twiceshy_store::{Home, InProject, files};

pub struct Rehearsal {
    scratch: tempfile::TempDir,
    pub session: String,
    /// Claude Code or Codex, whose payloads for a shell call are alike.
    pub agent: Agent,
    calls: usize,
}

#[derive(Default)]
pub struct Heard {
    /// What the model is told, if it is stopped.
    pub reason: Option<String>,
    pub notice: Option<String>,
}

impl Rehearsal {
    pub fn new() -> Result<Self> {
        let rehearsal =
            Self { scratch: tempfile::tempdir()?, session: "first".into(), agent: Agent::ClaudeCode, calls: 0 };
        rehearsal.write(".git/HEAD", "")?;
        rehearsal.write("../.twiceshy/config.toml", "[learn]\nautomatic = false\n")?;
        Ok(rehearsal)
    }

    pub(crate) fn home(&self) -> Home {
        Home { folder: self.scratch.path().join(".twiceshy"), user: Some(self.scratch.path().to_owned()) }
    }

    /// Moves all that has been logged so far into the past.
    pub(crate) fn let_pass(&self, time: Millis) -> Result<()> {
        let folders =
            self.home().projects().into_iter().flat_map(|project| [project.path(InProject::Logs), project.folder]);
        for file in folders
            .flat_map(|folder| files::entries(&folder))
            .filter(|file| file.extension().is_some_and(|end| end == "jsonl"))
        {
            let earlier = |line: &str| {
                let (at, rest) = line.strip_prefix("{\"at\":")?.split_once(',')?;
                Some(format!("{{\"at\":{},{rest}\n", at.parse::<Millis>().ok()? - time))
            };
            std::fs::write(&file, files::read_text(&file)?.lines().filter_map(earlier).collect::<String>())?;
        }
        Ok(())
    }

    pub(crate) fn start(&self) -> Result<Heard> {
        self.hook("SessionStart", json!({ "source": "startup" }))
    }

    pub(crate) fn fail(&mut self, command: &str, error: &str) -> Result<Heard> {
        let mut call = self.payload(&command.into());
        self.hook("PreToolUse", call.clone())?;
        call["error"] = error.into();
        self.hook("PostToolUseFailure", call)
    }

    pub(crate) fn project(&self) -> PathBuf {
        self.scratch.path().join("app")
    }

    /// A rule's example may name any path, and nothing outside the scratch folder is written.
    pub(crate) fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = twiceshy_judge::absolute(&self.project(), path.as_ref());
        if path.starts_with(self.scratch.path()) {
            files::replace_cache(&path, text.as_bytes())?
        }
        Ok(())
    }

    pub fn prompt(&self, prompt: &str) -> Result<Heard> {
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }))
    }

    /// Makes the calls that come before the example, and then tries it.
    pub fn play(&mut self, example: &Example) -> Result<Heard> {
        for step in &example.after {
            let call = self.payload(step);
            self.hook("PostToolUse", call)?;
        }
        if example.call().is_none() {
            return self.hook("Stop", json!({ "last_assistant_message": example.reply }));
        }
        let existing = example.path.as_ref().zip(example.was.as_ref());
        existing.map(|(path, was)| self.write(path, was)).transpose()?;
        let call = self.payload(example);
        let heard = self.hook("PreToolUse", call.clone())?;
        if heard.reason.is_none() {
            self.hook("PostToolUse", call)?;
        }
        Ok(heard)
    }

    fn payload(&mut self, example: &Example) -> Value {
        self.calls += 1;
        let content = example.content.as_deref().unwrap_or_default();
        let (tool, input) = match (&example.command, &example.path) {
            (Some(command), _) => (example.tool.as_deref().unwrap_or("Bash"), json!({ "command": command })),
            (_, Some(path)) => ("Write", json!({ "file_path": self.project().join(path), "content": content })),
            _ => (example.tool.as_deref().unwrap_or_default(), json!({ "input": content })),
        };
        json!({ "tool_name": tool, "tool_input": input, "tool_use_id": self.calls.to_string() })
    }

    fn hook(&self, event: &str, mut payload: Value) -> Result<Heard> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.as_str().into();
        payload["cwd"] = self.project().to_string_lossy().into();
        let mut command = Command::new(std::env::current_exe()?);
        // The home that examples assume; nothing is written there.
        command
            .args(["hook", self.agent.as_str()])
            .env_clear()
            .env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, std::path::absolute("/home/user")?)
            // Windows cannot load some of its own libraries without this.
            .envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)))
            .env("TWICESHY_HOME", self.home().folder);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().context("the hook has no input")?.write_all(payload.to_string().as_bytes())?;
        let answer: Value = serde_json::from_slice(&child.wait_with_output()?.stdout).unwrap_or_default();
        let reason = answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().or(answer["reason"].as_str());
        Ok(Heard { reason: reason.map(str::to_owned), notice: answer["systemMessage"].as_str().map(str::to_owned) })
    }
}
