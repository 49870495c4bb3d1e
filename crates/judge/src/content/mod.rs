//! A file before and after a change, and the search for what the change adds to it or takes out.

pub(crate) mod boundary;
mod call;
pub(crate) mod code;
pub(crate) mod comments;
pub(crate) mod dependency;
mod fragments;
pub(crate) mod functions;
mod imports;
mod json;
pub(crate) mod language;
pub(crate) mod lost_tests;
pub(crate) mod manifest;
mod mention;
mod modules;
mod notebook;
pub(crate) mod outline;
mod project;
mod prose;
mod revision;
mod sed;
mod shape;
mod syntax;
pub(crate) mod test_cases;
mod words;

pub(crate) use language::file_name;
pub(crate) use revision::{Revision, Tally};
pub(crate) use syntax::Side;
