//! The rules as files: reading them, proving a drafted check, and changing them.
//!
//! Only a [`Transaction`] writes a rule.

pub mod action;
pub mod book;
pub mod cache;
pub mod check;
pub mod draft;
mod elsewhere;
pub mod format;
pub mod grounding;
pub mod journal;
pub mod keep;
pub mod merge;
pub mod naming;
pub mod news;
pub mod occasions;
pub mod packs;
pub mod probation;
pub mod proof;
pub mod replay;
pub mod requested;
pub mod secrets;
pub mod share;
mod target;
mod transaction;
pub mod undo;
pub mod upgrade;

pub use book::Rulebook;
pub use journal::Journal;
pub use transaction::Transaction;
