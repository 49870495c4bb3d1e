//! Finds the times that a rule applied without stopping the agent: it gave advice, was only counted, or gave way to
//! what the user asked for.

use twiceshy_core::record::{Entry, Record, Response};
use twiceshy_store::history::Touch;

pub(super) fn find(session: i64, records: &[Record]) -> Vec<Touch> {
    let (mut touches, mut follows_prompt) = (Vec::new(), false);
    for Record { at, entry } in records {
        let touch = |rule: &String, response| Touch { rule: rule.clone(), at: *at, response, session };
        match entry {
            // Only advice that a prompt brought up counts. The rest is given to every conversation at its start.
            Entry::Injected { items, .. } if follows_prompt => {
                touches.extend(items.iter().map(|item| touch(item, Response::Advised)));
                continue;
            }
            Entry::Fired(firing)
                if matches!(
                    firing.response,
                    Response::Advised | Response::Paused | Response::Reviewed | Response::Counted | Response::Requested
                ) =>
            {
                touches.push(touch(&firing.rule, firing.response));
            }
            _ => {}
        }
        follows_prompt = matches!(entry, Entry::Prompt(_));
    }
    touches
}
