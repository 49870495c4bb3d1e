//! Going through the proposals in a conversation, a few at a time.

use twiceshy_core::correction::Ruling;
use twiceshy_core::text::one_line;
use twiceshy_learn::review::Item;
use twiceshy_store::clock;
use twiceshy_store::history::Proposal;
use twiceshy_store::page::Page;

use crate::background::tell_later;
use crate::proposals::Evidence;
use crate::{App, Result};

const PAGE_LENGTH: usize = 5;

pub struct ProposalPage {
    pub shown: Vec<(Proposal, Evidence)>,
    /// How many come after these.
    pub more: usize,
}

impl App {
    /// The next few proposals with numbers above `after`. These are what the user's "accept all" will mean.
    pub fn show_proposals(&self, after: Option<i64>) -> Result<ProposalPage> {
        let mut waiting = self.proposals(Ruling::Pending)?;
        waiting.retain(|proposal| after.is_none_or(|after| proposal.id > after));
        waiting.sort_by_key(|proposal| proposal.id);
        let more = waiting.len().saturating_sub(PAGE_LENGTH);
        let mut shown = Vec::new();
        for proposal in waiting.into_iter().take(PAGE_LENGTH) {
            let evidence = self.evidence_for(&Item::Proposal(proposal.clone()))?;
            shown.push((proposal, evidence));
        }
        let proposals = shown.iter().map(|(proposal, _)| proposal.id).collect();
        Page { proposals, shown_at: clock::now(), answering: None, ..Page::load(&self.project) }.save(&self.project)?;
        // The user also gets twiceshy's own word on what each number stands for, whatever the agent makes of it.
        let line = |(proposal, Evidence { rule, .. }): &(Proposal, Evidence)| {
            format!("Proposal {} ({}): {}", proposal.id, rule.action, one_line(&rule.text, 200))
        };
        tell_later(&self.project, &shown.iter().map(line).collect::<Vec<_>>())?;
        Ok(ProposalPage { shown, more })
    }
}
