//! What waits for the user's decision: proposals, and rules that were learned lately.

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::Result;
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis, Mode};
use twiceshy_rules::keep::Withdrawn;
use twiceshy_rules::{Journal, Rulebook, Transaction, book, format, probation, undo};
use twiceshy_store::history::{Filter, History, Proposal};
use twiceshy_store::{Project, clock, files};

use crate::{proposals, read};

const RECENT: Millis = 14 * DAY;

pub enum Item {
    Proposal(Proposal),
    /// A rule that is in force although the user did not explicitly ask for it.
    Rule {
        source: Box<ScopedRule>,
        /// The state of the rule's file when it was listed, so that an edit cannot overwrite a newer change.
        edition: String,
        /// The first release's grammar, which took many remarks for rules, may have misread it.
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
    let (mut doubtful, mut recent) = (Vec::new(), Vec::new());
    for source in book.in_force().filter(|source| source.scope != Scope::Team) {
        let Some(creation) = created.get(&source.file) else { continue };
        let is_doubtful = !edited.contains(&source.file) && may_be_misread(&creation.reason, &source.rule, project);
        let is_new = creation.reason.wants_review() && clock::now() - creation.at < RECENT;
        if source.rule.is_on_probation() || ((is_doubtful || is_new) && !history.was_reviewed(&source.file)?) {
            let item = Item::Rule { source: source.clone().into(), edition: book::edition(&source.file)?, is_doubtful };
            if is_doubtful { doubtful.push(item) } else { recent.push(item) }
        }
    }
    let proposals = history.proposals(&project.id, Ruling::Pending)?.into_iter().map(Item::Proposal);
    Ok(doubtful.into_iter().chain(proposals).chain(recent).collect())
}

fn may_be_misread(reason: &ChangeReason, rule: &Rule, project: &Project) -> bool {
    match reason {
        ChangeReason::LearnedByFirstGrammar => true,
        // A taught sentence was meant as a rule, so only its check can be wrong.
        ChangeReason::Taught => !rule.is_advice() && !grammar_finds_same_check(rule, project),
        _ => false,
    }
}

fn grammar_finds_same_check(rule: &Rule, project: &Project) -> bool {
    read::instruction(&rule.text, &project.root).iter().any(|parsed| {
        let matchers = &parsed.rule.spec.matchers;
        !parsed.rule.is_advice() && matchers.iter().all(|matcher| rule.spec.matchers.contains(matcher))
    })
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

    /// Accepts the item as it is, or as the user has `edited` it. Returns the announcement, if there is one.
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

    pub fn reject(&self, history: &History, project: &Project, mode: Mode) -> Result<Rejection> {
        let source = match self {
            Self::Proposal(proposal) => return proposals::reject(history, &history.proposal(proposal.id)?, mode),
            Self::Rule { source, .. } => source,
        };
        let withdrawn =
            Transaction::run(project, ChangeReason::RejectedInReview, mode, |change| change.withdraw(source))?;
        if mode == Mode::Apply {
            history.mark_reviewed(&source.file)?;
        }
        Ok(Rejection::Rule { name: Rulebook::load(project).name_of(&source.key()), withdrawn })
    }
}

/// What came of the user's no.
pub enum Rejection {
    Proposal(i64),
    Rule { name: String, withdrawn: Withdrawn },
}

impl Rejection {
    /// The command that takes it back.
    pub fn way_back(&self) -> String {
        match self {
            Self::Proposal(number) => format!("twiceshy review --accept {number}"),
            Self::Rule { name, .. } => format!("twiceshy rule revert {name}"),
        }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proposal(number) => {
                write!(f, "Proposal {number} is rejected, and will not come up again. To have it after all: ")?;
            }
            Self::Rule { name, withdrawn } => {
                write!(f, "Rule {name} is switched off. ")?;
                for id in &withdrawn.restored {
                    write!(f, "Rule {id}, which it had replaced, holds again. ")?;
                }
                if withdrawn.elsewhere > 0 {
                    write!(f, "What it replaced in another project stays off: see `twiceshy rule list --all` there. ")?;
                }
                write!(f, "Undo: ")?;
            }
        }
        f.write_str(&self.way_back())
    }
}
