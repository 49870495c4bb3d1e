//! What a call would do, whatever tool it uses.

use std::ops::Range;
use std::path::PathBuf;

use crate::event::Replacement;
use crate::patch::Patching;
use crate::rule::Ecosystem;

#[derive(Debug, Default)]
pub struct Effects {
    pub runs: Vec<Run>,
    pub changes: Vec<Change>,
    pub installs: Vec<Install>,
    pub reads: Vec<Read>,
}

/// One program with its arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Lower case, without folder or `.exe`.
    pub program: String,
    /// The program as it was written, such as `.venv/bin/pip`.
    pub written: String,
    /// Subcommands and other arguments that are not flags, with aliases resolved.
    pub operands: Vec<Operand>,
    /// Each flag under its canonical name.
    pub flags: Vec<Flag>,
    /// A commit message, a pull request's body and the like, however it was supplied.
    pub messages: Vec<String>,
    /// The whole message, if all of it is known.
    pub message: Option<Message>,
    /// Its input, if that is known.
    pub stdin: Option<String>,
    /// `NAME=value` for each variable that the call sets for it.
    pub variables: Vec<String>,
    /// Where it stands in the command line, in bytes.
    pub span: Range<usize>,
    /// The folder that it acts in, which a flag such as git's `-C` may change. `None` if that cannot be known.
    pub cwd: Option<PathBuf>,
    /// The index of the run that starts this one, such as `sudo` or `uv run`.
    pub wrapper: Option<usize>,
    /// The indexes of earlier runs that must succeed for this one to start.
    pub after: Vec<usize>,
    /// Whether the whole call can only succeed if this run does.
    pub decides_status: bool,
    /// The indexes of the runs in later stages of its pipeline.
    pub piped_to: Vec<usize>,
    /// The call returns without waiting for it.
    pub in_background: bool,
    pub route: Route,
}

/// How a call comes to run a program.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Route {
    /// The command line says so.
    #[default]
    Direct,
    /// In a container or on another machine.
    Remote,
    /// A package script or a script file of the project says so.
    Script,
    /// Nothing runs this very command. The call does the same in another way, such as through an MCP tool.
    Equivalent,
}

/// The message of a commit, a pull request or the like. A part that the call does not set is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// The first line of a commit message, or a title.
    pub subject: Option<String>,
    pub body: Option<String>,
}

/// A file whose content the call would show to the agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    /// Absolute, without `.` or `..`.
    pub path: PathBuf,
    /// Where it stands in the command line, for a read through the shell.
    pub span: Option<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub text: String,
    /// It follows a flag that is not known, so it may be that flag's value.
    pub maybe_value: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

impl Run {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|found| found.name == flag)
    }

    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |found| found.name == flag).filter_map(|found| found.value.as_deref())
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.operands.iter().map(|operand| operand.text.as_str())
    }
}

/// A change to one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Absolute, without `.` or `..`.
    pub path: PathBuf,
    pub content: Content,
    /// Where it stands in the command line, for a change made through the shell.
    pub span: Option<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Replaced(String),
    Appended(String),
    Edited(Vec<Replacement>),
    /// The new source of one cell of a notebook.
    Cell {
        cell: Option<String>,
        source: String,
    },
    /// A `sed` script, or a `perl` one that reads like it.
    Scripted {
        script: String,
        extended: bool,
    },
    /// Both sides are known, as in a diff. `before` is `None` for a new file.
    Between {
        before: Option<String>,
        after: String,
    },
    /// The file is written, but the call does not show with what.
    Unknown,
    Deleted,
}

/// A package that a command adds.
#[derive(Clone, Debug, PartialEq)]
pub struct Install {
    pub ecosystem: Ecosystem,
    pub name: String,
    pub span: Range<usize>,
}

impl From<Patching> for Content {
    fn from(change: Patching) -> Self {
        match change {
            Patching::Write(text) => Self::Replaced(text),
            Patching::Edit(edits) => Self::Edited(edits),
            Patching::Delete => Self::Deleted,
        }
    }
}
