//! Proposing rules, and the user's word on proposals and on rules that were learned.

use twiceshy_core::correction::Ruling;
use twiceshy_core::fact::Fact;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::{Error, Mode};
use twiceshy_learn::proposals::{self, Idea, ProposalOrigin};
use twiceshy_learn::review::{self, Item, Rejection};
use twiceshy_learn::{capture, coach, import};
use twiceshy_memory::facts::{Memory, StoredFact};
use twiceshy_rules::Rulebook;
use twiceshy_rules::draft::Draft;
use twiceshy_rules::replay::Replay;
use twiceshy_store::history::{History, Proposal, Quote, Repeat};

use crate::background::tell_later;
use crate::learn::Cost;
use crate::{App, Result};

/// What the user needs in order to decide on something that waits for them.
pub struct Evidence {
    pub rule: Rule,
    /// A proposal's reason, or the words that a rule was learned from.
    pub why: Option<String>,
    /// For a proposal that comes from a lesson of the user's: in how many conversations they gave it, and their words.
    pub said: Option<(u32, Vec<Quote>)>,
    /// `None` for advice.
    pub replay: Option<Replay>,
}

pub struct Coached {
    pub new: Vec<Idea>,
    /// With the proposals that they had before.
    pub repeats: Vec<Repeat>,
    /// Of the jobs that are left.
    pub cost: Cost,
}

impl App {
    /// Proposes rules for the lessons that the user has had to repeat in this project, and leaves jobs for the rest.
    pub fn coach(&self, min_recurrence: Option<u32>, mode: Mode) -> Result<Coached> {
        let history = self.history()?;
        let cost = self.ask_about_history(history, mode)?;
        let mut ideas = coach::recurring(history, &self.project, min_recurrence.unwrap_or(coach::MIN_RECURRENCE))?;
        ideas.extend(self.ideas_from_memory(history)?);
        let repeats = history.repeats(&self.project.id)?;
        Ok(Coached { new: self.propose(ProposalOrigin::Coach, ideas, mode)?, repeats, cost })
    }

    /// Proposes global rules for the lessons that two or more projects have. Returns those that are new.
    pub fn coach_across_projects(&self, mode: Mode) -> Result<Vec<Idea>> {
        self.propose(ProposalOrigin::Coach, coach::across_projects(self.history()?, &self.home().projects())?, mode)
    }

    /// Proposes an agent's own idea. Returns whether it is new.
    pub fn propose_draft(&self, draft: &Draft) -> Result<bool> {
        Ok(!self
            .propose(ProposalOrigin::Agent, vec![capture::unquoted(draft, &self.project)?], Mode::Apply)?
            .is_empty())
    }

    pub(crate) fn propose(&self, origin: ProposalOrigin, ideas: Vec<Idea>, mode: Mode) -> Result<Vec<Idea>> {
        Ok(proposals::propose(self.history_to_read(mode)?, &self.project, origin, ideas, mode)?)
    }

    /// Rules from feedback that has been remembered, here or by Claude Code.
    pub(crate) fn ideas_from_memory(&self, history: &History) -> Result<Vec<Idea>> {
        let mut memories = Memory::all_facts(&self.project)?;
        let theirs = import::claude_memory(&self.claude_memory_folder()).unwrap_or_default().facts;
        let held = |(scope, fact): (Scope, Fact)| StoredFact { fact, scope, times: 1, expires: None };
        memories.extend(theirs.into_iter().map(held));
        Ok(coach::from_memory(history, &self.project, &memories)?)
    }

    pub fn proposals(&self, ruling: Ruling) -> Result<Vec<Proposal>> {
        Ok(self.history()?.proposals(&self.project.id, ruling)?)
    }

    pub fn waiting_for_review(&self) -> Result<Vec<Item>> {
        let history = self.history()?;
        Ok(review::waiting(history, &self.project, &self.rulebook())?)
    }

    pub fn evidence_for(&self, item: &Item) -> Result<Evidence> {
        let (rule, why) = (item.rule()?, item.why(self.history()?, &self.project)?);
        let scope = match item {
            Item::Proposal(proposal) => proposal.scope,
            Item::Rule { source, .. } => source.scope,
        };
        let replay = if rule.is_advice() { None } else { Some(self.replay(scope, &rule)?) };
        let said = match item {
            Item::Proposal(Proposal { correction: Some(id), .. }) => {
                let history = self.history()?;
                // The lesson may have been deleted since.
                history.correction(*id).ok().map(|lesson| lesson.conversations).zip(Some(history.quotes(*id)?))
            }
            _ => None,
        };
        Ok(Evidence { rule, why, said, replay })
    }

    /// Accepts it as it is, or as the user has `edited` it. Returns the announcement, if a rule has changed.
    pub fn accept(&self, item: &Item, edited: Option<&str>) -> Result<Option<String>> {
        Ok(item.accept(self.history()?, &self.project, edited)?)
    }

    pub fn reject(&self, item: &Item) -> Result<Rejection> {
        Ok(item.reject(self.history()?, &self.project, Mode::Apply)?)
    }

    /// Decides on a proposal by its number. Returns the line that says what happened, unless it is a dry run.
    pub fn decide_proposal(&self, number: i64, agrees: bool, mode: Mode) -> Result<Option<String>> {
        let history = self.history()?;
        let proposal = history.proposal(number)?;
        proposals::ensure_open(&proposal, agrees)?;
        proposals::ensure_in_project(&self.project, &proposal)?;
        if mode.is_dry_run() {
            return Ok(None);
        }
        Ok(Some(proposals::decide(history, &self.project, &proposal, agrees)?))
    }

    /// The same for a rule that waits for review.
    pub fn decide_rule(&self, name: &str, agrees: bool, mode: Mode) -> Result<Option<String>> {
        let waiting = self.waiting_for_review()?;
        let file = Rulebook::load(&self.project).find_to_change(&self.project, name)?.source.file.clone();
        let item = waiting.iter().find(|item| matches!(item, Item::Rule { source, .. } if source.file == file));
        let item = item.ok_or_else(|| Error::not_found(format!("rule {name} does not wait for review")))?;
        if !agrees {
            return Ok(Some(item.reject(self.history()?, &self.project, mode)?.to_string()));
        }
        if mode.is_dry_run() {
            return Ok(None);
        }
        Ok(Some(self.accept(item, None)?.unwrap_or_else(|| format!("Rule {name} stays as it is."))))
    }

    /// An agent passes on the user's yes or no. `quote` must be their latest message, and must say the same.
    pub fn pass_on_answer(&self, number: i64, quote: &str, agrees: bool) -> Result<Ruling> {
        let history = self.history()?;
        let proposal = history.proposal(number)?;
        let wanted = if agrees { Ruling::Accepted } else { Ruling::Rejected };
        // The hook may have heard the answer first.
        if proposal.ruling == wanted {
            return Ok(wanted);
        }
        if proposals::consent(history, &self.project, quote, &proposal)? != agrees {
            return Err(Error::refused("the user's answer was the opposite"));
        }
        tell_later(&self.project, &self.decide_proposal(number, agrees, Mode::Apply)?)?;
        Ok(wanted)
    }
}
