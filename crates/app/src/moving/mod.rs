//! Taking the user's own rules and facts to another machine, in one file.

mod export;
mod file;
mod import;

pub use export::{ExportOptions, Exported};
pub use import::{Arrival, Arrivals, Destination};
