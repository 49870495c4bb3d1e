//! Rules that twiceshy suggests. A proposal has no effect until the user accepts it.

mod consent;
mod decision;
mod idea;
mod origin;
mod spoken;

pub use consent::{choices, consent};
pub use decision::{accept, decide, ensure_in_project, ensure_open, reject, rule_of};
pub use idea::{Idea, propose};
pub(crate) use idea::{check_digest, propose_change, propose_one, was_proposed};
pub use origin::ProposalOrigin;
pub use spoken::fetches_a_page;
pub(crate) use spoken::is_for_twiceshy;
