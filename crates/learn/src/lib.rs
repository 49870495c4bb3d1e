//! Finds corrections, has a model draft rules from them, and learns from what follows.

pub mod adopt;
pub mod calibrate;
pub mod capture;
pub mod coach;
pub mod detect;
pub mod extractor;
pub mod false_block;
pub mod filing;
pub mod import;
pub mod ingest;
pub mod jobs;
pub mod learner;
pub mod proposals;
pub mod read;
pub mod repeated;
pub mod review;
pub mod reviewer;
pub mod said;
pub mod skills;
pub mod study;
