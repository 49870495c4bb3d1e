//! Applies what the data files know about programs: how they read their arguments, what they start, and what they do.

mod abilities;
pub(crate) mod cmdlets;
pub(crate) mod equivalents;
pub(crate) mod git;
mod implied_flags;
mod messages;
mod names;
mod packages;
mod reader;
mod tasks;
mod viewers;
mod wrappers;

pub(crate) use abilities::{Writes, folders, installs, is_dry_run, package_name, writes};
pub(crate) use implied_flags::stands_for_flag;
pub(crate) use messages::{message, message_files};
pub use names::family;
pub(crate) use names::{is_program, program_name, subcommand_length, subcommand_words, without_gnu_prefix};
pub(crate) use packages::{Invoked, invoked};
pub(crate) use reader::{read, read_call};
pub use tasks::performs;
pub(crate) use viewers::shown;
pub(crate) use wrappers::{Rest, Wrapped, unwrap};
