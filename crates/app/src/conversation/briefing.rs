//! What a conversation is told at its start. The hook sends it, and the dashboard shows it.

use std::cmp::Reverse;

use twiceshy_agents::{Adapter, MAX_CONTEXT_CHARS};
use twiceshy_core::rule::{Action, Moment};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::holds_here;
use twiceshy_memory::compile;
use twiceshy_memory::layers::{Briefing, Loaded, Part, brief, units};
use twiceshy_rules::Rulebook;
use twiceshy_store::Disk;
use twiceshy_store::config::Config;

use super::wording::{MARK, STANDING_INSTRUCTION, instruction};
use crate::{App, Result};

/// About 1,200 tokens. Checks that do not fit still speak when they fire.
const MAX_BRIEFING_BYTES: usize = 5000;

/// Left for what the prompt itself brings up, where one answer carries both.
const PROMPT_CHARS: usize = 1800;

impl App {
    /// The room that the rules of `book` leave for the memory, when a new conversation starts.
    pub fn room_for_memory(&self, adapter: &dyn Adapter, book: &Rulebook) -> Result<usize> {
        let (loaded, disk) = (self.loaded_by(adapter), Disk::new(&self.project, Some(adapter.agent()), None));
        let (rules, _) = brief_on_rules(book.in_force().filter(|source| !comes_with_a_task(source)), &loaded, &disk);
        let earlier: Vec<String> = standing_instruction(&self.config()?, &loaded).into_iter().chain(rules).collect();
        Ok(room_for_layers(&earlier, adapter.starts_at_a_prompt()))
    }

    /// What that conversation is told of `parts`.
    pub fn memory_briefing(&self, adapter: &dyn Adapter, parts: &[Part], room: usize) -> Briefing {
        brief_on_layers(parts, &self.loaded_by(adapter), room)
    }
}

pub(super) fn standing_instruction(config: &Config, loaded: &Loaded) -> Option<String> {
    (config.learn.nudge && !loaded.holds(compile::CAPTURE)).then(|| format!("{MARK} {STANDING_INSTRUCTION}"))
}

pub(super) fn comes_with_a_task(source: &ScopedRule) -> bool {
    source.rule.is_advice() && source.rule.spec.comes_before(Moment::Task)
}

/// The text, if there is any to add, and the ids of the rules that the agent then knows.
/// Advice comes first, since no check stands behind it. Adopted rules are in the agent's own instruction file.
pub(super) fn brief_on_rules<'r>(
    rules: impl Iterator<Item = &'r ScopedRule>,
    loaded: &Loaded,
    disk: &Disk,
) -> (Option<String>, Vec<String>) {
    let is_told = |ScopedRule { rule, .. }: &&ScopedRule| {
        let comes_up_later = rule.action == Action::Suggest && (!rule.is_advice() || !rule.spec.paths.is_empty());
        rule.action != Action::Passive && !rule.is_adopted() && !comes_up_later && holds_here(rule, disk)
    };
    let mut rules: Vec<_> = rules.filter(is_told).collect();
    rules.sort_by_key(|source| Reverse((source.rule.is_advice(), source.scope, source.rule.action)));
    let mut text = format!("{MARK} The user's standing rules:");
    let (mut items, opening) = (Vec::new(), text.len());
    for ScopedRule { rule, .. } in rules {
        let line = format!("\n- {}", instruction(rule));
        if loaded.holds(&compile::line_of(rule)) {
            items.push(rule.id.clone());
        } else if text.len() + line.len() <= MAX_BRIEFING_BYTES {
            text.push_str(&line);
            items.push(rule.id.clone());
        }
    }
    ((text.len() > opening).then_some(text), items)
}

fn head_of_layers() -> String {
    format!("{MARK} The user's instructions and memory. Where two parts disagree, the later one holds.")
}

/// `earlier` is what the same answer holds already.
pub(super) fn room_for_layers(earlier: &[String], carries_a_prompt: bool) -> usize {
    let used: usize = earlier.iter().chain([&head_of_layers()]).map(|text| units(text) + 2).sum();
    MAX_CONTEXT_CHARS.saturating_sub(used + if carries_a_prompt { PROMPT_CHARS } else { 0 })
}

pub(super) fn brief_on_layers(parts: &[Part], loaded: &Loaded, room: usize) -> Briefing {
    let mut briefing = brief(parts, loaded, room);
    if !briefing.text.is_empty() {
        briefing.text.insert_str(0, &head_of_layers());
    }
    briefing
}
