//! `import`: an import of a module or of a folder of the project.

use std::cell::LazyCell;

use twiceshy_core::rule::{ImportMatcher, Rule};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::content::boundary::{can_import, crossings, has_aliases, needle};
use crate::content::dependency::Listed;
use crate::keys::{Lookups, Posting, Searched};
use crate::scene::Scene;
use crate::{additions, glob};

const KEY: &str = "module";
/// An alias may hide a module's name, so under this key the needles are the words that import.
const ALIASED_KEY: &str = "aliased module";

pub(super) struct ImportKind<'a>(pub &'a ImportMatcher);

impl<'a> Kind<'a> for ImportKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if self.banned().next().is_none() {
            return Err("an `import` matcher needs a `module` that does not start with `!`".into());
        }
        for module in self.0.module.iter().map(|module| module.trim_start_matches('!')) {
            if !module.contains(char::is_alphanumeric) || module.contains(char::is_whitespace) {
                return Err(format!("`{module}` is no module or folder; write one such as `net/http` or `src/db`"));
            }
            if module.starts_with("..") {
                return Err(format!("`{module}` is relative; write the folder from the project's root"));
            }
            if module.trim_start_matches("**/").trim_end_matches("/**").contains("**") {
                return Err(format!("`{module}` has `**` in its middle; a folder is found at any depth without it"));
            }
        }
        glob::validate_all(&self.0.module)
    }

    fn postings(&self) -> Vec<Posting> {
        let by_name = self.banned().map(|module| Posting::new(KEY, needle(module)));
        by_name.chain(["from", "import", "require"].map(|word| Posting::new(ALIASED_KEY, word))).collect()
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for (number, change) in scene.effects.changes.iter().enumerate().filter(|(_, change)| can_import(&change.path))
        {
            let keys = [KEY].into_iter().chain(has_aliases(&change.path).then_some(ALIASED_KEY));
            lookups.add(keys, Searched::ChangedLines(number));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let listed = LazyCell::new(|| Listed::in_project(scene));
        let mut findings = additions::findings(scene, rule, &|path, revision| {
            crossings(&self.0.module, path, revision, scene.world, &|ecosystem, name| listed.has(ecosystem, name))
        });
        for finding in &mut findings {
            let module = finding.names.concat().concat();
            finding.what = format!("imports `{module}` in {}", finding.path.as_deref().unwrap_or_default());
            finding.names.extend(self.banned().map(|module| vec![module.clone()]));
        }
        findings
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        words_in(self.0.module.iter())
    }

    fn label(&self) -> Option<String> {
        Some(format!("import {}", self.banned().next()?))
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}

impl ImportKind<'_> {
    fn banned(&self) -> impl Iterator<Item = &String> {
        self.0.module.iter().filter(|module| !module.starts_with('!'))
    }
}
