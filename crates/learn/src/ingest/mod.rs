//! Finds lessons outside of conversations. The user typed none of them to an agent, so they are only ever proposed.

mod audit;
mod commits;
mod json;
mod logs;
mod prose;

pub use audit::audit;
pub use commits::git;
pub use logs::{ci, errors};
pub use prose::{insights, reviews};
