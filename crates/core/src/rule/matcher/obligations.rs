//! Checks on what the agent has to have done.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CommandMatcher;
use crate::rule::shorthand::List;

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Requirement {
    /// One of these commands must have succeeded since the last relevant edit.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub command: List,
    /// Any well-known command of this kind must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
    /// A file that matches one of these must be among the changes.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub change: List,
    /// Commands that wait for it, and `finish` for the end of a turn. `finish` when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub before: List,
    /// The edits that are relevant. Everything but documents when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub when: List,
}

impl Requirement {
    pub const FINISH: &str = "finish";

    /// Whether it is checked at the end of a turn.
    pub fn at_finish(&self) -> bool {
        self.before.is_empty() || self.before.iter().any(|moment| moment.eq_ignore_ascii_case(Self::FINISH))
    }

    /// The commands that have to wait until it is met.
    pub fn gated_commands(&self) -> impl Iterator<Item = CommandMatcher> {
        self.before.iter().filter(|moment| !moment.eq_ignore_ascii_case(Self::FINISH)).map(|line| line.as_str().into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClaimMatcher {
    pub task: Option<Task>,
}
