//! Detects corrections, drafts rules from them, and proves the rules before they stop anything.

pub mod adopt;
mod asks;
mod breadth;
pub mod calibrate;
pub mod capture;
pub mod coach;
pub mod detect;
mod draft;
pub mod effects;
pub mod explain;
pub mod extractor;
pub mod facts;
mod grammar;
pub mod import;
pub mod ingest;
pub mod keep;
pub mod learner;
pub mod ledger;
pub mod packs;
pub mod patterns;
pub mod proposals;
pub mod read;
pub mod remote_pack;
pub mod replay;
pub mod review;
pub mod share;
pub mod skills;
pub mod stats;
pub mod story;
pub mod study;
pub mod timeline;
pub mod trends;

pub use asks::{agreed_to, asks_for, asks_repeatedly};
pub use draft::{Deed, advice, slug};
