//! Reads a shell command line for what it would do. Nothing is ever run.
//!
//! Each file adds methods to `Shell`, the state of the reading. They call each other as the syntax nests.
//!
//! - `scan` lifts out heredocs, and `walk` follows the syntax tree, with `redirects`.
//! - `words` expands what can be known beforehand.
//! - `exec` records one command and looks through wrappers, and `builtins` handles what the shell does itself.
//! - `files` works out which paths a program changes, `reads` which it shows, and `messages` what a commit says.
//! - `scripts` follows package scripts and script files, and `requests` finds the command behind an API request.
//! - `environment` keeps the exported variables, and `streams` follows output through pipes and into the background.
//! - `powershell` and `cmd` read the shells of Windows into the same effects.

mod builtins;
mod cmd;
mod environment;
mod exec;
mod files;
mod limits;
mod messages;
mod powershell;
mod printing;
mod reads;
mod redirects;
mod requests;
mod scan;
mod scripts;
mod source;
mod state;
mod streams;
mod walk;
mod words;

use std::path::Path;

pub use limits::PastLimit;
pub(crate) use reads::expand_glob;
pub(crate) use scripts::quoted;
use source::Origin;
use state::{Flow, Shell};
use twiceshy_core::effect::Effects;

use crate::world::World;

/// How a tool runs a command line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manner {
    pub is_powershell: bool,
    pub is_remote: bool,
    pub in_background: bool,
}

pub(crate) fn effects(command: &str, manner: Manner, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let mut shell = Shell::new(cwd, world);
    shell.state.is_remote = manner.is_remote;
    let start = shell.mark();
    let read = if manner.is_powershell { Shell::powershell } else { Shell::script };
    let outcome = read(&mut shell, command, Origin::At(0), &Flow::default())?;
    if manner.in_background {
        shell.detach(start);
    }
    for run in outcome.succeeded {
        shell.effects.runs[run].decides_status = !shell.effects.runs[run].in_background;
    }
    Ok(shell.effects)
}
