//! Whether the user's prompt asked for the very thing that a rule found.

use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::verdict::Hit;
use twiceshy_language::request::{agreed_to, asks_for, asks_repeatedly};

/// `records` is the conversation up to the call.
pub fn is_requested(hit: &Hit, records: &[Record]) -> bool {
    let turn = this_turn(records);
    let Some(Entry::Prompt(prompt)) = turn.first().map(|record| &record.entry) else { return false };
    let earlier = &records[..records.len() - turn.len()];
    // A plain "yes" asks for whatever the agent has just offered.
    let offer = reply_before(earlier).and_then(|reply| agreed_to(&prompt.text, reply));
    let request = offer.as_ref().unwrap_or(&prompt.text);
    let is_used_up = || hit.rule().spec.unless_asked && !asks_repeatedly(request) && was_granted(hit, turn);
    hit.findings.iter().all(|finding| asks_for(request, finding)) && !is_used_up()
}

/// The agent's reply at the end of `records`, unless another prompt came after it.
fn reply_before(records: &[Record]) -> Option<&str> {
    let last = records.iter().rfind(|record| matches!(record.entry, Entry::Stop { .. } | Entry::Prompt(_)))?;
    let Entry::Stop { reply, .. } = &last.entry else { return None };
    Some(reply)
}

/// One request is good for one call, unless that call failed.
fn was_granted(hit: &Hit, turn: &[Record]) -> bool {
    let has_failed = |call: &str| {
        let is_its_failure =
            |entry: &Entry| matches!(entry, Entry::Result { id, status, .. } if id == call && !status.is_success());
        turn.iter().any(|record| is_its_failure(&record.entry))
    };
    firings(turn).any(|firing| {
        firing.rule == hit.rule().id && firing.response == Response::Requested && !has_failed(&firing.call)
    })
}
