//! Tells the messages that were meant for twiceshy from those that were meant for the agent.
//!
//! It goes by their form, since a transcript does not show what the hook made of a message.

use twiceshy_core::record::{Entry, Record, firings};
use twiceshy_language::Utterance;
use twiceshy_language::ballot::{self, Ballot};

const MAX_BYTES: usize = 600;
const MAX_SUMMONS_WORDS: usize = 6;

/// Whether the record is the agent's call for a page of proposals.
pub fn fetches_a_page(record: &Record) -> bool {
    let Entry::Call { call, .. } = &record.entry else { return false };
    match call.command() {
        Some(command) => command.contains("twiceshy review") && command.contains("--next"),
        None => call.tool.ends_with("proposal_next"),
    }
}

/// An answer to proposals, a pass for a rule, or a call for twiceshy's skill. `turn` is the one before the message.
pub(crate) fn is_for_twiceshy(text: &str, turn: &[Record], is_after_a_page: bool) -> bool {
    if text.len() > MAX_BYTES {
        return false;
    }
    let text = text.to_lowercase();
    let is_answer = if is_after_a_page {
        ballot::has_only_its_words(&text) || Ballot::read(&text).is_some()
    } else {
        ["proposal", "提议", "提案"].iter().any(|word| text.contains(word))
            && Ballot::read(&text).is_some_and(|ballot| ballot.names_proposals)
    };
    is_answer || is_pass(&text, turn) || calls_the_skill(&text)
}

fn is_pass(text: &str, turn: &[Record]) -> bool {
    let bare = text.trim_matches(['"', '`', ' ', '.', '!', '。']);
    let bare = bare.trim_start_matches("please ").trim_start_matches("twiceshy ");
    let Some(rest) = bare.strip_prefix("allow ").or(bare.strip_prefix("允许")).or((bare == "allow").then_some(""))
    else {
        return firings(turn).next().is_some() && Utterance::opening(text).waves_through();
    };
    let id = rest.trim_matches([' ', '`', '"']);
    let looks_like_an_id = id.contains(['-', ':']) && id.chars().all(|c| c.is_ascii_graphic());
    id.is_empty() || looks_like_an_id || firings(turn).any(|firing| firing.rule == id)
}

/// "$twiceshy", "use the twiceshy skill" or "do twiceshy job skill-1a2b".
fn calls_the_skill(text: &str) -> bool {
    let is_named = text == "$twiceshy" || text.contains("twiceshy skill") || text.contains("twiceshy job");
    is_named && text.split_whitespace().count() <= MAX_SUMMONS_WORDS
}
