//! What any agent did or was told, and what twiceshy answers.

mod agent;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::agent::Agent;
pub use crate::patch::Replacement;
use crate::patch::{Patched, Patching};
use crate::text;

#[derive(Debug, PartialEq)]
pub struct Event {
    pub session: String,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// How long a finished call ran, without any wait for permission, if the client says so.
    pub took: Option<crate::Millis>,
    /// The subagent that makes a call. What it is told does not reach the rest of the conversation.
    pub subagent: Option<String>,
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
    /// A prompt that the model would get without a briefing, because the client takes no context at its start.
    OpeningPrompt(Prompt),
    /// `is_echo` marks a call that the client derived from an earlier one with the same id, such as a patch inside a
    /// shell command. The earlier call may have been judged already.
    BeforeCall {
        id: String,
        call: Call,
        is_echo: bool,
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
    /// What was typed, without pasted text and without the blocks that the client added.
    pub text: String,
    pub author: Author,
}

impl Prompt {
    /// A prompt from a schedule, another agent or somebody else in a chat. It starts a turn, and its words are dropped.
    pub fn foreign() -> Self {
        Self { text: String::new(), author: Author::Unattended }
    }

    pub fn is_foreign(&self) -> bool {
        self.text.is_empty() && self.author == Author::Unattended
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The agent's own name for the tool, or `POWERSHELL`.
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
    /// Several files at once, or one that is deleted.
    Patch {
        files: Vec<Patched>,
    },
    /// Any other tool, with its input as JSON text.
    Other {
        input: String,
    },
}

impl Call {
    /// The name of a shell tool that runs PowerShell, where the agent's own name for it does not say so.
    pub const POWERSHELL: &str = "PowerShell";

    pub fn shell(command: impl Into<String>) -> Self {
        Self { tool: "Bash".into(), op: Op::Shell { command: command.into(), background: false } }
    }

    pub fn powershell(command: impl Into<String>) -> Self {
        Self { tool: Self::POWERSHELL.into(), ..Self::shell(command) }
    }

    /// Whether a command of this tool is PowerShell. Any other is Bash.
    pub fn is_powershell(&self) -> bool {
        self.tool.to_ascii_lowercase().contains("powershell")
    }

    pub fn write(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self { tool: "Write".into(), op: Op::Write { path: path.into(), content: content.into() } }
    }

    pub fn edit(path: impl Into<PathBuf>, old: impl Into<String>, new: impl Into<String>) -> Self {
        let edits = vec![Replacement { old: old.into(), new: new.into(), all: false }];
        Self { tool: "Edit".into(), op: Op::Edit { path: path.into(), edits } }
    }

    /// A patch to one file becomes a plain write or edit, so that it is the same call as in any other agent.
    pub fn patch(tool: &str, mut files: Vec<Patched>) -> Self {
        // A hook and a transcript list the same files in different orders.
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let op = match files.as_slice() {
            [Patched { path, change: Patching::Write(content) }] => {
                Op::Write { path: path.clone(), content: content.clone() }
            }
            [Patched { path, change: Patching::Edit(edits) }] => Op::Edit { path: path.clone(), edits: edits.clone() },
            _ => Op::Patch { files },
        };
        Self { tool: tool.to_owned(), op }
    }

    /// The same call with its relative paths taken from `cwd`.
    pub fn within(mut self, cwd: &Path) -> Self {
        match &mut self.op {
            Op::Write { path, .. } | Op::Edit { path, .. } | Op::Cell { path, .. } => *path = cwd.join(&path),
            Op::Patch { files } => files.iter_mut().for_each(|file| file.path = cwd.join(&file.path)),
            Op::Shell { .. } | Op::Other { .. } => {}
        }
        self
    }

    pub fn command(&self) -> Option<&str> {
        match &self.op {
            Op::Shell { command, .. } => Some(command),
            _ => None,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.op {
            Op::Write { path, .. } | Op::Edit { path, .. } | Op::Cell { path, .. } => Some(path),
            Op::Patch { files } => files.first().map(|file| file.path.as_path()),
            Op::Shell { .. } | Op::Other { .. } => None,
        }
    }

    /// Every piece of free text in the call.
    pub fn texts(&self) -> Vec<&str> {
        fn old_and_new(edits: &[Replacement]) -> Vec<&str> {
            edits.iter().flat_map(|edit| [edit.old.as_str(), edit.new.as_str()]).collect()
        }
        match &self.op {
            Op::Shell { command: text, .. }
            | Op::Write { content: text, .. }
            | Op::Cell { source: text, .. }
            | Op::Other { input: text } => vec![text],
            Op::Edit { edits, .. } => old_and_new(edits),
            Op::Patch { files } => files
                .iter()
                .flat_map(|file| match &file.change {
                    Patching::Write(content) => vec![content.as_str()],
                    Patching::Edit(edits) => old_and_new(edits),
                    Patching::Delete => Vec::new(),
                })
                .collect(),
        }
    }

    /// The same call with every piece of free text passed through `change`.
    pub fn map_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let map_edits = |edits: &[Replacement]| {
            edits
                .iter()
                .map(|edit| Replacement { old: change(&edit.old), new: change(&edit.new), all: edit.all })
                .collect()
        };
        let map_file = |file: &Patched| {
            let mapped = match &file.change {
                Patching::Write(content) => Patching::Write(change(content)),
                Patching::Edit(edits) => Patching::Edit(map_edits(edits)),
                Patching::Delete => Patching::Delete,
            };
            Patched { path: file.path.clone(), change: mapped }
        };
        let op = match &self.op {
            Op::Shell { command, background } => Op::Shell { command: change(command), background: *background },
            Op::Write { path, content } => Op::Write { path: path.clone(), content: change(content) },
            Op::Edit { path, edits } => Op::Edit { path: path.clone(), edits: map_edits(edits) },
            Op::Patch { files } => Op::Patch { files: files.iter().map(map_file).collect() },
            Op::Cell { path, cell, source, code } => {
                Op::Cell { path: path.clone(), cell: cell.clone(), source: change(source), code: *code }
            }
            Op::Other { input } => Op::Other { input: change(input) },
        };
        Self { tool: self.tool.clone(), op }
    }

    /// A hash that stays the same when the agent sends the same call again.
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
    pub intervention: Option<Intervention>,
    /// What the model would have been told at the start. It goes with an opening prompt.
    pub briefing: Vec<String>,
    /// Text for the model.
    pub context: Vec<String>,
    /// Text for the person.
    pub notices: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Intervention {
    Deny(String),
    Ask(String),
    /// The agent wants to end its turn, and has to keep working for this reason.
    SendBack(String),
}
