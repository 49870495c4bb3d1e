//! The list of conversations, sorted and searched.

use std::cmp::Reverse;

use twiceshy_core::score::Order;

use crate::trends::{Conversation, Selection, Trends};

/// The places of `conversations`, which are latest first, in this order.
pub(crate) fn arrange(order: Order, conversations: &[Conversation]) -> Vec<usize> {
    let mut places: Vec<usize> = (0..conversations.len()).collect();
    places.sort_by_key(|&place| {
        let Conversation { tally, score, stops, .. } = &conversations[place];
        Reverse(match order {
            Order::Latest => 0,
            Order::Oldest => place,
            Order::Worst => usize::from(100 - score),
            Order::Best => usize::from(*score),
            Order::Calls => tally.calls as usize,
            Order::Errors => tally.errors as usize,
            Order::Retries => tally.retries as usize,
            Order::Corrections => tally.corrections as usize,
            Order::Misuse => tally.misuse as usize,
            Order::Stops => *stops,
        })
    });
    places
}

/// How many conversations fit a search.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Found {
    pub in_period: usize,
    pub older: usize,
}

impl Trends {
    /// The conversations of the selection that have all of `words`. Each order is worked out in advance.
    pub fn list(&self, selection: Selection, words: &str, order: Order) -> impl Iterator<Item = &Conversation> {
        let words = words.to_lowercase();
        self.orders[order as usize].iter().map(|&place| &self.conversations[place]).filter(move |one| {
            selection.includes(&one.session.project, &one.session.agent, self.age(one.session.ended))
                && has(one, &words)
        })
    }

    /// Without words, the sums by day answer this.
    pub fn found(&self, selection: Selection, words: &str) -> Found {
        let (ever, mut found) = (Selection { days: None, ..selection }, Found::default());
        let mut add = |age: i64, count: usize| {
            *(if selection.days.is_none_or(|days| age < days) { &mut found.in_period } else { &mut found.older }) +=
                count;
        };
        if words.trim().is_empty() {
            self.days_within(ever).for_each(|(age, sums)| add(age, sums.conversations));
        } else {
            self.list(ever, words, Order::Latest).for_each(|one| add(self.age(one.session.ended), 1));
        }
        found
    }
}

fn has(conversation: &Conversation, words: &str) -> bool {
    words.split_whitespace().all(|word| conversation.opening.contains(word) || conversation.details.contains(word))
}

#[cfg(test)]
mod tests {
    use twiceshy_core::score::{Tally, Weights};

    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn the_list_is_sorted_and_searched_and_knows_what_is_older() {
        let scratch = Scratch::new();
        for (days_ago, calls, corrections, failed) in [(1, 5, 0, "make"), (2, 9, 2, "Cargo test"), (40, 1, 3, "make")] {
            let tally = Tally { calls, corrections, failed: vec![failed.into()], ..Tally::default() };
            scratch.add_conversation(days_ago, &tally, &[]);
        }
        let trends = Trends::load(&scratch.history, Weights::default(), None).unwrap();
        let month = Selection { days: Some(30), ..Selection::default() };
        let names = |selection, words, order| -> Vec<&str> {
            trends.list(selection, words, order).map(|one| one.session.name.as_str()).collect()
        };
        assert_eq!(names(month, "", Order::Latest), ["1", "2"]);
        assert_eq!(names(Selection::default(), "", Order::Worst), ["40", "2", "1"]);
        assert_eq!(names(Selection::default(), "", Order::Calls), ["2", "1", "40"]);
        assert_eq!(names(month, "TEST cargo", Order::Oldest), ["2"]);
        assert_eq!(trends.found(month, ""), Found { in_period: 2, older: 1 });
        assert_eq!(trends.found(month, "make"), Found { in_period: 1, older: 1 });
        assert_eq!(trends.found(Selection { agent: Some("codex"), ..month }, ""), Found::default());
    }
}
