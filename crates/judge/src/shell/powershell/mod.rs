//! Reads PowerShell for what it would do. Programs go the same way as in Bash, through `Shell::exec`.
//!
//! - `parse` builds the tree in `syntax`, and `walk` follows its statements.
//! - `evaluate` works out each `value` as far as it can be known.
//! - `commands` follows a pipeline, and `binding` fits arguments to a cmdlet's parameters.
//! - `cmdlets` works out what a cmdlet does, with `items` for those that work on files.
//! - `launch` is the way in, from a tool, from `pwsh` or from a script file.

mod binding;
mod cmdlets;
mod commands;
mod evaluate;
mod items;
mod launch;
mod parse;
mod syntax;
mod value;
mod walk;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use syntax::Block;
use value::Value;

use super::limits::{MAX_DEPTH, PastLimit};
use super::state::Shell;

/// One process of PowerShell.
struct Session<'s, 'w> {
    shell: &'s mut Shell<'w>,
    /// By their names in lower case, as are the functions.
    variables: HashMap<String, Value>,
    /// The name of every variable that has been set, in order.
    assigned: Vec<String>,
    functions: HashMap<String, Rc<Block>>,
    /// .NET takes relative paths from here, whatever `Set-Location` has done since.
    started_in: Option<PathBuf>,
    /// What `Pop-Location` goes back to.
    folders: Vec<Option<PathBuf>>,
    /// The runs that `$?` tells of.
    last_runs: Vec<usize>,
    /// The runs that `$LASTEXITCODE` tells of.
    last_programs: Vec<usize>,
}

/// What a statement hands on.
#[derive(Default)]
struct Output {
    value: Value,
    /// Runs that must have succeeded if the statement did.
    succeeded: Vec<usize>,
    /// Runs that have succeeded if the script goes on after the statement.
    ensured: Vec<usize>,
    /// Those of them whose failure makes the script fail.
    fatal: Vec<usize>,
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl<'s, 'w> Session<'s, 'w> {
    fn new(shell: &'s mut Shell<'w>) -> Self {
        Self {
            started_in: shell.state.cwd.clone(),
            shell,
            variables: HashMap::new(),
            assigned: Vec::new(),
            functions: HashMap::new(),
            folders: Vec::new(),
            last_runs: Vec::new(),
            last_programs: Vec::new(),
        }
    }

    /// Like `Shell::nested`, and with the same count.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>) -> Result<T, PastLimit> {
        self.shell.depth += 1;
        let result = if self.shell.depth > MAX_DEPTH { Err(PastLimit::Depth) } else { inner(self) };
        self.shell.depth -= 1;
        result
    }

    /// Reads something whose changes to the folder, the environment and the variables do not last.
    fn apart<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, PastLimit>) -> Result<T, PastLimit> {
        let (state, first) = (self.shell.state.clone(), self.assigned.len());
        let result = inner(self);
        self.shell.state = state;
        self.forget_since(first);
        result
    }

    fn forget_since(&mut self, first: usize) {
        for name in self.assigned.drain(first..) {
            self.variables.remove(&name);
        }
    }
}
