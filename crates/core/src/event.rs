//! What any agent did or was told, and what twiceshy answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text;

keywords! {
    Agent {
        ClaudeCode = "claude-code" | "claude",
        Codex = "codex",
        Gemini = "gemini",
        Hermes = "hermes",
        OpenClaw = "openclaw",
    }
}

#[derive(Debug, PartialEq)]
pub struct Event {
    pub session: String,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    pub kind: EventKind,
}

#[derive(Debug, PartialEq)]
pub enum EventKind {
    /// A conversation begins, or goes on after its context was dropped.
    Start {
        compacted: bool,
    },
    SubagentStart,
    Prompt(Prompt),
    BeforeCall {
        id: String,
        call: Call,
    },
    AfterCall {
        id: String,
        call: Call,
        failed: bool,
        output: String,
    },
    /// `again` is the client's sign that a hook has already sent the agent back in this turn.
    Stop {
        reply: String,
        again: bool,
    },
    Compact,
    End,
}

keywords! {
    /// Who wrote a prompt. Only a person can teach.
    Author {
        Person = "person",
        /// The prompt of a headless run: it states the task, but nobody is known to have typed it.
        Unattended = "unattended",
        /// A notification, hook feedback, or a parent agent.
        Machine = "machine",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    /// Without pasted text and injected blocks.
    pub text: String,
    pub author: Author,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The agent's own name for the tool.
    pub tool: String,
    #[serde(flatten)]
    pub op: Op,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    Shell {
        command: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        background: bool,
    },
    Write {
        path: PathBuf,
        content: String,
    },
    Edit {
        path: PathBuf,
        edits: Vec<Replacement>,
    },
    /// A notebook cell. `cell` names the one that is replaced; `code` is false for prose and deletions.
    Cell {
        path: PathBuf,
        cell: Option<String>,
        source: String,
        code: bool,
    },
    /// Any other tool, with its input as JSON text.
    Other {
        input: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
}

impl Call {
    pub fn shell(command: impl Into<String>) -> Self {
        Self { tool: "Bash".into(), op: Op::Shell { command: command.into(), background: false } }
    }

    pub fn write(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self { tool: "Write".into(), op: Op::Write { path: path.into(), content: content.into() } }
    }

    pub fn edit(path: impl Into<PathBuf>, old: impl Into<String>, new: impl Into<String>) -> Self {
        let edits = vec![Replacement { old: old.into(), new: new.into(), all: false }];
        Self { tool: "Edit".into(), op: Op::Edit { path: path.into(), edits } }
    }

    pub fn command(&self) -> Option<&str> {
        match &self.op {
            Op::Shell { command, .. } => Some(command),
            _ => None,
        }
    }

    pub fn path(&self) -> Option<&std::path::Path> {
        match &self.op {
            Op::Write { path, .. } | Op::Edit { path, .. } | Op::Cell { path, .. } => Some(path),
            Op::Shell { .. } | Op::Other { .. } => None,
        }
    }

    /// Every piece of free text in the call.
    pub fn texts(&self) -> Vec<&str> {
        match &self.op {
            Op::Shell { command: text, .. }
            | Op::Write { content: text, .. }
            | Op::Cell { source: text, .. }
            | Op::Other { input: text } => vec![text],
            Op::Edit { edits, .. } => edits.iter().flat_map(|edit| [edit.old.as_str(), edit.new.as_str()]).collect(),
        }
    }

    /// The same call with every piece of free text passed through `change`.
    pub fn map_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let op = match &self.op {
            Op::Shell { command, background } => Op::Shell { command: change(command), background: *background },
            Op::Write { path, content } => Op::Write { path: path.clone(), content: change(content) },
            Op::Edit { path, edits } => {
                let changed =
                    |edit: &Replacement| Replacement { old: change(&edit.old), new: change(&edit.new), all: edit.all };
                Op::Edit { path: path.clone(), edits: edits.iter().map(changed).collect() }
            }
            Op::Cell { path, cell, source, code } => {
                Op::Cell { path: path.clone(), cell: cell.clone(), source: change(source), code: *code }
            }
            Op::Other { input } => Op::Other { input: change(input) },
        };
        Self { tool: self.tool.clone(), op }
    }

    /// Equal for the same call sent again.
    pub fn fingerprint(&self) -> String {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        let path = self.path().map(|path| path.to_string_lossy()).unwrap_or_default();
        for part in [self.tool.as_str(), &path].into_iter().chain(self.texts()) {
            hasher.update(part.trim().as_bytes());
            hasher.update(&[0]);
        }
        format!("{:016x}", hasher.digest())
    }

    /// One short line for people.
    pub fn summary(&self) -> String {
        match (self.command(), self.path()) {
            (Some(command), _) => text::one_line(command, 120),
            (_, Some(path)) => text::one_line(&format!("{} {}", self.tool, path.display()), 120),
            _ => text::one_line(&self.tool, 120),
        }
    }
}

/// The answer to an event. The default says nothing, which leaves the agent's own permission flow alone.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub decision: Option<Decision>,
    /// For the model.
    pub context: Vec<String>,
    /// For the person.
    pub notices: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Deny(String),
    Ask(String),
    /// At the end of a turn: keep working, for this reason.
    SendBack(String),
}
