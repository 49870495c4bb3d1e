//! Applies what the data files know about programs: how they read their arguments, what they start, and what they do.

mod abilities;
pub(crate) mod git;
mod implied_flags;
mod names;
mod reader;
mod wrappers;

pub use abilities::performs;
pub(crate) use abilities::{Writes, installs, package_name, writes};
pub(crate) use implied_flags::stands_for_flag;
pub use names::family;
pub(crate) use names::{is_program, program_name, subcommand_length, subcommand_words};
pub(crate) use reader::{message_files, read};
pub(crate) use wrappers::{Wrapped, unwrap};
