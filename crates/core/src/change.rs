//! Why a rule was changed. Code branches on these reasons, and never on their wording.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::rule::{Action, Moment};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ChangeReason {
    Taught,
    /// The grammar read it in a conversation.
    Learned,
    /// The first release's grammar read it in a conversation. That grammar took many remarks for rules.
    LearnedByFirstGrammar,
    /// A model drafted it, and it passed the proof.
    Captured,
    DraftedAgain,
    Adopted,
    /// The line of the instruction file that it was adopted from has changed.
    SourceChanged,
    Imported,
    PackAdded,
    PackUpdated,
    PackRemoved,
    /// An accepted proposal made the rule.
    ProposalAccepted {
        number: i64,
        origin: String,
    },
    /// An accepted proposal changed a rule that was there.
    ProposalApplied {
        number: i64,
        origin: String,
    },
    RejectedInReview,
    Edited,
    ActionSet {
        action: Action,
    },
    SwitchedOff,
    SwitchedOn,
    Shared,
    ReplacedBy {
        rule: String,
    },
    FalseBlockNoted,
    MissNoted,
    ProbationEnded {
        by: ProbationEnd,
    },
    /// A model has said when the advice matters.
    GivenAMoment,
    /// The user had to repeat the advice, and these were added to its `before`.
    EscalatedToMoment {
        before: Vec<String>,
    },
    EscalatedToReminder,
    EscalatedToReview,
    EscalatedToBlock,
    Dormant,
    Archived,
    Ineffective,
    /// `operation` is the id of the operation that was reversed, and `of` is its reason.
    Undone {
        operation: String,
        of: Box<Self>,
    },
    Redone {
        operation: String,
        of: Box<Self>,
    },
    /// A reason that this version does not know.
    Other {
        words: String,
    },
}

/// What made a check on probation a block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbationEnd {
    Accepted,
    Repeated,
    Heeded,
}

impl ChangeReason {
    /// Whether the user has given the rule a fresh start, so that its earlier outcomes no longer count.
    pub fn resets_standing(&self) -> bool {
        matches!(
            self,
            Self::Edited
                | Self::ActionSet { .. }
                | Self::SwitchedOn
                | Self::Undone { .. }
                | Self::Taught
                | Self::Learned
                | Self::LearnedByFirstGrammar
        )
    }

    /// Whether a rule that was made for this reason came without the user having seen it first.
    pub fn wants_review(&self) -> bool {
        matches!(self, Self::Learned | Self::LearnedByFirstGrammar | Self::Captured | Self::Imported)
    }
}

impl fmt::Display for ChangeReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Taught => "taught",
            Self::Learned => "learned from your words",
            Self::LearnedByFirstGrammar => "learned from a prompt",
            Self::Captured => "captured",
            Self::DraftedAgain => "drafted again",
            Self::Adopted => "adopted",
            Self::SourceChanged => "its line in the instruction file changed",
            Self::Imported => "imported",
            Self::PackAdded => "added from a pack",
            Self::PackUpdated => "updated with its pack",
            Self::PackRemoved => "removed with its pack",
            Self::ProposalAccepted { number, origin } => return write!(f, "accepted proposal {number} ({origin})"),
            Self::ProposalApplied { number, origin } => return write!(f, "changed by proposal {number} ({origin})"),
            Self::RejectedInReview => "rejected in review",
            Self::Edited => "edited",
            Self::ActionSet { action } => return write!(f, "set to {action}"),
            Self::SwitchedOff => "switched off",
            Self::SwitchedOn => "switched on",
            Self::Shared => "shared with the team",
            Self::ReplacedBy { rule } => return write!(f, "replaced by {rule}"),
            Self::FalseBlockNoted => "given a false block as a `pass` example",
            Self::MissNoted => "given a call that it may have missed, as an example",
            Self::ProbationEnded { by: ProbationEnd::Accepted } => "a block now: you accepted it",
            Self::ProbationEnded { by: ProbationEnd::Repeated } => "a block now: you had to say it again",
            Self::ProbationEnded { by: ProbationEnd::Heeded } => "a block now: the agent has heeded it three times",
            Self::GivenAMoment => "given its moment",
            Self::EscalatedToMoment { before } => {
                let moments: Vec<String> = before.iter().map(|written| Moment::of(written).to_string()).collect();
                return write!(f, "said before {} now: you had to say it again", moments.join(" and "));
            }
            Self::EscalatedToReminder => "escalated to a reminder when it applies",
            Self::EscalatedToReview => "escalated to a self-review before each turn ends",
            Self::EscalatedToBlock => "escalated to a block",
            Self::Dormant => "dormant, so it now only suggests: you overruled it too often",
            Self::Archived => "archived after 90 dormant days",
            Self::Ineffective => "switched off: its mistake has not become rarer",
            Self::Undone { of, .. } => return write!(f, "undid: {of}"),
            Self::Redone { of, .. } => return write!(f, "redid: {of}"),
            Self::Other { words } => words,
        })
    }
}
