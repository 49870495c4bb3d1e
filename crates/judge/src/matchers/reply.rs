//! `reply`: text in the agent's final message.

use twiceshy_core::rule::{Rule, TextMatcher};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind};
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern::{self, first_match};
use crate::scene::Scene;

/// The key for the end of a turn.
pub(crate) const KEY: &str = "finish";

pub(super) struct ReplyKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for ReplyKind<'a> {
    fn validate(&self) -> Result<(), String> {
        pattern::validate(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(KEY, &pattern::needles(self.0))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, _: &Rule) -> Vec<Finding> {
        let Some(found) = scene.reply.and_then(|reply| first_match(self.0, reply)) else { return Vec::new() };
        vec![Finding { what: format!("the reply says \"{}\"", one_line(found, 60)), ..Finding::default() }]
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
