//! What waits for the user's word: proposals, and rules that were learned lately.

use std::collections::HashSet;

use anyhow::Result;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::Rule;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::history::{Filter, History, Proposal};
use twiceshy_store::rules::{Rulebook, changes, format};
use twiceshy_store::{Project, files};

use crate::proposals;

const RECENT: Millis = 14 * DAY;

pub enum Item {
    Proposal(Proposal),
    /// It is in force, and the user did not ask for it in so many words.
    Rule {
        source: Box<ScopedRule>,
        edition: String,
    },
}

pub fn waiting(history: &History, project: &Project, book: &Rulebook) -> Result<Vec<Item>> {
    let is_learned = |why: &str| ["learned", "captured", "drafted", "imported"].iter().any(|how| why.starts_with(how));
    let journal = changes::journal(project).into_iter();
    let recent = journal
        .filter(|change| change.before.is_none() && files::now() - change.at < RECENT && is_learned(&change.why));
    let recent: HashSet<_> = recent.map(|change| change.file).collect();
    let mut items: Vec<Item> =
        history.proposals(&project.id, Ruling::Pending)?.into_iter().map(Item::Proposal).collect();
    for source in book.in_force().filter(|source| recent.contains(&source.file)) {
        if !history.was_reviewed(&source.file)? {
            items.push(Item::Rule { source: source.clone().into(), edition: changes::edition(&source.file)? });
        }
    }
    Ok(items)
}

impl Item {
    pub fn rule(&self) -> Result<Rule> {
        match self {
            Self::Proposal(proposal) => proposals::rule_of(proposal),
            Self::Rule { source, .. } => Ok(source.rule.clone()),
        }
    }

    /// The rule's file, to be edited.
    pub fn text(&self) -> Result<String> {
        match self {
            Self::Proposal(proposal) => Ok(proposal.body.clone()),
            Self::Rule { source, .. } => files::read_text(&source.file),
        }
    }

    /// A proposal's evidence, or the words that a rule was learned from.
    pub fn why(&self, history: &History, project: &Project) -> Result<Option<String>> {
        match self {
            Self::Proposal(proposal) => Ok(Some(proposal.why.clone())),
            Self::Rule { source, .. } => {
                let filter = Filter { project: Some(&project.id), rule: Some(&source.rule.id), ..Filter::default() };
                Ok(history.corrections(&filter)?.pop().map(|correction| correction.quote))
            }
        }
    }

    /// As it is, or as the user has `edited` it. Returns the announcement of a new rule.
    pub fn accept(&self, history: &History, project: &Project, edited: Option<&str>) -> Result<Option<String>> {
        match self {
            Self::Proposal(proposal) => {
                let rule = format::parse(&proposal.name, edited.unwrap_or(&proposal.body))?;
                proposals::accept(history, project, &history.proposal(proposal.id)?, rule).map(Some)
            }
            Self::Rule { source, edition } => {
                edited.map(|text| changes::edit(project, &source.file, edition, text)).transpose()?;
                history.mark_reviewed(&source.file).map(|()| None)
            }
        }
    }

    pub fn reject(&self, history: &History, project: &Project) -> Result<()> {
        match self {
            Self::Proposal(proposal) => proposals::reject(history, &history.proposal(proposal.id)?),
            Self::Rule { source, .. } => {
                changes::amend(project, source, "rejected in review", |spec| spec.enabled = Some(false))?;
                history.mark_reviewed(&source.file)
            }
        }
    }
}
