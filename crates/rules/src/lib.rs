//! Proves a drafted check, chooses its action, and keeps it among the rules.

pub mod action;
pub mod draft;
pub mod grounding;
pub mod keep;
pub mod naming;
pub mod probation;
pub mod proof;
pub mod replay;
mod secrets;
