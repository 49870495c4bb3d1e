//! What the hook keeps about one conversation beside its log. These files are removed with the log.
//!
//! Six modules tell the agent's changes from other people's. `reach` says which files a call can change, and `windows`
//! when it ran. `baseline` notes the uncommitted files before such a call, each as a `version`. At the end of the turn,
//! `candidates` finds what changed, and `turn_changes` gives each version an author.

pub mod attention;
pub mod baseline;
mod candidates;
pub mod edits;
pub mod held_context;
pub mod holds;
pub mod offer;
mod reach;
pub mod reviews;
pub mod turn_changes;
mod version;
pub(crate) mod windows;
