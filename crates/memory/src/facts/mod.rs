//! Facts that the user has stated, kept in Markdown files that they can edit.

mod correcting;
mod draft;
mod file;
pub mod format;
mod merge;
mod removed;
mod statements;
pub mod team;
#[cfg(test)]
mod tests;
mod transfer;
mod usage;

pub use draft::{FactDraft, announcement, keep, keep_in_place_of, stated_in, usual_scope};
pub use file::{MAX_FACT_BYTES, Memory, Occasion, Remembered, StoredFact};
pub use merge::{ArrivingFact, FactOutcome};
pub use removed::KEPT_DAYS;
pub use statements::Statements;
