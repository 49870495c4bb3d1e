//! `reply`: text in the agent's final message.

use twiceshy_core::rule::{Rule, Spec, TextMatcher, Within};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind};
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern;
use crate::scene::Scene;

/// The key for the end of a turn.
pub(crate) const KEY: &str = "finish";

pub(super) struct ReplyKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for ReplyKind<'a> {
    fn validate(&self) -> Result<(), String> {
        pattern::validate_in(self.0, "reply", &[Within::Code, Within::Comments])
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        pattern::never_fires(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(KEY, &pattern::needles(self.0))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, _: &Rule) -> Vec<Finding> {
        // Some clients do not pass the reply on, and nothing can be demanded of one that is not known.
        let Some(reply) = scene.reply.filter(|reply| !reply.trim().is_empty()) else { return Vec::new() };
        let fault = pattern::fault(self.0, reply);
        fault.map(|fault| Finding { what: format!("the reply {fault}"), ..Finding::default() }).into_iter().collect()
    }

    fn facts(&self) -> Facts {
        Facts::REPLIES
    }

    fn head_words(&self) -> Vec<String> {
        self.0.contains.iter().cloned().collect()
    }

    fn label(&self) -> Option<String> {
        self.0.contains.clone()
    }
}

pub(crate) fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
    if let Some(reply) = scene.reply {
        lookups.add([KEY], Searched::Text(reply.to_owned()));
    }
}
