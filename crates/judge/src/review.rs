//! Which advice a changed file is held against.

use std::path::Path;

use twiceshy_core::effect::Effects;
use twiceshy_core::rule::{Action, Rule};

use crate::scene::Scene;
use crate::world::World;

/// Whether a reviewer may hold changes against the rule, here and for this agent.
pub fn is_for_review(rule: &Rule, world: &dyn World) -> bool {
    rule.is_advice() && rule.action == Action::Suggest && rule.spec.is_reviewed() && crate::holds_here(rule, world)
}

pub fn concerns(rule: &Rule, path: &Path, world: &dyn World) -> bool {
    Scene::new(Effects::default(), None, None, world).is_file_in_scope(rule, path)
}
