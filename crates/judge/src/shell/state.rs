//! What is known while a command line is read.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use twiceshy_core::effect::Effects;
use twiceshy_core::text::clip;

use super::limits::{MAX_COMMANDS, MAX_DEPTH, PastLimit};
use super::source::Origin;
use crate::world::World;

const MAX_KNOWN_OUTPUT: usize = 4 << 20;
const MAX_UNKNOWN_WORD_BYTES: usize = 200;

pub(super) struct Shell<'a> {
    pub parser: tree_sitter::Parser,
    pub world: &'a dyn World,
    pub effects: Effects,
    pub state: State,
    /// Files that this command line itself wrote, where their text is known.
    pub written: HashMap<PathBuf, String>,
    pub depth: usize,
    commands: usize,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default)]
pub(super) struct State {
    /// `None` after a `cd` to a place that cannot be known.
    pub cwd: Option<PathBuf>,
    pub variables: HashMap<String, Word>,
    pub exits_on_error: bool,
    pub pipefail: bool,
}

impl<'a> Shell<'a> {
    pub(super) fn new(cwd: &Path, world: &'a dyn World) -> Self {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar is built with this tree-sitter");
        let state = State { cwd: Some(cwd.to_owned()), ..State::default() };
        Self { parser, world, effects: Effects::default(), state, written: HashMap::new(), depth: 0, commands: 0 }
    }

    pub(super) fn count_command(&mut self) -> Result<(), PastLimit> {
        self.commands += 1;
        if self.commands > MAX_COMMANDS { Err(PastLimit::Size) } else { Ok(()) }
    }

    /// Reads one level deeper. The limit on depth keeps the stack from overflowing.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>) -> Result<T, PastLimit> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { Err(PastLimit::Depth) } else { inner(self) };
        self.depth -= 1;
        result
    }

    /// Reads something whose changes to the state do not last.
    pub(super) fn subshell<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>,
    ) -> Result<T, PastLimit> {
        let saved = self.state.clone();
        let result = inner(self);
        self.state = saved;
        result
    }

    pub(super) fn nested_subshell<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>,
    ) -> Result<T, PastLimit> {
        self.nested(|shell| shell.subshell(inner))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Word {
    /// An expansion that cannot be known stays as it was written.
    pub text: String,
    /// Where the first such expansion starts.
    pub unknown_from: Option<usize>,
    pub span: Range<usize>,
}

impl Word {
    pub(super) fn known(text: impl Into<String>, span: &Range<usize>) -> Self {
        Self { text: text.into(), unknown_from: None, span: span.clone() }
    }

    pub(super) fn unknown(text: &str) -> Self {
        Self { text: clip(text, MAX_UNKNOWN_WORD_BYTES).to_owned(), unknown_from: Some(0), span: 0..0 }
    }

    pub(super) fn push(&mut self, part: &Word) {
        self.unknown_from = self.unknown_from.or(part.unknown_from.map(|at| self.text.len() + at));
        self.text.push_str(&part.text);
    }

    /// The word with `value` in the place of `placeholder`. Without a value, it is unknown from there on.
    pub(super) fn filled(&self, placeholder: &str, value: Option<&str>) -> Self {
        match (self.text.find(placeholder), value) {
            (Some(_), Some(value)) => Self { text: self.text.replace(placeholder, value), ..self.clone() },
            (at, _) => Self { unknown_from: self.unknown_from.or(at), ..self.clone() },
        }
    }
}

/// What reaches a command from around it.
#[derive(Clone, Default)]
pub(super) struct Flow {
    /// `None` if the input is not known.
    pub stdin: Option<Rc<Input>>,
    /// Runs that must have succeeded for the command to start.
    pub after: Vec<usize>,
    /// The run that starts the command.
    pub wrapper: Option<usize>,
}

impl Flow {
    pub(super) fn stdin_text(&self) -> Option<String> {
        self.stdin.as_ref().map(|input| input.text.clone())
    }

    pub(super) fn without_stdin(&self) -> Self {
        Self { stdin: None, ..self.clone() }
    }
}

pub(super) struct Input {
    pub text: String,
    pub origin: Origin,
}

/// What a command hands on.
#[derive(Default)]
pub(super) struct Outcome {
    /// `None` if the output is not known.
    pub stdout: Option<String>,
    /// Runs that must have succeeded if the whole did.
    pub succeeded: Vec<usize>,
    /// It ends the script with a failure, as `exit 1` does.
    pub exits: bool,
}

impl Outcome {
    /// The outcome of a command that is known to print nothing.
    pub(super) fn silent() -> Self {
        Self { stdout: Some(String::new()), ..Self::default() }
    }

    /// The parts that are known are kept: in `{ echo a; cat b; } > c`, `c` does gain `a`.
    pub(super) fn append_output(&mut self, more: Option<String>) {
        match (&mut self.stdout, more) {
            (Some(text), Some(more)) if text.len() < MAX_KNOWN_OUTPUT => text.push_str(&more),
            (Some(text), None) if text.is_empty() => self.stdout = None,
            (None, Some(more)) if !more.is_empty() => self.stdout = Some(more),
            _ => {}
        }
    }
}
