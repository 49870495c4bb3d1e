//! Drives a coding agent through nine stages. The machine and the gates are pure, and the journal is a run's only state.

mod answer;
pub mod driver;
mod evidence;
pub mod executor;
pub mod feedback;
mod gate;
pub mod journal;
pub mod layers;
pub mod machine;
mod prompt;
pub mod replay;
pub mod run;
pub mod skills;
pub mod stage;
pub mod status;
mod worktree;

pub use answer::Severity;
pub use evidence::CheckRun;

/// Set to the run's id for whatever a run starts. What is run from there is no person's act.
pub const INSIDE_RUN: &str = "TWICESHY_FLOW_RUN";
