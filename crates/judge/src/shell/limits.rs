//! Bounds on the work that one command line can cause. A call that is past them is let through unjudged.

use std::fmt;

pub(super) const MAX_DEPTH: usize = 200;
/// Heredoc bodies do not count.
pub(super) const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Loops multiply commands, so their number needs a bound of its own.
pub(super) const MAX_COMMANDS: usize = 20_000;
/// Variables and functions multiply the values that PowerShell works out, so their bytes need one too.
pub(super) const MAX_EVALUATED_BYTES: usize = 64 * MAX_SCRIPT_BYTES;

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
