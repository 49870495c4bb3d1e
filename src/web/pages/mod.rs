//! One module for each page. A page reads from its `View` and returns markup; forms are handled in `actions`.

pub(super) mod audit;
pub(super) mod breakdown;
pub(super) mod conversations;
pub(super) mod findings;
pub(super) mod grounds;
pub(super) mod jobs;
pub(super) mod memory;
pub(super) mod overview;
pub(super) mod refusal;
pub(super) mod rejected;
pub(super) mod review;
pub(super) mod rule;
pub(super) mod rules;
pub(super) mod run;
pub(super) mod share;
pub(super) mod skills;
mod trial;
pub(super) mod workflow;
