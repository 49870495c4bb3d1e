//! Rules that twiceshy suggests. A proposal has no effect until the user accepts it.

mod consent;
mod decision;
mod idea;
mod origin;

pub use consent::{choices, consent};
pub use decision::{accept, decide, reject, rule_of};
pub use idea::{Idea, propose};
pub(crate) use idea::{check_digest, propose_change, propose_one, was_proposed};
pub use origin::ProposalOrigin;
