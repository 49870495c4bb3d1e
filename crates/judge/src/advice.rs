//! Advice has no `match`. Besides its `remind` matchers, it comes up through `paths` and `review`.

use twiceshy_core::rule::Rule;
use twiceshy_core::verdict::Finding;

use crate::keys::{Lookups, Posting};
use crate::matchers::{self, path, reply};
use crate::past::Reach;
use crate::scene::Scene;

pub(crate) fn postings(rule: &Rule) -> Vec<Posting> {
    let mut postings = Vec::new();
    if !rule.spec.paths.is_empty() {
        postings.extend(path::postings(&rule.spec.paths));
    }
    if rule.spec.review {
        postings.push(Posting::always(reply::KEY));
    }
    postings
}

pub(crate) fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
    path::add_lookups(scene, lookups);
    reply::add_lookups(scene, lookups);
}

pub(crate) fn findings(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    let mut findings = Vec::new();
    if scene.call.is_some() {
        findings.extend(rule.spec.remind.iter().flat_map(|matcher| matchers::findings(matcher, scene, rule)));
        if !rule.spec.paths.is_empty() {
            findings.extend(scene.changes_in_scope(rule).map(|(number, _)| path::finding(scene, number, "changes")));
        }
    }
    if is_review_due(scene, rule) {
        findings.push(Finding { what: "read this turn's diff once more for this".into(), ..Finding::default() });
    }
    findings
}

/// A review is due at the end of a turn that edited something that the advice is about.
fn is_review_due(scene: &Scene, rule: &Rule) -> bool {
    scene.reply.is_some()
        && rule.spec.review
        && scene.past.has_changed(scene.world, Reach::Turn, |path| scene.is_file_in_scope(rule, path))
}
