//! What the hook keeps about one conversation beside its log. These files are removed with the log.

pub mod baseline;
pub mod held_context;
pub mod holds;
pub mod offer;
