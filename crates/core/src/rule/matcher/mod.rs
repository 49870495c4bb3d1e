//! The checks that a rule can hold, as they are written. `twiceshy-judge` gives them meaning.
//!
//! The doc comments on the types and their fields are published in `docs/rule.schema.json`, and are shown to models.

mod calls;
mod files;
mod obligations;
mod text;

pub use calls::*;
pub use files::*;
pub use obligations::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use text::*;

use super::shorthand::{List, list};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a rule has a few of these, and most are commands")]
pub enum Matcher {
    /// A program that a call would run.
    Command(CommandMatcher),
    /// A call to a tool, by name.
    Tool(ToolMatcher),
    /// A file that would be read, by any tool. Patterns are as in `.gitignore`.
    Read(List),
    /// A file that would be created, edited or deleted.
    Path(PathMatcher),
    /// The name of a new file, without its folder.
    FileName(TextMatcher),
    /// A package that would be installed, listed in a manifest or imported.
    Dependency(DependencyMatcher),
    /// An import of a module or of a folder of the project.
    Import(ImportMatcher),
    /// Syntax that a change would add.
    Code(CodeMatcher),
    /// Text that a change would add. With `must_match`, text that a file has to hold.
    Text(TextMatcher),
    /// Something that a change would take out.
    Removal(RemovalMatcher),
    /// A file or a function that would grow past a number of lines.
    Length(LengthMatcher),
    /// A commit message.
    Commit(TextMatcher),
    /// The title and body of a pull request.
    PullRequest(TextMatcher),
    /// The name of a new branch.
    BranchName(TextMatcher),
    /// The agent's final message.
    Reply(TextMatcher),
    /// Text in anything that the agent writes: files, commits, pull requests, issues and replies.
    Anywhere(TextMatcher),
    /// Something that has to happen before a call, or before the agent finishes.
    Require(Requirement),
    /// A claim in the agent's final message for which the conversation has no evidence.
    Claim(ClaimMatcher),
    /// Every one of these matches the same call, and the same file.
    All(#[serde(deserialize_with = "list")] Vec<Matcher>),
    /// At least one of these matches.
    Any(#[serde(deserialize_with = "list")] Vec<Matcher>),
    /// In `all`: none of these matches the same command or file.
    Not(#[serde(deserialize_with = "list")] Vec<Matcher>),
}

impl Matcher {
    /// The text that it bans or demands, if it is one of the kinds that judge a text.
    pub fn text(&self) -> Option<&TextMatcher> {
        match self {
            Self::Text(text) | Self::FileName(text) | Self::BranchName(text) | Self::Anywhere(text) => Some(text),
            Self::Commit(text) | Self::PullRequest(text) | Self::Reply(text) => Some(text),
            _ => None,
        }
    }

    /// The matchers that this one combines.
    pub fn inner(&self) -> &[Matcher] {
        match self {
            Self::All(inner) | Self::Any(inner) | Self::Not(inner) => inner,
            _ => &[],
        }
    }
}
