//! What is known while a command line is read.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use twiceshy_core::effect::{Effects, Read, Route, Run};
use twiceshy_core::text::clip;

use super::environment::Environment;
use super::limits::{MAX_COMMANDS, MAX_DEPTH, MAX_EVALUATED_BYTES, PastLimit};
use super::source::Origin;
use super::streams::{Mark, Stream};
use crate::world::World;

const MAX_KNOWN_OUTPUT: usize = 4 << 20;
const MAX_UNKNOWN_WORD_BYTES: usize = 200;
const MAX_FILES_IN_WORD: usize = 64;

pub(super) struct Shell<'a> {
    pub parser: tree_sitter::Parser,
    pub world: &'a dyn World,
    pub effects: Effects,
    pub state: State,
    /// Files that this command line itself wrote, where their text is known.
    pub written: HashMap<PathBuf, String>,
    /// Files that it changed in a way that is not wholly known.
    pub blurred: HashSet<PathBuf>,
    /// The runs whose output no substitution has captured.
    pub printers: Vec<usize>,
    /// For each `&`, the runs that a `wait` would wait for.
    pub jobs: Vec<Vec<usize>>,
    /// How many bytes of input have been copied into runs.
    pub copied_input: usize,
    pub depth: usize,
    pub commands: usize,
    pub evaluated_bytes: usize,
    /// How many times a script has been looked for on disk.
    pub scripts_read: usize,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default)]
pub(super) struct State {
    /// `None` after a `cd` to a place that cannot be known.
    pub cwd: Option<PathBuf>,
    pub variables: HashMap<String, Word>,
    pub environment: Environment,
    /// The commands run in a container or on another machine.
    pub is_remote: bool,
    /// How many package scripts and script files the commands stand within.
    pub script_depth: usize,
    pub exits_on_error: bool,
    pub pipefail: bool,
}

impl State {
    pub(super) fn route(&self) -> Route {
        match (self.script_depth, self.is_remote) {
            (0, false) => Route::Direct,
            (0, true) => Route::Remote,
            _ => Route::Script,
        }
    }

    /// Only then do the files that a command changes or shows count.
    pub(super) fn is_direct(&self) -> bool {
        self.route() == Route::Direct
    }
}

impl<'a> Shell<'a> {
    pub(super) fn new(cwd: &Path, world: &'a dyn World) -> Self {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar is built with this tree-sitter");
        let state = State { cwd: Some(cwd.to_owned()), ..State::default() };
        Self {
            parser,
            world,
            effects: Effects::default(),
            state,
            written: HashMap::new(),
            blurred: HashSet::new(),
            printers: Vec::new(),
            jobs: Vec::new(),
            copied_input: 0,
            depth: 0,
            commands: 0,
            evaluated_bytes: 0,
            scripts_read: 0,
        }
    }

    pub(super) fn count_command(&mut self) -> Result<(), PastLimit> {
        self.commands += 1;
        if self.commands > MAX_COMMANDS { Err(PastLimit::Size) } else { Ok(()) }
    }

    pub(super) fn count_evaluated(&mut self, bytes: usize) -> Result<(), PastLimit> {
        self.evaluated_bytes = self.evaluated_bytes.saturating_add(bytes);
        if self.evaluated_bytes > MAX_EVALUATED_BYTES { Err(PastLimit::Size) } else { Ok(()) }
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
        let jobs = std::mem::take(&mut self.jobs);
        let result = inner(self);
        (self.state, self.jobs) = (saved, jobs);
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
    /// It has a wildcard outside quotes.
    pub is_glob: bool,
    /// The files whose content it holds, as after `$(cat file)`.
    pub holds: Vec<Read>,
}

impl Word {
    pub(super) fn known(text: impl Into<String>, span: &Range<usize>) -> Self {
        Self { text: text.into(), span: span.clone(), ..Self::default() }
    }

    pub(super) fn unknown(text: &str) -> Self {
        Self { text: clip(text, MAX_UNKNOWN_WORD_BYTES).to_owned(), unknown_from: Some(0), ..Self::default() }
    }

    /// A run has only the text of an argument. Its word also knows where it stands and whether it was expanded.
    pub(super) fn among(text: &str, words: &[Word], run: &Run) -> Self {
        match words.iter().skip(1).find(|word| word.text == text) {
            Some(word) => word.clone(),
            None => Self { unknown_from: text.find(['$', '`']), ..Self::known(text, &run.span) },
        }
    }

    pub(super) fn push(&mut self, part: &Word) {
        self.unknown_from = self.unknown_from.or(part.unknown_from.map(|at| self.text.len() + at));
        self.text.push_str(&part.text);
        self.is_glob |= part.is_glob;
        self.holds.extend(part.holds.iter().take(MAX_FILES_IN_WORD.saturating_sub(self.holds.len())).cloned());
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
    /// Where the input comes from.
    pub feed: Option<Rc<Stream>>,
    /// Runs that must have succeeded for the command to start.
    pub after: Vec<usize>,
    /// The run that starts the command.
    pub wrapper: Option<usize>,
}

impl Flow {
    pub(super) fn stdin_text(&self) -> Option<String> {
        self.stdin.as_ref().map(|input| input.text.clone())
    }

    pub(super) fn has_partial_stdin(&self) -> bool {
        self.stdin.as_ref().is_none_or(|input| input.is_partial)
    }

    pub(super) fn without_stdin(&self) -> Self {
        Self { stdin: None, feed: None, ..self.clone() }
    }
}

pub(super) struct Input {
    pub text: String,
    pub origin: Origin,
    /// The text lacks a part that is not known, or has an expansion in its place.
    pub is_partial: bool,
}

/// What a command hands on.
#[derive(Default)]
pub(super) struct Outcome {
    /// `None` if the output is not known.
    pub stdout: Option<String>,
    /// Only a part of the output is known.
    pub is_partial: bool,
    /// Runs that must have succeeded if the whole did.
    pub succeeded: Vec<usize>,
    /// It ends the script with a failure, as `exit 1` does.
    pub exits: bool,
    /// For a list, where its last command starts.
    pub last_link: Option<Mark>,
}

impl Outcome {
    /// The outcome of a command that is known to print nothing.
    pub(super) fn silent() -> Self {
        Self { stdout: Some(String::new()), ..Self::default() }
    }

    /// The parts that are known are kept: in `{ echo a; cat b; } > c`, `c` does gain `a`.
    pub(super) fn append_output(&mut self, more: Option<String>, is_partial: bool) {
        self.is_partial |= is_partial || more.is_none() || self.stdout.is_none();
        match (&mut self.stdout, more) {
            (Some(text), Some(more)) if text.len() < MAX_KNOWN_OUTPUT => text.push_str(&more),
            (Some(text), None) if text.is_empty() => self.stdout = None,
            (None, Some(more)) if !more.is_empty() => self.stdout = Some(more),
            _ => {}
        }
    }
}
