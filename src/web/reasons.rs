//! Why a rule was changed, in the reader's language.

use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Moment;

use super::messages::{Language, text};
use super::view::View;

impl View<'_> {
    pub(super) fn reason(&self, reason: &ChangeReason) -> String {
        match reason {
            ChangeReason::Taught => text!(self, "reason-taught"),
            ChangeReason::Learned | ChangeReason::LearnedByFirstGrammar => text!(self, "reason-learned"),
            ChangeReason::Captured => text!(self, "reason-captured"),
            ChangeReason::DraftedAgain => text!(self, "reason-drafted-again"),
            ChangeReason::Adopted => text!(self, "reason-adopted"),
            ChangeReason::SourceChanged => text!(self, "reason-source-changed"),
            ChangeReason::Imported => text!(self, "reason-imported"),
            ChangeReason::PackAdded => text!(self, "reason-pack-added"),
            ChangeReason::PackUpdated => text!(self, "reason-pack-updated"),
            ChangeReason::PackRemoved => text!(self, "reason-pack-removed"),
            ChangeReason::ProposalAccepted { number, .. } => text!(self, "reason-proposal-accepted", number = *number),
            ChangeReason::ProposalApplied { number, .. } => text!(self, "reason-proposal-applied", number = *number),
            ChangeReason::RejectedInReview => text!(self, "reason-rejected-in-review"),
            ChangeReason::Edited => text!(self, "reason-edited"),
            ChangeReason::ActionSet { action } => text!(self, "reason-action-set", action = self.keyword(action)),
            ChangeReason::SwitchedOff => text!(self, "reason-switched-off"),
            ChangeReason::SwitchedOn => text!(self, "reason-switched-on"),
            ChangeReason::Shared => text!(self, "reason-shared"),
            ChangeReason::ReplacedBy { rule } => text!(self, "reason-replaced-by", rule = rule.as_str()),
            ChangeReason::FalseBlockNoted => text!(self, "reason-false-block-noted"),
            ChangeReason::MissNoted => text!(self, "reason-miss-noted"),
            ChangeReason::ProbationEnded { .. } => text!(self, "reason-probation-ended"),
            ChangeReason::EscalatedToMoment { before } => {
                let moments = before.iter().map(|own| self.moment(Moment::of(own)));
                let moments = moments.reduce(|first, second| text!(self, "list-pair", first = first, second = second));
                text!(self, "reason-escalated-to-moment", moments = moments.unwrap_or_default())
            }
            ChangeReason::EscalatedToReminder => text!(self, "reason-escalated-to-reminder"),
            ChangeReason::GivenAMoment => text!(self, "reason-given-a-moment"),
            ChangeReason::EscalatedToReview => text!(self, "reason-escalated-to-review"),
            ChangeReason::EscalatedToBlock => text!(self, "reason-escalated-to-block"),
            ChangeReason::Dormant => text!(self, "reason-dormant"),
            ChangeReason::Archived => text!(self, "reason-archived"),
            ChangeReason::Ineffective => text!(self, "reason-ineffective"),
            ChangeReason::Undone { of, .. } => text!(self, "reason-undone", change = self.reason(of)),
            ChangeReason::Redone { of, .. } => text!(self, "reason-redone", change = self.reason(of)),
            ChangeReason::Other { words } if self.language == Language::En => words.clone(),
            ChangeReason::Other { .. } => text!(self, "reason-other"),
        }
    }
}
