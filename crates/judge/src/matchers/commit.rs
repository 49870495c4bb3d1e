//! `commit`: a commit message.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::{Rule, Spec, TextMatcher, Within};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity};
use crate::keys::{Lookups, Posting};
use crate::message::Messages;
use crate::pattern;
use crate::scene::Scene;

const MESSAGES: Messages = Messages {
    key: "commit",
    names: ["the commit message", "the commit's subject", "the commit's body"],
    is_written_by,
};

pub(super) struct CommitKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for CommitKind<'a> {
    fn validate(&self) -> Result<(), String> {
        pattern::validate_in(self.0, "commit", &[Within::Subject, Within::Body])
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        pattern::never_fires(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(MESSAGES.key, &pattern::needles(self.0))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        MESSAGES.add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        MESSAGES.findings(self.0, scene, rule)
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    fn head_words(&self) -> Vec<String> {
        self.0.contains.iter().cloned().collect()
    }

    fn label(&self) -> Option<String> {
        Some(format!("{} in commits", self.0.contains.as_ref()?))
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Running { program: "git", subcommand: Some("commit") })
    }
}

fn is_written_by(run: &Run) -> bool {
    let words: Vec<&str> = run.words().take(2).collect();
    matches!((run.program.as_str(), &words[..]), ("git" | "hg" | "jj", ["commit", ..]) | ("jj", ["describe", ..]))
}
