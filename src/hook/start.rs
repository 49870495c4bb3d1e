//! When a conversation or a subagent starts, and when the context is compacted.

use std::cmp::Reverse;

use anyhow::Result;
use twiceshy_core::record::Entry;
use twiceshy_core::rule::Action;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::holds_here;
use twiceshy_learn::adopt;
use twiceshy_store::Disk;
use twiceshy_store::rules::cache::{Check, Compiled};

use super::turn::Turn;
use super::wording::{MARK, STANDING_INSTRUCTION, instruction};

/// About 1,200 tokens. Checks that do not fit still speak when they fire.
const MAX_BRIEFING_BYTES: usize = 5000;

impl Turn<'_> {
    pub(super) fn start(&mut self) -> Result<()> {
        let mut compiled = Compiled::open(self.project, Check::EveryFile);
        let rules = compiled.rules()?;
        self.report(&compiled);
        for source in adopt::outdated(self.project, rules.iter()).into_iter().take(3) {
            let file = source.rule.spec.source.as_ref().and_then(|origin| origin.file.as_deref()).unwrap_or_default();
            self.tell_once(&format!(
                "the line of {file} behind rule {} has changed. Run `twiceshy adopt` to bring the rule up to date.",
                source.rule.id
            ));
        }
        let briefed = self.brief(rules);
        let standing =
            self.config().learn.nudge.then(|| self.inject(format!("{MARK} {STANDING_INSTRUCTION}"), Vec::new()));
        self.record(
            [Entry::Start { transcript: self.event.transcript.clone() }].into_iter().chain(briefed).chain(standing),
        );
        self.deliver();
        Ok(())
    }

    /// A subagent gets none of the context that the conversation was given.
    pub(super) fn start_subagent(&mut self) -> Result<()> {
        let rules = Compiled::open(self.project, Check::EveryFile).rules()?;
        if let Some(briefed) = self.brief(rules) {
            self.record([briefed]);
        }
        Ok(())
    }

    pub(super) fn compact(&mut self) {
        self.record([Entry::Compact]);
    }

    /// Advice comes first, since nothing else will bring it up. Adopted rules are in the agent's own instruction file.
    fn brief(&mut self, mut rules: Vec<ScopedRule>) -> Option<Entry> {
        let disk = Disk::new(self.project, Some(self.agent), None);
        rules.retain(|ScopedRule { rule, .. }| {
            let is_adopted = rule.spec.source.as_ref().is_some_and(|source| source.file.is_some());
            let comes_up_later = rule.action == Action::Suggest && (!rule.is_advice() || !rule.spec.paths.is_empty());
            rule.action != Action::Passive && !is_adopted && !comes_up_later && holds_here(rule, &disk)
        });
        rules.sort_by_key(|source| Reverse((source.rule.is_advice(), source.scope, source.rule.action)));
        let mut text = format!("{MARK} The user's standing rules:");
        let mut items = Vec::new();
        for ScopedRule { rule, .. } in rules {
            let line = format!("\n- {}", instruction(&rule));
            if text.len() + line.len() <= MAX_BRIEFING_BYTES {
                text.push_str(&line);
                items.push(rule.id);
            }
        }
        (!items.is_empty()).then(|| self.inject(text, items))
    }
}
