//! Tells the user of rules and memory that are probably this project's, and are filed under another.

use twiceshy_store::faults;

use super::turn::Turn;
use crate::projects::{MAX_OFFERS, offer};

impl Turn<'_> {
    pub(super) fn offer_relatives(&mut self) {
        let neighbours = self.project.neighbours();
        let ids: Vec<&str> = neighbours.orphans.iter().chain(&neighbours.namesakes).map(|other| &*other.id).collect();
        let is_news = |others: &str| {
            faults::is_news(&self.project.home, &std::env::temp_dir(), &format!("{} {others}", self.project.id))
        };
        // Comparing them reads their logs and asks git, so it is done again only when there are others to compare.
        if ids.is_empty() || !is_news(&format!("compared with {ids:?}")) {
            return;
        }
        let untold = neighbours.relatives().into_iter().filter(|(other, _)| is_news(&other.id));
        let offers: Vec<String> = untold.take(MAX_OFFERS).map(|(other, likeness)| offer(other, likeness)).collect();
        offers.iter().for_each(|offer| self.tell(offer));
    }
}
