//! `read`: a file whose content a call would show to the agent.

use twiceshy_core::effect::Read;
use twiceshy_core::rule::{List, Rule, Spec};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Site};

use super::kind::{Facts, Kind, words_in};
use super::path;
use crate::content::file_name;
use crate::glob;
use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

pub(crate) const KEY: &str = "read";

pub(super) struct ReadKind<'a>(pub &'a List);

impl<'a> Kind<'a> for ReadKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if self.0.is_empty() {
            return Err("a `read` matcher needs a pattern, such as `.env`".into());
        }
        glob::validate_all(self.0)
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        glob::selects_nothing(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        path::postings_under(KEY, self.0)
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for read in &scene.effects.reads {
            lookups.add([KEY], path::searched(&read.path));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        // Without limits the rule is not confined to the project, because its patterns may point outside.
        let has_limits = !rule.spec.paths.is_empty() || rule.spec.outside_tests;
        let is_selected = |(_, read): &(usize, &Read)| {
            scene.selects(self.0, &read.path) && (!has_limits || scene.is_file_in_scope(rule, &read.path))
        };
        scene.effects.reads.iter().enumerate().filter(is_selected).map(|(number, _)| finding(scene, number)).collect()
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    fn head_words(&self) -> Vec<String> {
        words_in(self.0.iter())
    }

    fn label(&self) -> Option<String> {
        Some(format!("read {}", self.0.first()?))
    }
}

pub(crate) fn finding(scene: &Scene, number: usize) -> Finding {
    let read = &scene.effects.reads[number];
    let path = scene.shown(&read.path);
    Finding {
        what: format!("reads {}", one_line(&path, 120)),
        span: read.span.clone(),
        path: Some(path),
        site: Site::Read(number),
        names: vec![vec![file_name(&read.path)]],
        ..Finding::default()
    }
}
