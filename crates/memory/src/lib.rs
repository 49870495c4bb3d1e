//! What the agent is told without a check: facts, instruction files, and the rules that fit a prompt. Also search.
//!
//! Nothing here decides whether a call is stopped.

mod block;
pub mod catalogue;
pub mod compile;
pub mod describe;
pub mod facts;
pub mod layers;
pub mod model;
pub mod rank;
pub mod search;
mod search_db;
pub mod twins;
mod words;

pub use block::Edit;
