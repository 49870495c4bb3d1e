//! Figures on whether it all works, for `stats` and for the dashboard.

use twiceshy_core::record::Response;
use twiceshy_core::score::Weights;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis};
use twiceshy_reports::stats::{self, Stats};
use twiceshy_reports::timeline::{self, Timeline};
use twiceshy_store::clock;
use twiceshy_store::history::{Session, Touch};

use crate::{App, Result};

impl App {
    /// The effects are always those of this project's rules. The rest covers every project unless `only_here`.
    pub fn stats(&self, only_here: bool) -> Result<Stats> {
        let config = self.config()?;
        Ok(stats::gather(self.history()?, &self.project, only_here, &config)?)
    }

    pub fn model_calls_today(&self) -> Result<u32> {
        self.model_calls_since(clock::now() - DAY)
    }

    pub fn model_calls_since(&self, at: Millis) -> Result<u32> {
        Ok(self.stored_history()?.model_calls_since(at)?)
    }

    /// The first thing that was asked in a conversation.
    pub fn opening_of(&self, session: i64) -> Result<Option<String>> {
        Ok(self.history()?.opening(session)?)
    }

    pub fn timeline(&self, session: &Session, weights: Weights) -> Result<Timeline> {
        Ok(timeline::timeline(self.history()?, session, weights)?)
    }

    /// What a rule fired on at that time of a conversation.
    pub fn call_at(&self, session: i64, at: Millis) -> Result<Option<String>> {
        Ok(timeline::call_at(self.history()?, session, at)?)
    }

    /// How often a rule came up and stopped nothing, by what came of that.
    pub fn count_touches(&self, source: &ScopedRule) -> Result<Vec<(Response, u32)>> {
        Ok(self.history()?.count_touches(&source.rule.id, source.limited_to(&self.project.id))?)
    }

    /// The latest of those times, the latest first.
    pub fn touches(&self, source: &ScopedRule, limit: usize) -> Result<Vec<Touch>> {
        Ok(self.history()?.touches(&source.rule.id, source.limited_to(&self.project.id), limit)?)
    }
}
