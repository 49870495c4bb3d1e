//! `import`.

use twiceshy_core::rule::{ImportMatcher, Rule};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind};
use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

pub(super) struct ImportKind<'a>(pub &'a ImportMatcher);

impl<'a> Kind<'a> for ImportKind<'a> {
    fn validate(&self) -> Result<(), String> {
        Err(format!("{:?} is not supported", self.0))
    }

    fn postings(&self) -> Vec<Posting> {
        Vec::new()
    }

    fn add_lookups(_: &Scene, _: &mut Lookups) {}

    fn findings(&self, _: &Scene, _: &Rule) -> Vec<Finding> {
        Vec::new()
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    fn head_words(&self) -> Vec<String> {
        Vec::new()
    }
}
