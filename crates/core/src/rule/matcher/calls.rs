//! Checks on what a call runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TextMatcher;
use crate::rule::shorthand::{List, or_string, string_or_table};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct CommandMatcher {
    /// The program, wherever it is installed. `pip` also matches `pip3`. With `piped_to` or `env` it may be left out.
    #[serde(skip_serializing_if = "String::is_empty")]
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
    /// Globs that must each match an argument. One that starts with `!` must match none.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub args: List,
    /// Text in the commit message, or in the title or body of a pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<TextMatcher>,
    /// Text in one of its arguments or in its input, such as the SQL that is given to `psql`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<TextMatcher>,
    /// Its output is piped into one of these commands.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub piped_to: List,
    /// Variables that must all be set for it, as `NAME` or `NAME=glob`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub env: List,
    /// `true` matches only in the background, and `false` only in the foreground.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<bool>,
    /// It matches if it lacks one of these: a flag, a variable as `NAME=glob`, or a wrapper such as `uv run`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub must_have: List,
    /// Commands that pass all the same: a narrower form, a flag, or a wrapper such as `uv run`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub except: List,
}

impl CommandMatcher {
    /// Whether it is about how a command is run, and so lets the same command pass in another shape.
    pub fn has_shape(&self) -> bool {
        self.background.is_some()
            || [&self.piped_to, &self.env, &self.must_have].iter().any(|list| !list.is_empty())
            || self.args.iter().any(|arg| arg.starts_with('!'))
    }

    /// Whether some calls with its program, subcommand, flags and arguments pass.
    pub fn is_limited(&self) -> bool {
        self.has_shape() || !self.except.is_empty() || self.message.is_some() || self.input.is_some()
    }
}

impl From<&str> for CommandMatcher {
    /// Reads a command as people quote it: `git push --force origin`, `CI=1 npm test`, `pytest | tail` or `vite &`.
    fn from(line: &str) -> Self {
        let mut words: Vec<&str> = line.split_whitespace().collect();
        let background = words.pop_if(|word| *word == "&").map(|_| true);
        let mut stages = words.split(|word| *word == "|");
        let first = stages.next().unwrap_or_default();
        let (env, command) = first.split_at(first.iter().take_while(|word| word.contains('=')).count());
        let mut words = command.iter().copied();
        let mut matcher = Self {
            program: words.next().unwrap_or_default().to_owned(),
            env: env.iter().copied().collect(),
            piped_to: stages.map(|stage| stage.join(" ")).collect(),
            background,
            ..Self::default()
        };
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
        let command = [&self.program].into_iter().chain(self.subcommand.first()).chain(&*self.flags);
        let args = self.args.iter().filter(|arg| !arg.starts_with('!'));
        let mut words: Vec<&str> = self.env.iter().chain(command).chain(args).map(String::as_str).collect();
        words.extend(self.piped_to.first().into_iter().flat_map(|command| ["|", command]));
        words.retain(|word| !word.is_empty());
        f.write_str(&words.join(" "))
    }
}

string_or_table!(CommandMatcher, |_| None);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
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
