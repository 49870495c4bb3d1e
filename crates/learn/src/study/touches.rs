//! Where a rule advised, was counted, or gave way to the user's request.

use twiceshy_core::record::{Entry, Record, Response};
use twiceshy_store::history::Touch;

pub(super) fn find(session: i64, records: &[Record]) -> Vec<Touch> {
    let (mut touches, mut follows_prompt) = (Vec::new(), false);
    for Record { at, entry } in records {
        let touch = |rule: &String, response| Touch { rule: rule.clone(), at: *at, response, session };
        match entry {
            // What every conversation is told at its start says nothing of one rule.
            Entry::Injected { items, .. } if follows_prompt => {
                touches.extend(items.iter().map(|item| touch(item, Response::Advised)));
                continue;
            }
            Entry::Fired(firing)
                if matches!(firing.response, Response::Advised | Response::Counted | Response::Requested) =>
            {
                touches.push(touch(&firing.rule, firing.response));
            }
            _ => {}
        }
        follows_prompt = matches!(entry, Entry::Prompt(_));
    }
    touches
}
