//! What waits for the user's word: proposals, and rules that were learned lately.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis};
use twiceshy_rules::probation::{self, Ending};
use twiceshy_store::history::{Filter, History, Proposal};
use twiceshy_store::rules::{Rulebook, changes, format};
use twiceshy_store::{Project, files};

use crate::{proposals, read};

const RECENT: Millis = 14 * DAY;

/// The journal's reason for a rule that the grammar read in a conversation.
pub const LEARNED: &str = "learned from your words";
/// What the first release wrote there. Its grammar took many remarks for rules.
const FIRST_GRAMMAR: [&str; 2] = ["learned from a prompt", "learned from a transcript"];

pub enum Item {
    Proposal(Proposal),
    /// It is in force, and the user did not ask for it in so many words.
    Rule {
        source: Box<ScopedRule>,
        edition: String,
        /// The first grammar read it in a conversation, or made a check of it that today's does not.
        is_doubtful: bool,
    },
}

/// Doubtful rules first, then proposals, and then the rules that are new or on probation.
pub fn waiting(history: &History, project: &Project, book: &Rulebook) -> Result<Vec<Item>> {
    let journal = changes::journal(project);
    let created: HashMap<_, _> =
        journal.iter().filter(|change| change.before.is_none()).map(|change| (&change.file, change)).collect();
    let edited: HashSet<_> =
        journal.iter().filter(|change| change.why == "edited").map(|change| &change.file).collect();
    let (mut first, mut last) = (Vec::new(), Vec::new());
    for source in book.in_force().filter(|source| source.scope != Scope::Team) {
        let Some(creation) = created.get(&source.file) else { continue };
        let is_doubtful = !edited.contains(&source.file) && is_from_first_grammar(&creation.why, &source.rule, project);
        let is_learned = ["learned", "captured", "drafted", "imported"].iter().any(|how| creation.why.starts_with(how));
        let is_new = is_learned && files::now() - creation.at < RECENT;
        if source.rule.is_on_probation() || (is_doubtful || is_new) && !history.was_reviewed(&source.file)? {
            let item =
                Item::Rule { source: source.clone().into(), edition: changes::edition(&source.file)?, is_doubtful };
            if is_doubtful { first.push(item) } else { last.push(item) }
        }
    }
    let proposals = history.proposals(&project.id, Ruling::Pending)?.into_iter().map(Item::Proposal);
    Ok(first.into_iter().chain(proposals).chain(last).collect())
}

/// A sentence that was taught is no remark, but its check may have been misread.
fn is_from_first_grammar(why: &str, rule: &Rule, project: &Project) -> bool {
    let reads_the_same = || {
        let readings = read::instruction(&rule.text, &project.root);
        readings.iter().any(|own| {
            !own.rule.is_advice() && own.rule.spec.matchers.iter().all(|one| rule.spec.matchers.contains(one))
        })
    };
    FIRST_GRAMMAR.contains(&why) || why == "taught" && !rule.is_advice() && !reads_the_same()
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
            Self::Rule { source, edition, .. } => {
                let rule = edited.map(|text| changes::edit(project, &source.file, edition, text)).transpose()?;
                history.mark_reviewed(&source.file)?;
                match rule.as_ref().unwrap_or(&source.rule).is_on_probation() {
                    true => Ok(Some(probation::end(project, source, Ending::Accepted)?.1)),
                    false => Ok(None),
                }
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
