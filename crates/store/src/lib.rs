//! What twiceshy keeps on disk, apart from rules and facts, and what it reads of the project's files and of git.
//!
//! Paths come from the caller: nothing here reads the environment or prints.

pub mod agent_call;
pub mod allowance;
pub mod background;
pub mod backup;
mod case;
mod checkout;
pub mod clock;
pub mod config;
pub mod conversation;
mod disk;
pub mod faults;
pub mod files;
pub mod git;
pub mod history;
mod home;
mod identity;
mod layout;
pub mod log;
pub mod outbox;
pub mod page;
mod place;
mod redact;
pub mod repeats;
pub mod retention;
pub mod revised;
#[cfg(test)]
mod scratch;
pub mod scrub;
pub mod secret_files;
pub mod secrets;
pub mod team;
pub mod timed_log;

pub use disk::Disk;
pub use home::Home;
pub use identity::{
    Claim, KnownCheckout, Likeness, Merge, MergeState, MovedFact, Moves, Neighbours, Split, Taught, Teaching, UNDO_DAYS,
};
pub use layout::{InHome, InProject};
pub use place::Project;
pub use redact::{MASK, redact, redact_json, secrets_in};
