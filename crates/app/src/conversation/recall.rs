//! Brings up the few rules and facts that fit a prompt.

use anyhow::Result;
use twiceshy_core::record::Entry;
use twiceshy_core::rule::{Rule, Spec};
use twiceshy_embed::Model;
use twiceshy_judge::holds_here;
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
    pub(super) fn recall(&mut self, prompt: &str, compiled: &mut Compiled) -> Result<Option<Entry>> {
        let config = self.config();
        if !config.recall.prompts {
            return Ok(None);
        }
        let model = model::open(&self.project.home, &config)
            .inspect_err(|error| self.fault(&format!("{error:#}")))
            .unwrap_or_default();
        let found = Catalogue::open(self.project, compiled, model.as_ref())
            .and_then(|catalogue| self.fitting(&catalogue, prompt, model.as_ref()).ok());
        let mut items = match found {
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
        let in_view = if items.is_empty() { Default::default() } else { self.log.in_view() };
        items.retain(|item| !in_view.contains(&item.id));
        let ids = items.iter().map(|item| item.id.clone()).collect();
        Ok((!items.is_empty()).then(|| self.inject(wording::reminder(&items), ids)))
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
