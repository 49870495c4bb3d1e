//! The calls on which a rule is tried.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shorthand::{self, list, string_or_table};
use crate::event::{Call, Op, Replacement};
use crate::patch::{Patched, Patching};
use crate::paths::relative_in;
use crate::text::{clip, one_line, shell_word};

/// An example that is made from a call keeps this much of each text.
const MAX_TEXT_BYTES: usize = 4000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    /// Calls that the rule must match.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub stop: Vec<Example>,
    /// Calls that it must leave alone.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub pass: Vec<Example>,
}

impl Examples {
    pub fn is_empty(&self) -> bool {
        self.stop.is_empty() && self.pass.is_empty()
    }
}

/// A shell command as a string, or a table for anything else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = shorthand::or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct Example {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The command runs in the background.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// A file that is read, relative to the project's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// A file that is written, relative to the project's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the file held before. Without it the file is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    /// What the file holds afterwards, or the tool's input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Another tool, by its name. Beside `command`, `PowerShell` says that the command is not Bash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The agent's final message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// The branch that is checked out. Without it, the rule's `branches` are taken to fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Calls that succeeded earlier in the turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Example>,
}

impl Example {
    pub fn file(path: &str, content: &str) -> Self {
        Self { path: Some(path.to_owned()), content: Some(content.to_owned()), ..Self::default() }
    }

    /// A change that adds `content` to a file that is there.
    pub fn edit(path: &str, content: &str) -> Self {
        Self { was: Some(String::new()), ..Self::file(path, content) }
    }

    pub fn reply(reply: &str) -> Self {
        Self { reply: Some(reply.to_owned()), ..Self::default() }
    }

    /// The example for a call that was made in the project at `root`, or `None` for a change outside it.
    /// Of a patch, only the first file counts.
    pub fn of(call: &Call, cwd: &Path, root: &Path) -> Option<Self> {
        let clipped = |text: &str| clip(text, MAX_TEXT_BYTES).to_owned();
        let relative =
            |path: &Path| Some(root.join(cwd).join(path).strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/"));
        let written = |path: &Path, content: &str| Some(Self::file(&relative(path)?, &clipped(content)));
        let edited = |path: &Path, edits: &[Replacement]| {
            let joined = |pick: fn(&Replacement) -> &str| edits.iter().map(pick).collect::<Vec<_>>().join("\n");
            Some(Self { was: Some(clipped(&joined(|edit| &edit.old))), ..written(path, &joined(|edit| &edit.new))? })
        };
        match &call.op {
            Op::Shell { command, background } => {
                let folder = relative(Path::new("")).filter(|folder| !folder.is_empty());
                let entering = folder.map(|folder| format!("cd {} && ", shell_word(&folder)));
                let command = relative_in(command, root);
                let tool = call.is_powershell().then(|| Call::POWERSHELL.to_owned());
                Some(Self {
                    background: *background,
                    tool,
                    ..(entering.unwrap_or_default() + &command).as_str().into()
                })
            }
            Op::Write { path, content } | Op::Cell { path, source: content, .. } => written(path, content),
            Op::Edit { path, edits } => edited(path, edits),
            Op::Patch { files } => match files.first()? {
                Patched { path, change: Patching::Write(content) } => written(path, content),
                Patched { path, change: Patching::Edit(edits) } => edited(path, edits),
                Patched { path, change: Patching::Delete } => {
                    Some(format!("rm {}", shell_word(&relative(path)?)).as_str().into())
                }
            },
            Op::Other { input } => {
                let input = relative_in(input, root);
                Some(Self { tool: Some(call.tool.clone()), content: Some(clipped(&input)), ..Self::default() })
            }
        }
    }

    /// `None` for the end of a turn.
    pub fn call(&self) -> Option<Call> {
        let content = self.content.clone().unwrap_or_default();
        if let Some(file) = &self.read {
            let input = serde_json::json!({ "file_path": file }).to_string();
            return Some(Call { tool: "Read".into(), op: Op::Other { input } });
        }
        match (&self.command, &self.path, &self.tool) {
            (Some(command), ..) => {
                let op = Op::Shell { command: command.clone(), background: self.background };
                Some(Call { tool: self.tool.clone().unwrap_or_else(|| Call::shell("").tool), op })
            }
            (_, Some(path), _) => Some(Call::write(path, content)),
            (.., Some(tool)) => Some(Call { tool: tool.clone(), op: Op::Other { input: content } }),
            _ => None,
        }
    }

    /// The example in one line, for people.
    pub fn summary(&self) -> String {
        let text = match (&self.command, self.path.as_ref().or(self.tool.as_ref()), &self.content) {
            (Some(command), ..) => command.clone(),
            (_, Some(target), Some(content)) if !content.is_empty() => format!("{target}: {content}"),
            (_, Some(target), _) if self.path.is_some() => format!("a change to {target}"),
            (_, Some(target), _) => target.clone(),
            _ => match &self.read {
                Some(file) => format!("reading {file}"),
                None => format!("reply: {}", self.reply.as_deref().unwrap_or_default()),
            },
        };
        let earlier: String = self.after.iter().map(|step| step.summary() + ", then ").collect();
        let branch = self.branch.as_ref().map(|branch| format!("on {branch}: ")).unwrap_or_default();
        one_line(&[branch, earlier, text].concat(), 120)
    }
}

impl From<&str> for Example {
    fn from(command: &str) -> Self {
        Self { command: Some(command.to_owned()), ..Self::default() }
    }
}

string_or_table!(Example, |example| example.command.as_ref());
