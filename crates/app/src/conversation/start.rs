//! When a conversation or a subagent starts, and when the context is compacted.

use std::cmp::Reverse;

use anyhow::Result;
use twiceshy_agents::MAX_CONTEXT_CHARS;
use twiceshy_core::event::{EventKind, Prompt};
use twiceshy_core::record::Entry;
use twiceshy_core::rule::{Action, Moment, Scope};
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::holds_here;
use twiceshy_learn::adopt;
use twiceshy_memory::compile;
use twiceshy_memory::layers::{Loaded, brief, units};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::Disk;
use twiceshy_store::conversation::attention;

use super::turn::Turn;
use super::wording::{MARK, STANDING_INSTRUCTION, instruction};

/// About 1,200 tokens. Checks that do not fit still speak when they fire.
const MAX_BRIEFING_BYTES: usize = 5000;

/// Left for what the prompt itself brings up, where one answer carries both.
const PROMPT_CHARS: usize = 1800;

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
        let wants_capture = self.config().learn.nudge && !loaded.holds(compile::CAPTURE);
        let standing = wants_capture.then(|| self.inject(format!("{MARK} {STANDING_INSTRUCTION}"), Vec::new()));
        if !compacted || matches!(self.event.kind, EventKind::OpeningPrompt(_)) {
            // A prompt is about to bring these up.
            rules.retain(|source| !source.rule.is_advice() || !source.rule.spec.comes_before(Moment::Task));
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
        let head = format!("{MARK} The user's instructions and memory. Where two parts disagree, the later one holds.");
        let used: usize = self.reply.context.iter().chain([&head]).map(|text| units(text) + 2).sum();
        let reserved = if matches!(self.event.kind, EventKind::OpeningPrompt(_)) { PROMPT_CHARS } else { 0 };
        let briefing = brief(&layers.parts, loaded, MAX_CONTEXT_CHARS.saturating_sub(used + reserved));
        (!briefing.text.is_empty()).then(|| self.inject(head + &briefing.text, briefing.items))
    }

    pub(super) fn compact(&mut self) {
        self.record([Entry::Compact]);
        // At worst, advice waits a few turns longer.
        let _ = attention::forget(&self.log);
    }

    /// Advice comes first, since no check stands behind it. Adopted rules are in the agent's own instruction file.
    fn brief_rules(&mut self, mut rules: Vec<ScopedRule>, loaded: &Loaded) -> Option<Entry> {
        let disk = Disk::new(self.project, Some(self.agent), None);
        rules.retain(|ScopedRule { rule, .. }| {
            let comes_up_later = rule.action == Action::Suggest && (!rule.is_advice() || !rule.spec.paths.is_empty());
            rule.action != Action::Passive && !rule.is_adopted() && !comes_up_later && holds_here(rule, &disk)
        });
        rules.sort_by_key(|source| Reverse((source.rule.is_advice(), source.scope, source.rule.action)));
        let mut text = format!("{MARK} The user's standing rules:");
        let (mut items, opening) = (Vec::new(), text.len());
        for ScopedRule { rule, .. } in rules {
            let line = format!("\n- {}", instruction(&rule));
            if loaded.holds(&compile::line_of(&rule)) {
                items.push(rule.id);
            } else if text.len() + line.len() <= MAX_BRIEFING_BYTES {
                text.push_str(&line);
                items.push(rule.id);
            }
        }
        (!items.is_empty())
            .then(|| if text.len() > opening { self.inject(text, items) } else { Entry::Injected { items, tokens: 0 } })
    }
}

/// A check that stops calls holds for everybody, so its reason has to be given. The team's rules are in the repository.
fn may_be_told_to_a_guest(source: &ScopedRule) -> bool {
    source.scope == Scope::Team || source.rule.action.stops()
}
