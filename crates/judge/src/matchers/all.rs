//! `all`: several matchers at once, less those under `not`.
//!
//! Findings in files go together only if they are in the same file. An exception that is about a command holds for that
//! command and for what it starts.

use std::collections::HashSet;

use twiceshy_core::rule::{Matcher, Rule, Spec};
use twiceshy_core::verdict::{Finding, Site};

use super::any::{AnyKind, validate_nesting};
use super::kind::{Facts, Kind, Opportunity};
use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

pub(super) struct AllKind<'a>(pub &'a [Matcher]);

impl<'a> Kind<'a> for AllKind<'a> {
    fn validate(&self) -> Result<(), String> {
        validate_nesting("all", self.0)?;
        if self.conditions().next().is_none() {
            return Err("`all` needs a check besides `not`".into());
        }
        self.conditions().chain(self.exceptions()).try_for_each(super::validate)
    }

    fn never_fires(&self, rule: &Spec) -> Option<String> {
        let facts = self.facts();
        if !facts.judges_calls && !facts.judges_replies {
            return Some(
                "`all` joins a check on a call and one on the end of a turn, which never come together".into(),
            );
        }
        if self.conditions().any(|condition| self.exceptions().any(|exception| exception == condition)) {
            return Some("`all` has the same check with and without `not`".into());
        }
        self.conditions().find_map(|condition| super::never_fires(condition, rule))
    }

    /// Every condition has to match, so the postings of any one will do. Those with the longest needles find least.
    fn postings(&self) -> Vec<Posting> {
        let shortest_needle = |postings: &Vec<Posting>| postings.iter().map(|posting| posting.needle.len()).min();
        self.conditions().map(super::postings).max_by_key(shortest_needle).unwrap_or_default()
    }

    /// The kinds inside make the lookups.
    fn add_lookups(_: &Scene, _: &mut Lookups) {}

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        // A diff does not show the calls that made it, so an exception for some calls could have applied.
        if scene.is_diff() && self.exceptions().any(|exception| !super::is_about_files(exception)) {
            return Vec::new();
        }
        let mut each = Vec::new();
        for condition in self.conditions() {
            let found = super::findings(condition, scene, rule);
            if found.is_empty() {
                return Vec::new();
            }
            each.push(found);
        }
        // The finding that says most about the place is the one to report.
        each.sort_by_key(|found| (found[0].place.is_none(), found[0].path.is_none()));
        let mut kept = each.remove(0);
        for other in each.iter().filter(|found| found.iter().all(|finding| finding.path.is_some())) {
            let paths: HashSet<_> = other.iter().map(|finding| &finding.path).collect();
            kept.retain(|finding| finding.path.is_none() || paths.contains(&finding.path));
        }
        let excepted: Vec<Finding> = self.exceptions().flat_map(|own| super::findings(own, scene, rule)).collect();
        kept.retain(|finding| !excepted.iter().any(|exception| excuses(scene, exception, finding)));
        kept
    }

    fn facts(&self) -> Facts {
        let conditions: Vec<Matcher> = self.conditions().cloned().collect();
        let all = |fact: fn(Facts) -> bool| conditions.iter().map(super::facts).all(fact);
        Facts {
            judges_calls: all(|facts| facts.judges_calls),
            judges_replies: all(|facts| facts.judges_replies),
            is_about_files: all(|facts| facts.is_about_files),
            // An exception may have to read a file too.
            is_about_content: AnyKind(self.0).facts().is_about_content,
            ..AnyKind(&conditions).facts()
        }
    }

    fn head_words(&self) -> Vec<String> {
        self.conditions().flat_map(super::head_words).collect()
    }

    fn label(&self) -> Option<String> {
        self.conditions().find_map(super::label)
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        self.conditions().find_map(super::opportunity)
    }
}

impl<'a> AllKind<'a> {
    fn conditions(&self) -> impl Iterator<Item = &'a Matcher> + use<'a> {
        self.0.iter().filter(|matcher| !matches!(matcher, Matcher::Not(_)))
    }

    fn exceptions(&self) -> impl Iterator<Item = &'a Matcher> + use<'a> {
        self.0.iter().filter(|matcher| matches!(matcher, Matcher::Not(_))).flat_map(Matcher::inner)
    }
}

fn excuses(scene: &Scene, exception: &Finding, finding: &Finding) -> bool {
    match (exception.site, finding.site) {
        (Site::Run(excepted), Site::Run(run)) => {
            std::iter::successors(Some(run), |&run| scene.effects.runs[run].wrapper).any(|run| run == excepted)
        }
        _ => exception.path.is_none() || finding.path.is_none() || exception.path == finding.path,
    }
}
