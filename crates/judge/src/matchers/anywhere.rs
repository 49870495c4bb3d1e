//! `anywhere`: text in anything that the agent writes, be it a file, a message or its reply.

use twiceshy_core::rule::{Rule, Spec, TextMatcher};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity};
use super::reply::ReplyKind;
use super::text::TextKind;
use crate::keys::{Lookups, Posting};
use crate::message::Messages;
use crate::pattern;
use crate::scene::Scene;

const MESSAGES: Messages = Messages { key: "message", names: ["the message"; 3], is_written_by: |_| true };

pub(super) struct AnywhereKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for AnywhereKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if self.0.must_match.is_some() || self.0.max_words.is_some() || self.0.max_chars.is_some() {
            return Err(
                "`anywhere` takes `contains`, `regex` or `written_in`; other demands need a kind of text".into()
            );
        }
        pattern::validate_in(self.0, "anywhere", &[])
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        pattern::never_fires(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        let mut postings = Posting::any_of(MESSAGES.key, &pattern::needles(self.0));
        postings.extend(TextKind(self.0).postings());
        postings.extend(ReplyKind(self.0).postings());
        postings
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        MESSAGES.add_lookups(scene, lookups);
        TextKind::add_lookups(scene, lookups);
        ReplyKind::add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let mut findings = MESSAGES.findings(self.0, scene, rule);
        findings.extend(TextKind(self.0).findings(scene, rule));
        findings.extend(ReplyKind(self.0).findings(scene, rule));
        findings
    }

    fn facts(&self) -> Facts {
        Facts { judges_replies: true, ..Facts::CONTENT }
    }

    fn head_words(&self) -> Vec<String> {
        self.0.contains.iter().cloned().collect()
    }

    fn label(&self) -> Option<String> {
        self.0.contains.clone()
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}
