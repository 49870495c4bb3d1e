//! A file before and after a change, and the search for code and packages in what the change adds.

pub(crate) mod code;
pub(crate) mod dependency;
mod fragments;
pub(crate) mod language;
mod mention;
mod notebook;
mod revision;
mod sed;
mod syntax;

pub(crate) use language::file_name;
pub(crate) use revision::Revision;
pub(crate) use syntax::Side;
