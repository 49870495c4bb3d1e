//! Tries a whole rule: its matchers, its `agents` and `branches`, and the part that blocks on probation.

use std::collections::BTreeSet;

use twiceshy_core::rule::{Rule, Spec};
use twiceshy_core::verdict::Finding;

use crate::keys::{Lookups, Posting};
use crate::programs::git;
use crate::scene::Scene;
use crate::world::World;
use crate::{advice, glob, matchers};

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
    if !holds_here(rule, scene.world) {
        return Vec::new();
    }
    if rule.is_advice() {
        return advice::findings(scene, rule);
    }
    let found = rule.spec.matchers.iter().flat_map(|matcher| matchers::findings(matcher, scene, rule));
    found.filter(|finding| !has_left_its_branches(scene, &rule.spec, finding)).collect()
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

/// Whether the rule's `agents` and `branches` include this one.
pub fn holds_here(Rule { spec, yields_in, .. }: &Rule, world: &dyn World) -> bool {
    (spec.agents.is_empty() || world.is_among(&spec.agents))
        && (yields_in.is_empty() || !world.is_among(yields_in))
        && (spec.branches.is_empty() || world.is_on_branch(&|branch| is_about_branch(spec, branch)))
}

/// Whether the same call first goes to a branch that the rule is not about, as `git switch -c fix && git commit` does.
fn has_left_its_branches(scene: &Scene, spec: &Spec, finding: &Finding) -> bool {
    let Some(span) = &finding.span else { return false };
    if spec.branches.is_empty() {
        return false;
    }
    let earlier = scene.effects.runs.iter().filter(|run| run.span.end <= span.start);
    let last_branch = earlier.rev().find_map(|run| git::checkout(run)?.branch);
    last_branch.is_some_and(|branch| !is_about_branch(spec, branch))
}

fn is_about_branch(spec: &Spec, branch: &str) -> bool {
    glob::selects(&spec.branches, |pattern| pattern == "*" || glob::fits(pattern, branch))
}
