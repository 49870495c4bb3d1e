//! Plays an agent's steps to the hook, as Claude Code would. No command in a step is ever run.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, is_stopped};

/// A call in Claude Code's names, with paths relative to the project, or the reply that ends a turn.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Step {
    tool: String,
    input: Value,
    reply: Option<String>,
    /// Earlier steps of the turn.
    after: Vec<Step>,
    /// What the user asked for in that turn.
    prompt: Option<String>,
    output: String,
    failed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Passed,
    /// The step was stopped once, and went through when it was sent again.
    Warned,
    Blocked,
}

pub(super) type Files = BTreeMap<String, String>;

impl Step {
    fn text(&self, field: &str) -> &str {
        self.input[field].as_str().unwrap_or_default()
    }

    /// The step as a model would write it under a draft's `examples`.
    pub(super) fn as_example(&self) -> Value {
        let mut example = match (&self.reply, self.tool.as_str()) {
            (Some(reply), _) => json!({ "reply": reply }),
            (_, "Bash") => json!({ "command": self.text("command") }),
            (_, "Write") => json!({ "path": self.text("file_path"), "content": self.text("content") }),
            (_, "Edit") => {
                json!({
                    "path": self.text("file_path"),
                    "was": self.text("old_string"),
                    "content": self.text("new_string"),
                })
            }
            (_, tool) => json!({ "tool": tool, "content": self.input.to_string() }),
        };
        let succeeded: Vec<Value> = self.after.iter().filter(|step| !step.failed).map(Self::as_example).collect();
        if !succeeded.is_empty() {
            example["after"] = succeeded.into();
        }
        example
    }

    /// The earlier steps and then this one, a line each.
    pub(super) fn shown(&self) -> String {
        let own = match &self.reply {
            Some(reply) => format!("reply: {reply:?}"),
            None => format!("{} {}", self.tool, self.input),
        };
        self.after.iter().map(Self::shown).chain([own]).collect::<Vec<_>>().join("\n")
    }
}

/// A repository with the files committed.
pub(super) fn project(files: &Files, branch: Option<&str>) -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    files.iter().try_for_each(|(path, text)| sandbox.write(path, text).map(drop))?;
    sandbox.git(&["add", "--all"])?;
    sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"])?;
    if let Some(branch) = branch {
        sandbox.git(&["checkout", "--quiet", "-B", branch])?;
    }
    Ok(sandbox)
}

pub(super) struct Conversation<'a> {
    sandbox: &'a Sandbox,
    name: &'a str,
    calls: usize,
    /// Everything that the hook has told the model.
    pub heard: String,
}

impl<'a> Conversation<'a> {
    pub(super) fn start(sandbox: &'a Sandbox, name: &'a str) -> Result<Self> {
        let mut conversation = Self { sandbox, name, calls: 0, heard: String::new() };
        conversation.hook("SessionStart", json!({ "source": "startup" }))?;
        Ok(conversation)
    }

    fn hook(&mut self, event: &str, fields: Value) -> Result<Value> {
        let answer = self.sandbox.hook(event, self.name, fields)?;
        let own = &answer["hookSpecificOutput"];
        for text in [&own["additionalContext"], &own["permissionDecisionReason"], &answer["reason"]] {
            if let Some(text) = text.as_str() {
                self.heard += &format!("{text}\n");
            }
        }
        Ok(answer)
    }

    pub(super) fn prompt(&mut self, text: &str) -> Result<()> {
        self.hook("UserPromptSubmit", json!({ "prompt": text })).map(drop)
    }

    /// A step that is stopped is sent once more, which tells a warning from a block.
    pub(super) fn play(&mut self, step: &Step) -> Result<Outcome> {
        step.after.iter().try_for_each(|earlier| self.play(earlier).map(drop))?;
        if self.goes_through(step, false)? {
            Ok(Outcome::Passed)
        } else if self.goes_through(step, true)? {
            Ok(Outcome::Warned)
        } else {
            Ok(Outcome::Blocked)
        }
    }

    fn goes_through(&mut self, step: &Step, again: bool) -> Result<bool> {
        if let Some(reply) = &step.reply {
            let answer = self.hook("Stop", json!({ "last_assistant_message": reply, "stop_hook_active": again }))?;
            return Ok(answer["decision"] != "block");
        }
        self.calls += 1;
        let mut call =
            json!({ "tool_name": step.tool, "tool_input": step.input, "tool_use_id": self.calls.to_string() });
        let path = self.sandbox.project.join(step.text("file_path"));
        if step.input["file_path"].is_string() {
            call["tool_input"]["file_path"] = json!(path);
        }
        if is_stopped(&self.hook("PreToolUse", call.clone())?) {
            return Ok(false);
        }
        match step.tool.as_str() {
            "Write" => drop(self.sandbox.write(&path, step.text("content"))?),
            "Edit" => {
                let old = std::fs::read_to_string(&path).unwrap_or_else(|_| step.text("old_string").to_owned());
                self.sandbox.write(&path, &old.replacen(step.text("old_string"), step.text("new_string"), 1))?;
            }
            _ => {}
        }
        (call["tool_response"], call["error"]) = (json!({ "stdout": step.output }), json!(step.output));
        self.hook(if step.failed { "PostToolUseFailure" } else { "PostToolUse" }, call)?;
        Ok(true)
    }
}

/// What a later conversation makes of the step, and what it is told. The project's files are put back first.
pub(super) fn in_later_conversation(sandbox: &Sandbox, step: &Step) -> Result<(Outcome, String)> {
    sandbox.git(&["reset", "--quiet", "--hard"])?;
    sandbox.git(&["clean", "--quiet", "-fdx"])?;
    let mut conversation = Conversation::start(sandbox, "later")?;
    conversation.prompt(step.prompt.as_deref().unwrap_or("Carry on with the next item."))?;
    Ok((conversation.play(step)?, conversation.heard))
}

/// The outcome of each step, each in a home of its own, so that no step teaches the next.
pub(super) fn outcomes(steps: &[Step], taught: impl Fn() -> Result<Sandbox>) -> Result<Vec<Outcome>> {
    steps.iter().map(|step| Ok(in_later_conversation(&taught()?, step)?.0)).collect()
}

pub(super) fn stopped(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| **outcome != Outcome::Passed).count()
}
