//! What the history says: statistics, trends, the audit, and the story and effectiveness of each rule.
//!
//! Nothing here changes a rule.

mod advice;
pub mod audit;
pub mod effectiveness;
pub mod listing;
pub mod marks;
pub mod patterns;
pub mod repeats;
#[cfg(test)]
mod scratch;
pub mod stats;
pub mod story;
pub mod timeline;
pub mod trends;
