//! `code`: syntax that a change would add.

use twiceshy_core::rule::{CodeMatcher, Language, Rule};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::additions;
use crate::content::Side;
use crate::content::code::CodeSearch;
use crate::content::language::{includes, language_of, may_hold_code};
use crate::keys::{Lookups, Posting, Searched};
use crate::scene::Scene;

const ANY_LANGUAGE_KEY: &str = "code";

pub(super) struct CodeKind<'a>(pub &'a CodeMatcher);

impl<'a> Kind<'a> for CodeKind<'a> {
    fn validate(&self) -> Result<(), String> {
        CodeSearch::new(self.0).validate()
    }

    /// The key is the name of the language.
    fn postings(&self) -> Vec<Posting> {
        let needles = CodeSearch::new(self.0).needles();
        if self.0.language.is_empty() {
            return Posting::any_of(ANY_LANGUAGE_KEY, &needles);
        }
        let is_covered = |language: &&Language| self.0.language.iter().any(|&wanted| includes(wanted, **language));
        let languages = Language::ALL.iter().filter(is_covered);
        languages.flat_map(|language| Posting::any_of(language.as_str(), &needles)).collect()
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for (number, change) in scene.effects.changes.iter().enumerate() {
            if may_hold_code(&change.path) {
                let keys = language_of(&change.path).map(Language::as_str).into_iter().chain([ANY_LANGUAGE_KEY]);
                lookups.add(keys, Searched::ChangedLines(number));
            }
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let search = CodeSearch::new(self.0);
        if scene.effects.changes.len() > 1 {
            let covered = scene.changes_in_scope(rule).filter(|(_, change)| search.covers(&change.path));
            let sides = covered.filter_map(|(number, _)| Some(&scene.revision(number)?.after));
            Side::parse_together(sides.filter(|side| search.needs_tree(side)).collect());
        }
        additions::findings(scene, rule, &|path, revision| {
            if search.covers(path) { search.added(revision) } else { Vec::new() }
        })
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        words_in(self.0.pattern.iter().chain(&self.0.kind))
    }

    fn label(&self) -> Option<String> {
        Some(self.0.pattern.as_deref()?.replace("$X", ""))
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}
