//! When advice matters, as a model has worked it out for advice that did not say, and as repeats have shown it.
//!
//! The user's own rules get it written into their files. twiceshy never changes a team's files, so for those it is kept
//! in the home, and laid over them when the index is built.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::rule::{List, Rule, Scope, Spec};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::{ScopedRule, is_pack_file};
use twiceshy_store::{InProject, Project, files};

use crate::journal::Change;
use crate::{Rulebook, Transaction, book, format};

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

    fn lay_over(&self, rule: &mut Rule) {
        if let Some(occasions) = self.0.get(&digest(&rule.text)).filter(|_| rule.is_advice()) {
            occasions.fill_in(&mut rule.spec);
        }
    }
}

/// The rules in force, with the moments that are kept outside their files.
pub fn in_effect(project: &Project, rulebook: &Rulebook) -> Vec<ScopedRule> {
    let (asked, added) = (Asked::load(project), files::entries(&project.path(InProject::Moments)));
    let mut rules: Vec<ScopedRule> = rulebook.in_force().cloned().collect();
    for source in rules.iter_mut().filter(|source| source.rule.is_advice()) {
        asked.lay_over(&mut source.rule);
        let file = file_of_moments(project, source);
        if source.scope == Scope::Team
            && added.contains(&file)
            && let Ok(Rule { spec, .. }) = book::read(&file)
        {
            add_moments(&mut source.rule.spec, &spec);
        }
    }
    rules
}

/// Gives advice the `before` and the `review` of `more`. The team's gets them in a file in the home, which is journaled
/// like the rule's own.
pub fn make_firmer(transaction: &mut Transaction, source: &ScopedRule, more: &Spec) -> Result<()> {
    if source.scope != Scope::Team {
        return transaction.amend(source, |spec| add_moments(spec, more)).map(drop);
    }
    let file = file_of_moments(transaction.project(), source);
    let mut spec = book::read(&file).map(|earlier| earlier.spec).unwrap_or_default();
    add_moments(&mut spec, more);
    let rule = Rule { spec, text: source.rule.text.clone(), ..Rule::default() };
    transaction.write(&file, Some(format::render(&rule)))
}

pub fn add_moments(spec: &mut Spec, more: &Spec) {
    for (written, moment) in more.before.iter().zip(more.moments_before()) {
        if !spec.comes_before(moment) {
            spec.before.0.push(written.clone());
        }
    }
    spec.review |= more.review;
}

/// Whether the change is to the rule's file, or to the moments that are laid over it.
pub fn is_change_to(source: &ScopedRule, change: &Change) -> bool {
    let is_laid_over = || change.file.ends_with(name_of_moments(source)) && !is_pack_file(&change.file);
    change.file == source.file || source.scope == Scope::Team && is_laid_over()
}

fn name_of_moments(source: &ScopedRule) -> String {
    format!("{}/{}.md", InProject::Moments.name(), source.rule.id)
}

fn file_of_moments(project: &Project, source: &ScopedRule) -> PathBuf {
    project.folder.join(name_of_moments(source))
}
