//! Checks on what the agent has to have done.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CommandMatcher, TextMatcher};
use crate::rule::shorthand::{List, or_string, string_or_table};

keywords! {
    /// A kind of check, whichever tool the project uses for it.
    Task {
        Test = "test" | "tests",
        Lint = "lint",
        Typecheck = "typecheck",
        Format = "format",
        Build = "build",
    }
}

keywords! {
    /// The point after which something has to have been done.
    Since {
        /// The last edit of a relevant file.
        Edit = "edit",
        /// The user's last prompt.
        Turn = "turn",
        /// The last compaction of the agent's context.
        Compaction = "compaction",
        /// The start of the conversation.
        Conversation = "conversation" | "session",
    }
}

/// Any one of the things that it names is enough. As a string, it is a `task` or else a `command`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct Requirement {
    /// One of these commands must have succeeded.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub command: List,
    /// Any well-known command of this kind must have succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
    /// One of these files must have been read, by any tool. Patterns are as in `.gitignore`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub read: List,
    /// One of these tools must have been called. Each is a glob over the tool's name, such as `mcp__context7__*`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub tool: List,
    /// One of these skills or slash commands must have been used.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub skill: List,
    /// One of these subagents must have been started.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub subagent: List,
    /// A file that matches one of these must be among the changes. It does not go with the keys above.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub change: List,
    /// What waits for it: commands, tools such as `WebFetch`, `edit` for a change to a relevant file, and `finish` for
    /// the end of a turn. `finish` when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub before: List,
    /// It is due only once one of these commands has succeeded, and again after each later run.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub after: List,
    /// The files whose edits are relevant. Everything but documents when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub when: List,
    /// What was done before this point does not count. When left out: `edit` for a check such as a test, `compaction`
    /// for a read or a skill, and `conversation` for a step that prepares the work, such as `git pull`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
}

impl Requirement {
    pub const FINISH: &str = "finish";
    pub const EDIT: &str = "edit";

    /// Whether it is checked at the end of a turn.
    pub fn at_finish(&self) -> bool {
        self.before.is_empty() || self.before.iter().any(|moment| moment.eq_ignore_ascii_case(Self::FINISH))
    }

    /// Whether changes to relevant files have to wait until it is met.
    pub fn gates_edits(&self) -> bool {
        self.before.iter().any(|moment| moment.eq_ignore_ascii_case(Self::EDIT))
    }

    /// The commands that have to wait until it is met.
    pub fn gated_commands(&self) -> impl Iterator<Item = CommandMatcher> {
        self.gated_calls().filter(|line| !is_only_a_tool(line)).map(CommandMatcher::from)
    }

    /// Globs for the tools that have to wait until it is met. A name such as `pg_dump` may be a program's too.
    pub fn gated_tools(&self) -> impl Iterator<Item = &str> {
        let is_like_a_tool = |name: &str| name.starts_with(char::is_uppercase) || name.contains(['_', '*']);
        self.gated_calls().filter(move |name| !name.contains(' ') && is_like_a_tool(name))
    }

    fn gated_calls(&self) -> impl Iterator<Item = &str> {
        let is_keyword = |moment: &str| [Self::FINISH, Self::EDIT].iter().any(|word| moment.eq_ignore_ascii_case(word));
        self.before.iter().map(|moment| moment.trim()).filter(move |moment| !is_keyword(moment))
    }
}

fn is_only_a_tool(name: &str) -> bool {
    !name.contains(' ') && (name.starts_with("mcp_") || name.contains('*'))
}

impl From<&str> for Requirement {
    fn from(text: &str) -> Self {
        match text.parse() {
            Ok(task) => Self { task: Some(task), ..Self::default() },
            Err(_) => Self { command: text.into(), ..Self::default() },
        }
    }
}

string_or_table!(Requirement, |_| None);

/// As a string, it is a `task`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct ClaimMatcher {
    /// The claim is that this kind of check passes, in English or Chinese. Any well-known command of the kind is
    /// evidence, unless `command` or `tool` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
    /// The words of the claim, in place of the usual ones for `task`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<TextMatcher>,
    /// The evidence: one of these commands has succeeded since the last relevant edit.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub command: List,
    /// The evidence: one of these tools has been called since then. Each is a glob over the tool's name.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub tool: List,
    /// The files whose edits are relevant. Everything but documents when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub when: List,
}

impl From<Task> for ClaimMatcher {
    fn from(task: Task) -> Self {
        Self { task: Some(task), ..Self::default() }
    }
}

impl From<&str> for ClaimMatcher {
    /// Any other word gives a claim without evidence, which validation refuses.
    fn from(task: &str) -> Self {
        Self { task: task.parse().ok(), ..Self::default() }
    }
}

string_or_table!(ClaimMatcher, |_| None);
