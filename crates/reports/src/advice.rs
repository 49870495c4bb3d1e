//! What has come of each piece of advice.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::rule::Scope;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::Project;
use twiceshy_store::history::{AdviceRecord, History};

pub(crate) struct Records {
    here: HashMap<String, AdviceRecord>,
    everywhere: HashMap<String, AdviceRecord>,
}

impl Records {
    pub(crate) fn load(history: &History, project: &Project) -> Result<Self> {
        Ok(Self { here: history.advice_records(Some(&project.id))?, everywhere: history.advice_records(None)? })
    }

    /// `None` for a rule with a check. A global rule's record covers every project.
    pub(crate) fn of(&self, source: &ScopedRule) -> Option<AdviceRecord> {
        let records = if source.scope == Scope::Global { &self.everywhere } else { &self.here };
        source.rule.is_advice().then(|| records.get(&source.rule.id).cloned().unwrap_or_default())
    }
}
