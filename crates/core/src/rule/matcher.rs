//! The checks that a rule can hold, as they are written. `twiceshy-judge` gives them meaning.
//!
//! The doc comments on the types and their fields are published in `docs/rule.schema.json`, and are shown to models.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shorthand::{List, string_or_table};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Matcher {
    /// A program that a shell call would run.
    Command(CommandMatcher),
    /// A file that would be created, edited or deleted.
    Path(PathMatcher),
    /// A package that would be installed, listed in a manifest or imported.
    Dependency(DependencyMatcher),
    /// Syntax that a change would add.
    Code(CodeMatcher),
    /// Text that a change would add.
    Text(TextMatcher),
    /// A call to a tool, by name.
    Tool(ToolMatcher),
    /// Text in the agent's final message.
    Reply(TextMatcher),
    /// Something that has to happen before a command, or before the agent finishes.
    Require(Requirement),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = super::shorthand::or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct CommandMatcher {
    /// The program, wherever it is installed. `pip` also matches `pip3`.
    pub program: String,
    /// The words after the program, such as `stash drop`. With a list, any of them.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub subcommand: List,
    /// Flags that must all be given, in any spelling. `--flag=value` also needs the value.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub flags: List,
    /// No flag but those of `flags` may be given.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// Globs that must each match an argument.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub args: List,
    /// Text in the commit message, or in the title or body of a pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<TextMatcher>,
    /// Commands that pass all the same: a narrower form, a flag, or a wrapper such as `uv run`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub except: List,
}

impl From<&str> for CommandMatcher {
    /// Reads a command as people quote it: `git push --force origin`.
    fn from(line: &str) -> Self {
        let mut words = line.split_whitespace();
        let mut matcher = Self { program: words.next().unwrap_or_default().to_owned(), ..Self::default() };
        let mut subcommand = Vec::new();
        for word in words.filter(|&word| word != "--") {
            let is_name =
                word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
            if word.len() > 1 && word.starts_with('-') {
                matcher.flags.0.push(word.to_owned());
            } else if is_name && matcher.args.is_empty() && matcher.flags.is_empty() {
                subcommand.push(word);
            } else {
                matcher.args.0.push(word.to_owned());
            }
        }
        if !subcommand.is_empty() {
            matcher.subcommand = subcommand.join(" ").as_str().into();
        }
        matcher
    }
}

impl std::fmt::Display for CommandMatcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.program)?;
        let mut words = self.subcommand.iter().take(1).chain(self.flags.iter()).chain(self.args.iter());
        words.try_for_each(|word| write!(f, " {word}"))
    }
}

string_or_table!(CommandMatcher, |_| None);

keywords! {
    FileOp { Create = "create", Edit = "edit", Delete = "delete" }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = super::shorthand::or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct PathMatcher {
    /// Patterns as in `.gitignore`; one that starts with `!` takes files out again.
    pub glob: List,
    /// Which changes count. All of them when left out.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub on: List<FileOp>,
    /// Only a direct write counts. What a generator leaves in the working tree passes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_hand: bool,
}

impl From<&str> for PathMatcher {
    fn from(glob: &str) -> Self {
        Self { glob: glob.into(), ..Self::default() }
    }
}

string_or_table!(PathMatcher, |matcher| matcher.glob.first());

keywords! {
    Ecosystem {
        Npm = "npm" | "node",
        Python = "python" | "pypi" | "pip",
        Cargo = "cargo" | "rust",
        Go = "go",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = super::shorthand::or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct DependencyMatcher {
    pub name: String,
    /// Every ecosystem when left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecosystem: Option<Ecosystem>,
}

impl From<&str> for DependencyMatcher {
    fn from(name: &str) -> Self {
        Self { name: name.to_owned(), ecosystem: None }
    }
}

string_or_table!(DependencyMatcher, |matcher| Some(&matcher.name));

keywords! {
    Language {
        TypeScript = "typescript" | "ts",
        Tsx = "tsx",
        JavaScript = "javascript" | "js" | "jsx",
        Python = "python" | "py",
        Rust = "rust" | "rs",
        Go = "go" | "golang",
        Java = "java",
        C = "c",
        Cpp = "cpp" | "c++",
        CSharp = "csharp" | "c#" | "cs",
        Ruby = "ruby" | "rb",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CodeMatcher {
    /// `typescript` includes TSX.
    pub language: List<Language>,
    /// An ast-grep pattern: `$X` stands for one node, and `$$$` for any number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// A tree-sitter node kind. With `pattern`, it picks the part of the pattern that has to match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Has to match in the node's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
}

keywords! {
    /// Where in a file text counts.
    Within {
        /// Not in documents or comments.
        Code = "code",
        Comments = "comments",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = super::shorthand::or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct TextMatcher {
    /// Literal text. It does not match inside a longer word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// A regular expression without look-around or back-references. `^` and `$` match at each line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_case: bool,
    /// A match that holds one of these does not count.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub except: List,
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<Within>,
}

impl TextMatcher {
    pub fn regex(regex: &str) -> Self {
        Self { regex: Some(regex.to_owned()), ..Self::default() }
    }
}

impl From<&str> for TextMatcher {
    fn from(text: &str) -> Self {
        Self { contains: Some(text.to_owned()), ..Self::default() }
    }
}

string_or_table!(TextMatcher, |matcher| matcher.contains.as_ref());

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = super::shorthand::or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct ToolMatcher {
    /// A glob over the agent's name for the tool, such as `mcp__github__delete_*`.
    pub name: String,
    /// Text in the tool's input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<TextMatcher>,
}

impl From<&str> for ToolMatcher {
    fn from(name: &str) -> Self {
        Self { name: name.to_owned(), input: None }
    }
}

string_or_table!(ToolMatcher, |matcher| Some(&matcher.name));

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
