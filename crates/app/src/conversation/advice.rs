//! Gives advice at the pace that the conversation can take.

use std::cell::LazyCell;

use twiceshy_core::record::{Entry, Response, firings};
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::Hit;
use twiceshy_judge::pacing::{self, Listener};
use twiceshy_judge::policy::Ruling;
use twiceshy_store::config::Config;
use twiceshy_store::conversation::attention;
use twiceshy_store::repeats;

use super::turn::Turn;

impl Turn<'_> {
    /// Leaves in the ruling the advice that is said now.
    pub(super) fn pace(&self, ruling: &mut Ruling) {
        if pacing::has_advice(ruling) && self.with_listener(|listener| listener.pace(ruling)).is_none() {
            // A pause that could not be remembered would be made for ever.
            pacing::silence(ruling);
        }
    }

    /// What has to follow a command is said again when the command is tried again.
    pub(super) fn take_back_advice_at(&self, call_id: &str) {
        if !attention::exists(&self.log) {
            return;
        }
        let latest = self.log.last_turns();
        let since_call =
            latest.iter().rposition(|record| matches!(&record.entry, Entry::Call { id, .. } if id == call_id));
        let given = firings(&latest[since_call.unwrap_or(latest.len())..]);
        for firing in given.filter(|firing| firing.call == call_id && firing.response == Response::Advised) {
            self.with_listener(|listener| listener.attention.take_back(&firing.rule));
        }
    }

    /// `None` if what the listener hears cannot be stored.
    pub(super) fn with_listener<T>(&self, work: impl FnOnce(&mut Listener) -> T) -> Option<T> {
        // A mistake in the settings is reported at each prompt.
        let budget = Config::load(&self.project.home).unwrap_or_default().advice;
        let repeats = LazyCell::new(|| repeats::load(self.project));
        let times_said = |rule: &str| repeats.get(rule).copied().unwrap_or(1);
        let hears_within_a_turn = self.adapter.abilities().hears_within_a_turn();
        let listen =
            |attention: &mut _| work(&mut Listener { attention, budget, hears_within_a_turn, times_said: &times_said });
        attention::update(&self.log, self.event.subagent.as_deref(), listen).ok()
    }
}

pub(super) fn ids_of(hits: &[&Hit]) -> Vec<String> {
    hits.iter().map(|hit| hit.rule().id.clone()).collect()
}

/// The entry that accounts for advice that reaches the model as the reason for a pause.
pub(super) fn cost_of(text: &str, hits: &[&Hit]) -> Entry {
    Entry::Injected { items: ids_of(hits), tokens: tokens(text) }
}
