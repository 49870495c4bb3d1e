//! Reads a shell command line for what it would do. Nothing is ever run.
//!
//! `scan` lifts out heredocs, `walk` follows the syntax tree, `words` expands what can be known beforehand, `exec`
//! looks through wrappers, and `files` works out which paths a program changes.

mod exec;
mod files;
mod scan;
mod walk;
mod words;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use twiceshy_core::effect::Effects;

use crate::World;

const MAX_DEPTH: usize = 200;
/// Heredoc bodies do not count.
const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Loops multiply commands, so their number needs a bound of its own.
const MAX_COMMANDS: usize = 20_000;

#[derive(Debug, PartialEq)]
pub enum PastLimit {
    Depth,
    Size,
}

impl fmt::Display for PastLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Depth => write!(f, "the command is nested more than {MAX_DEPTH} deep"),
            Self::Size => write!(f, "the command has more than 1 MiB of shell or {MAX_COMMANDS} commands"),
        }
    }
}

pub(crate) fn effects(command: &str, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar is built with this tree-sitter");
    let mut shell = Shell {
        parser,
        world,
        effects: Effects::default(),
        state: State { cwd: Some(cwd.to_owned()), ..State::default() },
        written: HashMap::new(),
        depth: 0,
        commands: 0,
    };
    let outcome = shell.script(command, Origin::At(0), &Flow::default())?;
    for run in outcome.succeeded {
        shell.effects.runs[run].decides_status = true;
    }
    Ok(shell.effects)
}

struct Shell<'a> {
    parser: tree_sitter::Parser,
    world: &'a dyn World,
    effects: Effects,
    state: State,
    /// Files that this command line itself wrote, where their text is known.
    written: HashMap<PathBuf, String>,
    depth: usize,
    commands: usize,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default)]
struct State {
    /// `None` after a `cd` to a place that cannot be known.
    cwd: Option<PathBuf>,
    variables: HashMap<String, Word>,
    exits_on_error: bool,
    pipefail: bool,
}

/// Where a script's text stands in the command line that the agent sent.
#[derive(Clone)]
enum Origin {
    At(usize),
    /// It was unquoted or put together, so only the word that held it is known.
    Within(Range<usize>),
}

#[derive(Clone, Debug, Default)]
struct Word {
    /// An expansion that cannot be known stays as it was written.
    text: String,
    /// Where the first such expansion starts.
    unknown_from: Option<usize>,
    span: Range<usize>,
}

/// What reaches a command from around it.
#[derive(Clone, Default)]
struct Flow {
    stdin: Option<std::rc::Rc<Input>>,
    after: Vec<usize>,
    wrapper: Option<usize>,
}

struct Input {
    text: String,
    origin: Origin,
}

#[derive(Default)]
struct Outcome {
    stdout: Option<String>,
    /// Runs that must have succeeded if the whole did.
    succeeded: Vec<usize>,
    /// It ends the script, as `exit` does.
    exits: bool,
}

impl Shell<'_> {
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>) -> Result<T, PastLimit> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { Err(PastLimit::Depth) } else { inner(self) };
        self.depth -= 1;
        result
    }

    fn subshell<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>) -> Result<T, PastLimit> {
        let saved = self.state.clone();
        let result = inner(self);
        self.state = saved;
        result
    }
}
