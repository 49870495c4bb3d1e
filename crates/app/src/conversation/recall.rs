//! Brings up the few rules and facts that fit a prompt.

use anyhow::Result;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Rule, Spec};
use twiceshy_embed::Model;
use twiceshy_judge::{advice_for_a_task, holds_here, policy};
use twiceshy_memory::catalogue::{Catalogue, Item};
use twiceshy_memory::facts::Memory;
use twiceshy_memory::model;
use twiceshy_memory::rank::{MAX_ITEMS, rank};
use twiceshy_rules::cache::Compiled;
use twiceshy_store::Disk;

use super::turn::Turn;
use super::wording;

/// Enough for a rule or two that were just made. A larger backlog is the learner's.
const EMBEDDINGS_IN_HOOK: usize = 8;

impl Turn<'_> {
    /// The advice for every task goes out together with what fits this one. `earlier` is the last turn or two.
    pub(super) fn recall(
        &mut self,
        prompt: &str,
        earlier: &[Record],
        compiled: &mut Compiled,
    ) -> Result<Option<Entry>> {
        let mut items = self.brought_up(prompt, compiled)?;
        // A rule that this very prompt has made is in the answer already.
        items.retain(|item| !self.reply.context.iter().any(|said| said.contains(&format!("rule {}:", item.id))));
        let in_view = if items.is_empty() { Default::default() } else { self.log.in_view() };
        // A rule comes again after some turns. But at the first prompt, the opening list has only just been given.
        let is_first = !earlier.iter().any(|record| record.entry.starts_turn());
        items.retain(|item| item.fact.is_none() && !is_first || !in_view.contains(&item.id));
        if items.iter().any(|item| item.fact.is_none()) {
            self.with_listener(|listener| {
                items.retain(|item| item.fact.is_some() || listener.admit(&item.id, &item.text, item.is_adopted));
            });
        }
        let disk = Disk::new(self.project, Some(self.agent), None);
        let verdict = compiled.read(|index| advice_for_a_task(index, &disk))?;
        let mut ruling = policy::on_prompt(&verdict);
        self.pace(&mut ruling);
        let for_any_task = ruling.responses.iter().map(|(hit, _)| (hit.rule().id.clone(), hit.rule().as_advice()));
        let (ids, lines): (Vec<_>, Vec<_>) =
            for_any_task.chain(items.into_iter().map(|item| (item.id, item.text))).unzip();
        Ok((!ids.is_empty()).then(|| self.inject(wording::reminder(lines), ids)))
    }

    fn brought_up(&mut self, prompt: &str, compiled: &mut Compiled) -> Result<Vec<Item>> {
        let config = self.config();
        if !config.recall.prompts {
            return Ok(Vec::new());
        }
        let model = model::open(&self.project.home, &config)
            .inspect_err(|error| self.fault(&format!("{error:#}")))
            .unwrap_or_default();
        let found = Catalogue::open(self.project, compiled, model.as_ref())
            .and_then(|catalogue| self.fitting(&catalogue, prompt, model.as_ref()).ok());
        let items = match found {
            Some(items) => items,
            None => {
                let catalogue = Catalogue::build(self.project, compiled, model.as_ref(), EMBEDDINGS_IN_HOOK)?;
                catalogue.problems().iter().for_each(|problem| self.fault(problem));
                self.refresh_instructions();
                self.fitting(&catalogue, prompt, model.as_ref())?
            }
        };
        for (scope, key) in items.iter().filter_map(|item| item.fact.as_ref()) {
            // At worst the fact expires although it was needed.
            let _ = Memory::new(self.project, *scope).mark_used(key);
        }
        Ok(items)
    }

    /// The best few, also if they are in view: the next best are no substitute for them.
    fn fitting(&mut self, catalogue: &Catalogue, prompt: &str, model: Option<&Model>) -> Result<Vec<Item>> {
        let disk = Disk::new(self.project, Some(self.agent), None);
        let mut items = Vec::new();
        for fit in rank(catalogue, prompt, model)?.iter().take_while(|fit| fit.score >= 1.0) {
            let item = catalogue.item(fit.number)?;
            let spec = Spec { agents: item.agents.clone(), branches: item.branches.clone(), ..Spec::default() };
            items.extend(holds_here(&Rule { spec, ..Rule::default() }, &disk).then_some(item));
            if items.len() == MAX_ITEMS {
                break;
            }
        }
        if catalogue.lacks_vectors() {
            self.start_learner();
        }
        Ok(items)
    }

    pub(super) fn refresh_instructions(&mut self) {
        match self.app.refresh_instructions() {
            Ok(lines) => lines.iter().for_each(|line| self.tell(line)),
            Err(error) => self.fault(&format!("{error:#}")),
        }
    }
}
