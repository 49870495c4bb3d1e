//! Everything that twiceshy keeps on disk. Paths come from the caller: nothing here reads the environment or prints.

pub mod allowance;
pub mod backup;
pub mod baseline;
pub mod config;
pub mod diary;
mod disk;
pub mod faults;
pub mod files;
pub mod git;
pub mod history;
pub mod holds;
pub mod log;
pub mod memory;
pub mod net;
pub mod offer;
pub mod outbox;
mod place;
pub mod process;
mod redact;
pub mod retention;
pub mod rules;
pub mod speaker;
pub mod team;

pub use disk::Disk;
pub use place::{Home, Project};
pub use redact::{MASK, redact};
