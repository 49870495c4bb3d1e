//! `code`: syntax that a change would add.

use twiceshy_core::rule::{CodeMatcher, Language, Rule};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::additions;
use crate::content::code::{CodePattern, needles};
use crate::content::language::{includes, language_of};
use crate::keys::{Lookups, Posting, Searched};
use crate::scene::Scene;

pub(super) struct CodeKind<'a>(pub &'a CodeMatcher);

impl<'a> Kind<'a> for CodeKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if self.0.language.is_empty() {
            return Err("a `code` matcher needs a `language`".into());
        }
        self.0.language.iter().try_for_each(|&language| CodePattern::new(self.0, language).map(drop))
    }

    /// The key is the name of the language.
    fn postings(&self) -> Vec<Posting> {
        let needles = needles(self.0);
        let languages = Language::ALL.iter().filter(|&&language| self.covers(language));
        languages.flat_map(|language| Posting::any_of(language.as_str(), &needles)).collect()
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for (number, change) in scene.effects.changes.iter().enumerate() {
            if let Some(language) = language_of(&change.path) {
                lookups.add([language.as_str()], Searched::ChangedLines(number));
            }
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        additions::findings(scene, rule, &|_, revision| {
            let language = revision.after.language.filter(|&language| self.covers(language));
            match language.map(|language| CodePattern::new(self.0, language)) {
                Some(Ok(pattern)) => revision.added(|side| pattern.find(side)),
                _ => Vec::new(),
            }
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

impl CodeKind<'_> {
    fn covers(&self, language: Language) -> bool {
        self.0.language.iter().any(|&wanted| includes(wanted, language))
    }
}
