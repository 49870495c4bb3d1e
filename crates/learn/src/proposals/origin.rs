//! What made a proposal.

use twiceshy_store::history::Proposal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProposalOrigin {
    /// A line of an instruction file whose rule needs the user's yes.
    Adopt,
    /// An agent's own idea, which the user never said.
    Agent,
    /// A draft of the user's words that could not be put in force as it was.
    Capture,
    /// A lesson that the user repeated, in one project or in several.
    Coach,
    /// A command that failed in several conversations, and the one that then worked.
    Failure,
    /// A stop that the user marked as wrong.
    FalseBlock,
    /// A lesson that `learn` found in past conversations.
    History,
    /// Feedback that is remembered as a fact.
    Memory,
    /// The answer to a `narrow` job.
    Narrow,
    /// A command or a file that often causes trouble.
    Pattern,
    // The rest are the sources of `twiceshy ingest`.
    Audit,
    Ci,
    Errors,
    Git,
    Insights,
    PullRequest,
}

impl ProposalOrigin {
    /// The name that is stored in the history and in the journal, so it must not change.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Adopt => "adopt",
            Self::Agent => "agent",
            Self::Capture => "capture",
            Self::Coach => "coach",
            Self::Failure => "failure",
            Self::FalseBlock => "false block",
            Self::History => "history",
            Self::Memory => "memory",
            Self::Narrow => "narrow",
            Self::Pattern => "pattern",
            Self::Audit => "audit",
            Self::Ci => "ci",
            Self::Errors => "errors",
            Self::Git => "git",
            Self::Insights => "insights",
            Self::PullRequest => "pr",
        }
    }

    /// `None` for an origin that another version stored.
    pub fn of(proposal: &Proposal) -> Option<Self> {
        use ProposalOrigin::*;
        let learned = [Adopt, Agent, Capture, Coach, Failure, FalseBlock, History, Memory, Narrow, Pattern];
        let ingested = [Audit, Ci, Errors, Git, Insights, PullRequest];
        learned.into_iter().chain(ingested).find(|origin| origin.is_origin_of(proposal))
    }

    pub(crate) fn is_origin_of(self, proposal: &Proposal) -> bool {
        proposal.origin == self.as_str()
    }
}
