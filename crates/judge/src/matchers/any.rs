//! `any`: one of several matchers. It is of use inside `all`, because the entries of `match` are alternatives already.

use twiceshy_core::rule::{Matcher, Rule, Spec};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind};
use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

/// How deep `all`, `any` and `not` may stand in each other.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 50;

pub(super) struct AnyKind<'a>(pub &'a [Matcher]);

impl<'a> Kind<'a> for AnyKind<'a> {
    fn validate(&self) -> Result<(), String> {
        validate_nesting("any", self.0)?;
        self.0.iter().try_for_each(super::validate)
    }

    fn never_fires(&self, rule: &Spec) -> Option<String> {
        self.0.iter().find_map(|matcher| super::never_fires(matcher, rule))
    }

    fn postings(&self) -> Vec<Posting> {
        self.0.iter().flat_map(super::postings).collect()
    }

    /// The kinds inside make the lookups.
    fn add_lookups(_: &Scene, _: &mut Lookups) {}

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        self.0.iter().flat_map(|matcher| super::findings(matcher, scene, rule)).collect()
    }

    fn facts(&self) -> Facts {
        let any = |fact: fn(Facts) -> bool| self.0.iter().map(super::facts).any(fact);
        Facts {
            judges_calls: any(|facts| facts.judges_calls),
            judges_replies: any(|facts| facts.judges_replies),
            is_about_files: any(|facts| facts.is_about_files),
            is_about_content: any(|facts| facts.is_about_content),
            is_obligation: any(|facts| facts.is_obligation),
        }
    }

    fn head_words(&self) -> Vec<String> {
        self.0.iter().flat_map(super::head_words).collect()
    }

    fn label(&self) -> Option<String> {
        self.0.iter().find_map(super::label)
    }
}

pub(super) fn validate_nesting(kind: &str, inner: &[Matcher]) -> Result<(), String> {
    let (mut level, mut depth, mut entries): (Vec<&Matcher>, usize, usize) = (inner.iter().collect(), 0, 0);
    while !level.is_empty() {
        (depth, entries) = (depth + 1, entries + level.len());
        level = level.into_iter().flat_map(Matcher::inner).collect();
    }
    if entries == 0 {
        Err(format!("`{kind}` needs a list of checks"))
    } else if depth > MAX_DEPTH {
        Err(format!("`all`, `any` and `not` may be nested {MAX_DEPTH} deep, and these are {depth} deep"))
    } else if entries > MAX_ENTRIES {
        Err(format!("`{kind}` may hold {MAX_ENTRIES} checks, and this one holds {entries}"))
    } else {
        Ok(())
    }
}
