//! `claim`: the final message says that something works, and the conversation has no evidence of it.

mod wording;

use twiceshy_core::rule::{ClaimMatcher, Requirement, Rule, Since};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, words_in};
use super::reply;
use super::require::{Act, Demand, RequireKind};
use crate::keys::{Lookups, Posting};
use crate::pattern::{self, TextPattern};
use crate::scene::Scene;

pub(super) struct ClaimKind<'a>(pub &'a ClaimMatcher);

impl<'a> Kind<'a> for ClaimKind<'a> {
    fn validate(&self) -> Result<(), String> {
        let ClaimMatcher { task, text, command, tool, .. } = self.0;
        if task.is_none() && (text.is_none() || command.is_empty() && tool.is_empty()) {
            return Err("a `claim` is one of test, lint, typecheck, format and build, \
                        or else has a `text` with a `command` or `tool` as its evidence"
                .into());
        }
        text.iter().try_for_each(pattern::validate)?;
        RequireKind(&self.evidence()).validate()
    }

    fn postings(&self) -> Vec<Posting> {
        match (&self.0.text, self.0.task) {
            (Some(text), _) => Posting::any_of(reply::KEY, &pattern::needles(text)),
            (_, task) => task.into_iter().flat_map(wording::needles).map(|own| Posting::new(reply::KEY, own)).collect(),
        }
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        reply::add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let Some(claim) = scene.reply.and_then(|reply| self.claim_in(reply)) else { return Vec::new() };
        let evidence = self.evidence();
        let demand = Demand::new(Act::new(&evidence, scene).or_any_proof(), rule, scene);
        let Some(lack) = demand.lack(Since::Edit, || scene.world.changed_by_scripts()) else { return Vec::new() };
        let what = format!("the reply says \"{}\", but {}", one_line(&claim, 60), demand.describe(&lack));
        vec![Finding { what, ..Finding::default() }]
    }

    fn facts(&self) -> Facts {
        Facts { is_obligation: true, ..Facts::REPLIES }
    }

    fn head_words(&self) -> Vec<String> {
        let mut words = RequireKind(&self.evidence()).head_words();
        words.extend(words_in(self.0.text.iter().flat_map(|text| &text.contains)));
        words
    }

    fn label(&self) -> Option<String> {
        Some(self.0.task.map_or_else(|| "unproven claim".to_owned(), |task| format!("unproven {task} claim")))
    }
}

impl ClaimKind<'_> {
    fn evidence(&self) -> Requirement {
        let ClaimMatcher { task, command, tool, when, .. } = self.0.clone();
        let task = task.filter(|_| command.is_empty() && tool.is_empty());
        Requirement { task, command, tool, when, ..Requirement::default() }
    }

    fn claim_in(&self, reply: &str) -> Option<String> {
        let Some(text) = &self.0.text else {
            let task = self.0.task?;
            return wording::first_statement(reply, |sentence| wording::passes(&sentence.to_ascii_lowercase(), task));
        };
        let pattern = TextPattern::new(text).ok()?;
        wording::first_statement(reply, |sentence| pattern.find_all(sentence))
    }
}
