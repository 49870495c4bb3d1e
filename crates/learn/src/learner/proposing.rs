//! What becomes of the rules that the grammar reads in an old conversation: they are only proposed.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::one_line;
use twiceshy_rules::Rulebook;
use twiceshy_rules::keep::is_twin;
use twiceshy_store::Project;
use twiceshy_store::history::History;

use crate::proposals::{self, Idea, ProposalOrigin};
use crate::study::{MAX_PROPOSING_BYTES, Message};

/// The rules of each project, by its id.
#[derive(Default)]
pub(super) struct Proposer(HashMap<String, Rulebook>);

impl Proposer {
    /// Notes in the message which of its rules are there already, in force or switched off.
    pub(super) fn find_rules(&mut self, project: &Project, message: &mut Message) {
        for parsed in &mut message.parsed_rules {
            let book = self.0.entry(project.id.clone()).or_insert_with(|| Rulebook::load(project));
            if let Some(listed) = book.rules.iter().find(|listed| is_twin(&parsed.rule, &listed.source.rule)) {
                parsed.rule = listed.source.rule.clone();
                message.rule_ids.push(parsed.rule.id.clone());
            }
        }
    }
}

/// Proposes the message's other rules. It is filed under `correction`. Returns how many of them are new.
pub(super) fn propose(history: &History, project: &Project, message: &Message, correction: i64) -> Result<usize> {
    let (quote, mut new) = (&message.sighting.quote, 0);
    if quote.len() > MAX_PROPOSING_BYTES {
        return Ok(0);
    }
    for parsed in message.parsed_rules.iter().filter(|parsed| !message.rule_ids.contains(&parsed.rule.id)) {
        let idea = Idea {
            rule: parsed.rule.clone(),
            why: format!("You said in an earlier conversation: \"{}\"", one_line(quote, 200)),
            scope: if parsed.everywhere { Scope::Global } else { Scope::Private },
            correction: Some(correction).filter(|_| message.rule_ids.is_empty()),
        };
        let is_new = !proposals::was_proposed(history, project, &idea)?;
        let Some(number) = proposals::propose_one(history, project, ProposalOrigin::History, &idea)? else { continue };
        new += usize::from(is_new);
        // The same rule from other words shows that two corrections are one lesson.
        if let Some(other) = history.proposal(number)?.correction
            && other != correction
            && message.parsed_rules.len() == 1
            && history.correction(other)?.project == project.id
        {
            history.merge_lessons(&history.correction(correction)?, other)?;
        }
    }
    Ok(new)
}
