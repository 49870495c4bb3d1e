//! Reads the journal lines of format 1, which give their reason only in words and name no operation.

use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;

use super::{Change, Line, Operation, Stacks};

/// The changes of one operation were written one after the other, within this time.
const SAME_OPERATION_WITHIN: Millis = 5000;

/// The reason and the operation of a line, given the changes before it.
pub(super) fn complete(line: &Line, earlier: &[Change]) -> (ChangeReason, Operation) {
    let own = Operation { id: format!("{}-{}", line.at, line.rule), changes: 1 };
    if let Some(undone) = line.why.strip_prefix("undid: ").and_then(|_| latest_standing(line, earlier)) {
        let (operation, of) = (undone.operation.id.clone(), Box::new(undone.reason.clone()));
        return (ChangeReason::Undone { operation, of }, Operation { id: format!("{}-undo", own.id), ..own });
    }
    let reason = reason_in(&line.why);
    let mut just_before = earlier.iter().rev().take_while(|change| line.at - change.at < SAME_OPERATION_WITHIN);
    let is_about = |change: &Change, id: &str| change.rule.as_ref().is_some_and(|key| key.id == id);
    let opening = match &reason {
        ChangeReason::ReplacedBy { rule } => just_before.find(|change| is_about(change, rule)),
        // Sharing wrote the team's file, and then removed the private one.
        ChangeReason::Shared if line.after.is_none() => just_before.find(|change| is_about(change, &line.rule)),
        _ => None,
    };
    (reason, opening.map_or(own, |change| change.operation.clone()))
}

/// The latest change to the line's file that had not been undone.
fn latest_standing<'a>(line: &Line, earlier: &'a [Change]) -> Option<&'a Change> {
    Stacks::of(earlier.iter().filter(|change| change.file == line.file)).done.pop()
}

fn reason_in(why: &str) -> ChangeReason {
    if let Some(action) = why.strip_prefix("set to ").and_then(|action| action.parse().ok()) {
        return ChangeReason::ActionSet { action };
    }
    if let Some(rule) = why.strip_prefix("replaced by ") {
        return ChangeReason::ReplacedBy { rule: rule.to_owned() };
    }
    match why {
        "taught" => ChangeReason::Taught,
        "learned from a prompt" | "learned from a transcript" => ChangeReason::LearnedByFirstGrammar,
        "captured" | "drafted by the extractor" => ChangeReason::Captured,
        "adopted" => ChangeReason::Adopted,
        "its line in the instruction file changed" => ChangeReason::SourceChanged,
        "imported" => ChangeReason::Imported,
        "added from a pack" => ChangeReason::PackAdded,
        "removed with its pack" => ChangeReason::PackRemoved,
        "rejected in review" => ChangeReason::RejectedInReview,
        "edited" => ChangeReason::Edited,
        "switched off" => ChangeReason::SwitchedOff,
        "switched on" => ChangeReason::SwitchedOn,
        "shared with the team" => ChangeReason::Shared,
        "given a false block as a `pass` example" => ChangeReason::FalseBlockNoted,
        "given a call that it may have missed, as an example" => ChangeReason::MissNoted,
        "escalated to a reminder when it applies" => ChangeReason::EscalatedToReminder,
        "escalated to a self-review before each turn ends" => ChangeReason::EscalatedToReview,
        "escalated to a block" => ChangeReason::EscalatedToBlock,
        "dormant, so it now only suggests: you overruled it too often" => ChangeReason::Dormant,
        "archived after 90 dormant days" => ChangeReason::Archived,
        "switched off: its mistake has not become rarer" => ChangeReason::Ineffective,
        other => ChangeReason::Other { words: other.to_owned() },
    }
}
