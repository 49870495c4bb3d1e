//! When advice matters, as a model has worked it out for advice that did not say.
//!
//! The user's own rules get it written into their files. twiceshy never changes a team's files, so for those it is kept
//! in the home, and laid over them when the index is built.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::rule::{List, Rule, Spec};
use twiceshy_core::text::digest;
use twiceshy_store::{InProject, Project, files};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Occasions {
    pub before: List,
    pub after: List,
    pub paths: List,
    pub situations: List,
}

impl Occasions {
    pub fn of(Spec { before, after, paths, situations, .. }: Spec) -> Self {
        Self { before, after, paths, situations }
    }

    /// What the rule already says stays as it is.
    pub fn fill_in(&self, spec: &mut Spec) {
        let has_a_moment = !spec.before.is_empty() || !spec.after.is_empty() || !spec.remind.is_empty() || spec.review;
        if !has_a_moment {
            (spec.before, spec.after) = (self.before.clone(), self.after.clone());
            if spec.paths.is_empty() {
                spec.paths = self.paths.clone();
            }
        }
        if spec.situations.is_empty() {
            spec.situations = self.situations.clone();
        }
    }
}

/// Each piece of advice that a model has been asked about. Once its text changes, it is asked about again.
#[derive(Default, Serialize, Deserialize)]
pub struct Asked(BTreeMap<String, Occasions>);

impl Asked {
    /// A damaged file only means that the questions are asked again.
    pub fn load(project: &Project) -> Self {
        let bytes = std::fs::read(project.path(InProject::Occasions)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        files::replace(&project.path(InProject::Occasions), &serde_json::to_vec(self)?)?;
        crate::cache::discard(project);
        Ok(())
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.0.contains_key(&digest(&rule.text))
    }

    /// `kept` is what is not in the rule's file.
    pub fn note(&mut self, rule: &Rule, kept: Occasions) {
        self.0.insert(digest(&rule.text), kept);
    }

    pub(crate) fn lay_over(&self, rule: &mut Rule) {
        if let Some(occasions) = self.0.get(&digest(&rule.text)).filter(|_| rule.is_advice()) {
            occasions.fill_in(&mut rule.spec);
        }
    }
}
