//! The operations, called as a front end calls them, in scratch homes.
#![cfg(unix)]

mod policy;
mod scratch;
mod undo;
