//! Detects corrections, drafts rules from them, and proves the rules before they stop anything.

pub mod adopt;
mod asks;
mod draft;
mod grammar;
pub mod keep;
pub mod packs;
pub mod read;

pub use asks::{agreed_to, asks_for, asks_repeatedly};
pub use draft::{Deed, advice, slug};
