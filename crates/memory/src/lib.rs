//! What the agent is told without a check: facts, instruction files, and the rules that fit a prompt. Also search.
//!
//! Nothing here decides whether a call is stopped.

mod block;
pub mod catalogue;
pub mod compile;
pub mod conventions;
pub mod describe;
pub mod duplicates;
pub mod facts;
pub mod layers;
pub mod model;
mod postings;
pub mod rank;
#[cfg(test)]
mod scratch;
pub mod search;
mod search_db;
mod words;

pub use block::Edit;
