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
}

/// One program with its arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Lower case, without folder or `.exe`.
    pub program: String,
    /// Subcommands and other arguments that are not flags, with aliases resolved.
    pub operands: Vec<Operand>,
    /// Each flag under its canonical name.
    pub flags: Vec<Flag>,
    /// A commit message, a pull request's body and the like, however it was supplied.
    pub messages: Vec<String>,
    /// Where it stands in the command line, in bytes.
    pub span: Range<usize>,
    /// `None` after a `cd` to a place that cannot be known.
    pub cwd: Option<PathBuf>,
    /// The index of the run that starts this one, such as `sudo` or `uv run`.
    pub wrapper: Option<usize>,
    /// The indexes of earlier runs that must succeed for this one to start.
    pub after: Vec<usize>,
    /// Whether the whole call can only succeed if this run does.
    pub decides_status: bool,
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
