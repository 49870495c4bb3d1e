//! `text`: text that a change would add.

use std::ops::Range;

use twiceshy_core::rule::{Rule, TextMatcher, Within};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity};
use crate::additions;
use crate::content::Side;
use crate::content::language::is_document;
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern::{self, TextPattern};
use crate::scene::Scene;

const KEY: &str = "text";

pub(super) struct TextKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for TextKind<'a> {
    fn validate(&self) -> Result<(), String> {
        pattern::validate(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(KEY, &pattern::needles(self.0))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for number in 0..scene.effects.changes.len() {
            lookups.add([KEY], Searched::ChangedLines(number));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let Ok(pattern) = TextPattern::new(self.0) else { return Vec::new() };
        additions::findings(scene, rule, &|path, revision| {
            // A rule's own file has to be able to name what it bans.
            let is_rule_file = path.iter().any(|part| part == ".twiceshy");
            if is_rule_file || self.0.within.is_some() && is_document(path) {
                return Vec::new();
            }
            revision.added(|side| self.find_in_changed_lines(&pattern, side))
        })
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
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

impl TextKind<'_> {
    fn find_in_changed_lines(&self, pattern: &TextPattern, side: &Side) -> Vec<Range<usize>> {
        let counts = |range: &Range<usize>| match self.0.within {
            None | Some(Within::Subject | Within::Body) => true,
            Some(Within::Comments) => side.in_comment(range.start),
            Some(Within::Code) => !side.in_comment(range.start),
        };
        let offset = side.changed.start;
        let found = pattern.find_all(side.changed_text()).into_iter();
        found.map(|range| offset + range.start..offset + range.end).filter(counts).collect()
    }
}
