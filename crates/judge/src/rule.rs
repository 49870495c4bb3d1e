//! Tries a whole rule: its matchers, its `agents` and `branches`, and the part that blocks on probation.

use std::collections::BTreeSet;

use twiceshy_core::rule::{Rule, Spec};
use twiceshy_core::verdict::Finding;

use crate::keys::{Lookups, Posting};
use crate::scene::Scene;
use crate::world::{Branch, World};
use crate::{advice, glob, landing, matchers};

/// What the index files the rule under.
pub(crate) fn postings(rule: &Rule) -> BTreeSet<Posting> {
    let mut postings: BTreeSet<Posting> =
        rule.spec.matchers.iter().chain(&rule.spec.remind).flat_map(matchers::postings).collect();
    if rule.is_advice() {
        postings.extend(advice::postings(rule));
    }
    postings
}

/// What to look up in the index, so that every rule that could match the scene is found.
pub(crate) fn lookups(scene: &Scene) -> Lookups {
    let mut lookups = Lookups::default();
    matchers::add_lookups(scene, &mut lookups);
    advice::add_lookups(scene, &mut lookups);
    lookups
}

pub(crate) fn findings(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    if !holds_for_agent(rule, scene.world) {
        return Vec::new();
    }
    let mut found = match rule.is_advice() {
        true => advice::findings(scene, rule),
        false => rule.spec.matchers.iter().flat_map(|matcher| matchers::findings(matcher, scene, rule)).collect(),
    };
    let is_on_its_branches =
        |finding: &Finding| landing::branches(scene, finding).iter().any(|branch| is_about_branch(&rule.spec, branch));
    found.retain(|finding| {
        landing::is_in_project(scene, &rule.spec, finding)
            && (rule.spec.branches.is_empty() || is_on_its_branches(finding))
    });
    found
}

/// Whether one of the findings of a rule on probation is in the part that blocks already.
pub(crate) fn blocks_on_probation(scene: &Scene, rule: &Rule, found: &[Finding]) -> bool {
    let Some(probation) = &rule.spec.probation else { return false };
    if !rule.is_on_probation() || probation.blocks.is_empty() {
        return false;
    }
    let spec = Spec { matchers: probation.blocks.clone(), paths: probation.paths.clone(), ..Spec::default() };
    let is_found = |blocked: &Finding| found.iter().any(|own| own.span == blocked.span && own.path == blocked.path);
    findings(scene, &Rule { spec, ..Rule::default() }).iter().any(is_found)
}

/// Whether the rule's `agents` include this one, and its `branches` the one that is checked out.
pub fn holds_here(rule: &Rule, world: &dyn World) -> bool {
    holds_for_agent(rule, world)
        && (rule.spec.branches.is_empty() || is_about_branch(&rule.spec, &world.branch(world.root())))
}

fn holds_for_agent(Rule { spec, yields_in, .. }: &Rule, world: &dyn World) -> bool {
    (spec.agents.is_empty() || world.is_among(&spec.agents)) && (yields_in.is_empty() || !world.is_among(yields_in))
}

fn is_about_branch(spec: &Spec, branch: &Branch) -> bool {
    match branch {
        Branch::Named(name) => glob::selects(&spec.branches, |pattern| pattern == "*" || glob::fits(pattern, name)),
        Branch::Unknown => false,
        Branch::Every => true,
    }
}
