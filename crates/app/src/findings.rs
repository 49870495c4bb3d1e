//! What the reviewer has found in this project, and what it has cost.

use twiceshy_core::DAY;
use twiceshy_core::record::{Entry, Record};
use twiceshy_store::clock;
use twiceshy_store::history::{ReviewCost, Touch};

use crate::{App, Result};

impl App {
    /// The latest first.
    pub fn findings(&self, limit: usize) -> Result<Vec<Touch>> {
        Ok(self.history()?.findings(&self.project.id, limit)?)
    }

    /// The words of the agent's work that the reviewer objected to, if the history still has them.
    pub fn quote_of_finding(&self, finding: &Touch) -> Result<Option<String>> {
        let quote = |record: Record| match record.entry {
            Entry::Fired(firing) if (record.at, firing.response) == (finding.at, finding.response) => {
                (firing.rule == finding.rule).then_some(firing.what)
            }
            _ => None,
        };
        Ok(self.history()?.records(finding.session)?.into_iter().find_map(quote))
    }

    /// In all projects.
    pub fn review_cost_of_a_day(&self) -> Result<ReviewCost> {
        Ok(self.history()?.review_cost_since(clock::now() - DAY)?)
    }
}
