//! What waits for the user's word: proposals, and rules that were learned lately.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis, Mode};
use twiceshy_rules::{Journal, Rulebook, Transaction, book, format, probation, undo};
use twiceshy_store::history::{Filter, History, Proposal};
use twiceshy_store::{Project, clock, files};

use crate::{proposals, read};

const RECENT: Millis = 14 * DAY;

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
    let journal = Journal::load(project).changes;
    let created: HashMap<_, _> =
        journal.iter().filter(|change| change.before.is_none()).map(|change| (&change.file, change)).collect();
    let edited: HashSet<_> =
        journal.iter().filter(|change| change.reason == ChangeReason::Edited).map(|change| &change.file).collect();
    let (mut first, mut last) = (Vec::new(), Vec::new());
    for source in book.in_force().filter(|source| source.scope != Scope::Team) {
        let Some(creation) = created.get(&source.file) else { continue };
        let is_doubtful =
            !edited.contains(&source.file) && is_from_first_grammar(&creation.reason, &source.rule, project);
        let is_new = creation.reason.wants_review() && clock::now() - creation.at < RECENT;
        if source.rule.is_on_probation() || (is_doubtful || is_new) && !history.was_reviewed(&source.file)? {
            let item = Item::Rule { source: source.clone().into(), edition: book::edition(&source.file)?, is_doubtful };
            if is_doubtful { first.push(item) } else { last.push(item) }
        }
    }
    let proposals = history.proposals(&project.id, Ruling::Pending)?.into_iter().map(Item::Proposal);
    Ok(first.into_iter().chain(proposals).chain(last).collect())
}

/// A sentence that was taught is no remark, but its check may have been misread.
fn is_from_first_grammar(reason: &ChangeReason, rule: &Rule, project: &Project) -> bool {
    let reads_the_same = || {
        let readings = read::instruction(&rule.text, &project.root);
        readings.iter().any(|own| {
            !own.rule.is_advice() && own.rule.spec.matchers.iter().all(|one| rule.spec.matchers.contains(one))
        })
    };
    match reason {
        ChangeReason::LearnedByFirstGrammar => true,
        ChangeReason::Taught => !rule.is_advice() && !reads_the_same(),
        _ => false,
    }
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
                let mut transaction = Transaction::begin(project, ChangeReason::Edited, Mode::Apply)?;
                let rule = edited.map(|text| transaction.edit(&source.file, edition, text)).transpose()?;
                let ends_probation = rule.as_ref().unwrap_or(&source.rule).is_on_probation();
                let accepted = ChangeReason::ProbationEnded { by: ProbationEnd::Accepted };
                if ends_probation {
                    transaction.because(accepted.clone(), |change| change.amend(source, probation::to_block))?;
                }
                transaction.finish()?;
                history.mark_reviewed(&source.file)?;
                Ok(ends_probation.then(|| undo::announce(source, &accepted)))
            }
        }
    }

    pub fn reject(&self, history: &History, project: &Project) -> Result<()> {
        match self {
            Self::Proposal(proposal) => proposals::reject(history, &history.proposal(proposal.id)?),
            Self::Rule { source, .. } => {
                let switch_off = |change: &mut Transaction| change.amend(source, |spec| spec.enabled = Some(false));
                Transaction::run(project, ChangeReason::RejectedInReview, Mode::Apply, switch_off)?;
                history.mark_reviewed(&source.file)
            }
        }
    }
}
