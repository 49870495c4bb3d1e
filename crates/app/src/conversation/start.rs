//! When a conversation or a subagent starts, and when the context is compacted.

use anyhow::Result;
use twiceshy_core::event::{EventKind, Prompt};
use twiceshy_core::record::Entry;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::adopt;
use twiceshy_memory::layers::Loaded;
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::Disk;
use twiceshy_store::conversation::{attention, held_context};

use super::briefing::{brief_on_layers, brief_on_rules, comes_with_a_task, room_for_layers, standing_instruction};
use super::turn::Turn;

impl Turn<'_> {
    pub(super) fn start(&mut self, compacted: bool) -> Result<()> {
        if compacted {
            self.compact();
        }
        self.refresh_instructions();
        self.keep_house();
        let mut compiled = Compiled::open(self.project, Check::EveryFile);
        let mut rules = compiled.rules()?;
        self.report(&compiled);
        self.report_rules_left_out();
        self.offer_relatives();
        for source in adopt::outdated(self.project, rules.iter()).into_iter().take(3) {
            let file = source.rule.spec.source.as_ref().and_then(|origin| origin.file.as_deref()).unwrap_or_default();
            self.tell_once(&format!(
                "the line of {file} behind rule {} has changed. Run `twiceshy adopt` to bring the rule up to date.",
                source.rule.id
            ));
        }
        let loaded = self.app.loaded_by(self.adapter);
        let standing = standing_instruction(&self.config(), &loaded).map(|text| self.inject(text, Vec::new()));
        if !compacted || matches!(self.event.kind, EventKind::OpeningPrompt(_)) {
            // A prompt is about to bring these up.
            rules.retain(|source| !comes_with_a_task(source));
        }
        let briefed = [self.brief_rules(rules, &loaded), self.brief_layers(&loaded)];
        self.record(
            [Entry::Start { transcript: self.event.transcript.clone() }]
                .into_iter()
                .chain(standing)
                .chain(briefed.into_iter().flatten()),
        );
        self.deliver();
        Ok(())
    }

    /// Somebody who is not the user is held to the rules, and is not told the user's memory or own advice.
    pub(super) fn opening_prompt(&mut self, prompt: &Prompt) -> Result<()> {
        if prompt.text.is_empty() {
            let mut rules = Compiled::open(self.project, Check::EveryFile).rules()?;
            rules.retain(may_be_told_to_a_guest);
            self.brief_rules(rules, &self.app.loaded_by(self.adapter));
        } else {
            self.start(true)?;
        }
        self.reply.briefing = std::mem::take(&mut self.reply.context);
        self.prompt(prompt)
    }

    /// The context is about to be dropped, and no start will follow. The next prompt or result carries the briefing.
    pub(super) fn hold_briefing(&mut self) -> Result<()> {
        // That of an earlier compaction may still be waiting.
        held_context::take(&self.log);
        self.start(true)?;
        self.reply.context = vec![self.reply.context.join("\n\n")];
        self.hold_context();
        Ok(())
    }

    /// A subagent gets none of the context that the conversation was given, and the conversation sees none of this.
    pub(super) fn start_subagent(&mut self) -> Result<()> {
        let (rules, loaded) =
            (Compiled::open(self.project, Check::EveryFile).rules()?, self.app.loaded_by(self.adapter));
        self.brief_rules(rules, &loaded);
        self.brief_layers(&loaded);
        if !self.reply.context.is_empty() {
            self.record([Entry::Injected { items: Vec::new(), tokens: tokens(&self.reply.context.concat()) }]);
        }
        Ok(())
    }

    fn keep_house(&mut self) {
        let config = self.config();
        if let Err(error) = self.app.start_housekeeping(&config) {
            self.fault(&format!("{error:#}"));
        }
    }

    fn brief_layers(&mut self, loaded: &Loaded) -> Option<Entry> {
        let layers = self.app.layers();
        layers.problems.iter().for_each(|problem| self.fault(problem));
        let room = room_for_layers(&self.reply.context, matches!(self.event.kind, EventKind::OpeningPrompt(_)));
        let briefing = brief_on_layers(&layers.parts, loaded, room);
        (!briefing.text.is_empty()).then(|| self.inject(briefing.text, briefing.items))
    }

    pub(super) fn compact(&mut self) {
        self.record([Entry::Compact]);
        // At worst, advice waits a few turns longer.
        let _ = attention::forget(&self.log);
    }

    fn brief_rules(&mut self, rules: Vec<ScopedRule>, loaded: &Loaded) -> Option<Entry> {
        let (text, items) = brief_on_rules(rules.iter(), loaded, &Disk::new(self.project, Some(self.agent), None));
        (!items.is_empty()).then(|| match text {
            Some(text) => self.inject(text, items),
            None => Entry::Injected { items, tokens: 0 },
        })
    }
}

/// A check that stops calls holds for everybody, so its reason has to be given. The team's rules are in the repository.
fn may_be_told_to_a_guest(source: &ScopedRule) -> bool {
    source.scope == Scope::Team || source.rule.action.stops()
}
