//! Reads a shell command line for what it would do. Nothing is ever run.
//!
//! Each file adds methods to `Shell`, the state of the reading. They call each other as the syntax nests.
//!
//! - `scan` lifts out heredocs, and `walk` follows the syntax tree, with `redirects`.
//! - `words` expands what can be known beforehand.
//! - `exec` records one command and looks through wrappers, and `builtins` handles what the shell does itself.
//! - `files` works out which paths a program changes, `reads` which it shows, and `messages` what a commit says.
//! - `environment` keeps the exported variables, and `streams` follows output through pipes and into the background.

mod builtins;
mod environment;
mod exec;
mod files;
mod limits;
mod messages;
mod printing;
mod reads;
mod redirects;
mod scan;
mod source;
mod state;
mod streams;
mod walk;
mod words;

use std::path::Path;

pub use limits::PastLimit;
pub(crate) use reads::expand_glob;
use source::Origin;
use state::{Flow, Shell};
use twiceshy_core::effect::Effects;

use crate::world::World;

pub(crate) fn effects(command: &str, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let mut shell = Shell::new(cwd, world);
    let outcome = shell.script(command, Origin::At(0), &Flow::default())?;
    for run in outcome.succeeded {
        shell.effects.runs[run].decides_status = !shell.effects.runs[run].in_background;
    }
    Ok(shell.effects)
}
