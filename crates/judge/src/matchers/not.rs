//! `not`: an exception. It has a meaning only inside `all`, which gives it that meaning.

use twiceshy_core::rule::{Matcher, Rule};
use twiceshy_core::verdict::Finding;

use super::any::AnyKind;
use super::kind::{Facts, Kind};
use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

pub(super) struct NotKind<'a>(pub &'a [Matcher]);

impl<'a> Kind<'a> for NotKind<'a> {
    fn validate(&self) -> Result<(), String> {
        Err("`not` alone would match nearly every call; put it directly in `all`, beside the check that it narrows"
            .into())
    }

    fn postings(&self) -> Vec<Posting> {
        Vec::new()
    }

    fn add_lookups(_: &Scene, _: &mut Lookups) {}

    /// An exception takes findings away, and has none of its own.
    fn findings(&self, _: &Scene, _: &Rule) -> Vec<Finding> {
        Vec::new()
    }

    fn facts(&self) -> Facts {
        AnyKind(self.0).facts()
    }

    fn head_words(&self) -> Vec<String> {
        Vec::new()
    }
}
