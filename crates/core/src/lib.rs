//! The vocabulary that every other crate shares. Nothing here does I/O or knows an agent's JSON.

#[macro_use]
mod keyword;

pub mod blobs;
pub mod correction;
pub mod deed;
pub mod effect;
pub mod event;
pub mod fact;
pub mod format;
pub mod markdown;
pub mod patch;
pub mod record;
pub mod rule;
pub mod score;
pub mod standing;
pub mod terms;
pub mod text;
pub mod verdict;

pub use keyword::UnknownKeyword;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const DAY: Millis = 24 * 60 * 60 * 1000;
