//! Plays an agent against this very binary's hook, in a scratch home and project.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use console::style;
use serde_json::{Value, json};

use crate::ui;

pub(crate) fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    std::fs::create_dir_all(scratch.path().join("app/.git"))?;
    let mut stage = Stage { scratch: scratch.path(), session: "monday", calls: 0 };

    say!("{}", ui::bold("Monday"));
    stage.user("Add lodash to the project.")?;
    stage.agent("npm install lodash", Expect::Runs)?;
    stage.user("No, use pnpm, not npm.")?;
    stage.agent("pnpm add lodash", Expect::Runs)?;

    say!("\n{}", ui::bold("Tuesday, in a new conversation"));
    stage.session = "tuesday";
    stage.user("Set up the web folder, and commit.")?;
    stage.agent("cd web && sudo npm ci", Expect::Stopped)?;
    stage.agent("cd web && pnpm install", Expect::Runs)?;
    stage.agent("git commit -m \"drop npm\"", Expect::Runs)?;

    say!("\n{}", ui::bold("Rules hold whichever tool writes the file"));
    stage.user("Never use console.log in src/.")?;
    stage.agent("echo 'console.log(user)' >> src/auth.ts", Expect::Stopped)?;
    stage.agent("echo '// no console.log here' >> src/auth.ts", Expect::Runs)?;

    say!("\n{}", ui::bold("The way past a rule is one step, and yours alone"));
    stage.user("allow no-npm")?;
    stage.agent("npm view lodash version", Expect::Runs)?;

    say!("\nThat was the real hook in a scratch folder; no command was run. To use it with your agent: twiceshy init");
    Ok(())
}

#[derive(PartialEq)]
enum Expect {
    Runs,
    Stopped,
}

struct Stage<'a> {
    scratch: &'a Path,
    session: &'static str,
    calls: usize,
}

impl Stage<'_> {
    fn user(&self, prompt: &str) -> Result<()> {
        say!("  {} {prompt}", style("you  ").cyan());
        self.hook("UserPromptSubmit", json!({ "prompt": prompt })).map(drop)
    }

    fn agent(&mut self, command: &str, expect: Expect) -> Result<()> {
        self.calls += 1;
        say!("  {} $ {command}", style("agent").magenta());
        let call =
            json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_use_id": self.calls.to_string() });
        let answer = self.hook("PreToolUse", call.clone())?;
        let reason = answer["hookSpecificOutput"]["permissionDecisionReason"].as_str();
        ensure!(
            reason.is_some() == (expect == Expect::Stopped),
            "the hook gave the wrong answer for `{command}`: {answer}"
        );
        match reason.and_then(|reason| reason.lines().nth(1)) {
            Some(rule) => say!("        {}", ui::dim(format_args!("the model reads: {rule}"))),
            None => drop(self.hook("PostToolUse", call)?),
        }
        Ok(())
    }

    fn hook(&self, event: &str, mut payload: Value) -> Result<Value> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.into();
        payload["cwd"] = self.scratch.join("app").to_string_lossy().into();
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["hook", "claude-code"])
            .env_clear()
            .env("HOME", self.scratch)
            .env("TWICESHY_HOME", self.scratch.join(".twiceshy"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().context("the hook has no input")?.write_all(payload.to_string().as_bytes())?;
        let answer: Value = serde_json::from_slice(&child.wait_with_output()?.stdout).unwrap_or_default();
        answer["systemMessage"].as_str().into_iter().for_each(|notice| say!("        {}", style(notice).yellow()));
        Ok(answer)
    }
}
