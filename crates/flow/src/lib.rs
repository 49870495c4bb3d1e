//! Drives a coding agent through nine stages, from a request to a verified change.
//!
//! A *run* works on one request, in a git worktree of its own. An *executor*, usually an agent, does the work of each
//! stage. A *gate* then judges that work by what twiceshy observed itself, and the state machine picks the next stage.
//! The gates and the machine are pure functions. A run's only state is its journal, so a killed run can be resumed.

pub mod account;
mod advice;
mod answer;
mod attempt;
pub mod cause;
pub mod change;
pub mod checks;
pub mod cleaning;
pub mod consent;
pub mod driver;
mod evidence;
pub mod executor;
pub mod feedback;
mod gate;
pub mod journal;
pub mod landing;
pub mod layer;
pub mod layer_map;
mod leftovers;
pub mod machine;
pub mod notes;
mod observe;
pub mod preferences;
mod prompt;
mod question;
pub mod replay;
pub mod run;
mod setup;
pub mod skills;
pub mod stage;
pub mod status;
#[cfg(test)]
mod tests;
mod text;
pub mod upgrade;
mod worktree;

pub use answer::Severity;
pub use evidence::CheckRun;
pub use executor::INSIDE_RUN;
