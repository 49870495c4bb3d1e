//! A file before and after a change, and the search for what the change adds to it or takes out.

mod call;
pub(crate) mod code;
pub(crate) mod comments;
pub(crate) mod dependency;
mod fragments;
pub(crate) mod functions;
pub(crate) mod language;
pub(crate) mod lost_tests;
mod mention;
mod notebook;
mod project;
mod prose;
mod revision;
mod sed;
mod shape;
mod syntax;
mod test_cases;

pub(crate) use language::file_name;
pub(crate) use revision::{Revision, Tally};
pub(crate) use syntax::Side;
