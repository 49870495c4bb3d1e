//! What an agent has lately been advised, and how much more advice it can take.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What advice may cost.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// On average. A busy turn borrows from the next ones.
    pub tokens_per_turn: u16,
    /// There is one pause for each so many turns. With 0 there is none.
    pub turns_per_pause: u16,
}

impl Default for Budget {
    fn default() -> Self {
        Self { tokens_per_turn: 180, turns_per_pause: 3 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attention {
    turn: u32,
    /// The tokens that later turns have yet to pay off, as of the turn `spent_in`.
    spent: u32,
    spent_in: u32,
    /// The first turn that has a pause to spend.
    next_pause_in: u32,
    /// For each rule, the turn in which it was last said.
    heard: BTreeMap<String, u32>,
    /// For each rule, the last turn that was reviewed against it.
    reviewed: BTreeMap<String, u32>,
    /// The agent is at work for somebody who is not the user.
    pub serves_a_guest: bool,
}

impl Attention {
    pub fn start_turn(&mut self, serves_a_guest: bool) {
        self.turn += 1;
        self.serves_a_guest = serves_a_guest;
    }

    /// The context was compacted.
    pub fn forget(&mut self) {
        self.heard.clear();
        self.reviewed.clear();
    }

    fn owed(&self, budget: Budget) -> u32 {
        self.spent.saturating_sub(self.turn.saturating_sub(self.spent_in).saturating_mul(budget.tokens_per_turn.into()))
    }

    /// In percent of one turn's tokens. It starts at 150, and is below zero once more than that is owed.
    pub fn percent_left(&self, budget: Budget) -> i64 {
        (100 * i64::from(self.owed(budget)))
            .checked_div(budget.tokens_per_turn.into())
            .map_or(i64::MIN, |owed| 150 - owed)
    }

    pub fn can_pause(&self, budget: Budget) -> bool {
        budget.turns_per_pause > 0 && self.turn >= self.next_pause_in
    }

    /// One pause can be taken ahead of its time, and the next then comes that much later.
    pub fn can_borrow_a_pause(&self, budget: Budget) -> bool {
        budget.turns_per_pause > 0 && self.turn + u32::from(budget.turns_per_pause) >= self.next_pause_in
    }

    /// 0 if it was said in this turn, and `None` if it is not in the context.
    pub fn turns_since_heard(&self, rule: &str) -> Option<u32> {
        self.heard.get(rule).map(|turn| self.turn.saturating_sub(*turn))
    }

    pub fn turns_since_reviewed(&self, rule: &str) -> Option<u32> {
        self.reviewed.get(rule).map(|turn| self.turn.saturating_sub(*turn))
    }

    pub fn spend(&mut self, tokens: usize, budget: Budget) {
        (self.spent, self.spent_in) = (self.owed(budget).saturating_add(tokens as u32), self.turn);
    }

    pub fn note_heard(&mut self, rule: &str) {
        self.heard.insert(rule.to_owned(), self.turn);
    }

    /// The advice was for what should follow a call, and that call has failed.
    pub fn take_back(&mut self, rule: &str) {
        self.heard.remove(rule);
    }

    pub fn note_reviewed(&mut self, rule: &str) {
        self.reviewed.insert(rule.to_owned(), self.turn);
    }

    pub fn note_pause(&mut self, budget: Budget) {
        self.next_pause_in = self.next_pause_in.max(self.turn) + u32::from(budget.turns_per_pause);
    }
}
