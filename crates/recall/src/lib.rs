//! Puts the right knowledge in view: memory layers, retrieval at each prompt, search, and instruction files.
//!
//! Nothing here decides whether a call is stopped.

mod block;
pub mod catalogue;
pub mod compile;
pub mod describe;
pub mod layers;
pub mod model;
pub mod rank;
pub mod search;
mod shelf;
pub mod twins;
mod words;

pub use block::Edit;
pub use shelf::FILE_NAME as SHELF_NAME;
