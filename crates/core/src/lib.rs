//! The vocabulary that every other crate shares. Nothing here does I/O or knows an agent's JSON.

#[macro_use]
mod keyword;

pub mod attention;
pub mod blobs;
pub mod change;
pub mod correction;
pub mod deed;
pub mod effect;
mod error;
pub mod event;
pub mod fact;
pub mod format;
pub mod markdown;
pub mod patch;
pub mod paths;
pub mod record;
pub mod rule;
pub mod score;
pub mod standing;
pub mod terms;
pub mod text;
pub mod verdict;

pub use error::{Error, ErrorKind};
pub use keyword::UnknownKeyword;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const DAY: Millis = 24 * 60 * 60 * 1000;

/// Whether an operation makes its changes, or only works out what they would be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Apply,
    DryRun,
}

impl Mode {
    pub fn is_dry_run(self) -> bool {
        self == Self::DryRun
    }
}
