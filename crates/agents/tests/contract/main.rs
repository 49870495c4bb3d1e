//! The contract that every adapter passes, on what the real clients sent and wrote. A new agent adds a row to
//! `captures.rs`.

mod captures;
mod copilot;
mod databases;
mod decoding;
mod encoding;
mod headless;
mod listing;
mod opencode;
mod settings;
mod transcripts;
