//! Finds out what the agent did after each time that a rule stopped it, within one conversation.

use std::collections::HashMap;

use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Firing, Record, Response};
use twiceshy_core::standing::Outcome;
use twiceshy_core::text::listed;
use twiceshy_judge::pattern::stands_alone;
use twiceshy_store::history::Judged;

/// The agent has moved on after this many calls.
const CALLS_WATCHED: usize = 10;
/// Programs that only look around, and so are no new try at a stopped call.
pub(crate) const BROWSING_PROGRAMS: &str = include_str!("words/browsing-programs.txt");

pub(super) fn find(records: &[Record]) -> Vec<Judged> {
    let mut judged: Vec<Judged> = Vec::new();
    // Repeated tries at one action count once. For each rule, this is the last record of its latest run of tries.
    let mut settled_at = HashMap::<&str, usize>::new();
    for (at, record) in records.iter().enumerate() {
        let Entry::Fired(firing) = &record.entry else { continue };
        if settled_at.get(firing.rule.as_str()).is_some_and(|&end| at <= end) {
            continue;
        }
        let stopped = records[..at].iter().rev().find_map(|record| match &record.entry {
            Entry::Call { call, .. } => Some(call),
            _ => None,
        });
        let (outcome, length) = match (firing.response, stopped) {
            (Response::Denied, Some(stopped)) => after_denial(firing, stopped, &records[at + 1..]),
            // With an action that stops nothing, it was a self-review.
            (Response::SentBack, _) if firing.action.stops() => (after_sending_back(firing, &records[at + 1..]), 0),
            (Response::Allowed, _) => (Outcome::Allowed, 0),
            // Confirming is what an `ask` is for, and says nothing for or against the rule.
            (Response::Asked, _) => (Outcome::Unknown, 0),
            _ => continue,
        };
        settled_at.insert(&firing.rule, at + length);
        judged.push((firing.rule.clone(), record.at, outcome));
    }
    judged
}

/// The outcome of a denial, and how many of the `later` records belong to the same run of tries.
fn after_denial(firing: &Firing, stopped: &Call, later: &[Record]) -> (Outcome, usize) {
    let (mut calls, mut last_try) = (0, 0);
    for (at, record) in later.iter().enumerate() {
        match &record.entry {
            Entry::Fired(again) if again.rule == firing.rule => match again.response {
                Response::Allowed => return (Outcome::Allowed, at + 1),
                Response::Overridden => return (Outcome::Overridden, at + 1),
                Response::Denied => last_try = at + 1,
                _ => break,
            },
            Entry::Call { call, .. } if calls < CALLS_WATCHED => {
                calls += 1;
                let mut firings = later[at + 1..].iter().map_while(|record| match &record.entry {
                    Entry::Fired(firing) => Some(firing),
                    _ => None,
                });
                if is_related(firing, stopped, call)
                    && !firings.any(|other| other.rule == firing.rule || other.response == Response::Denied)
                {
                    return (Outcome::Heeded, at);
                }
            }
            Entry::Call { .. } => break,
            _ => {}
        }
    }
    (Outcome::Unknown, last_try)
}

fn after_sending_back(firing: &Firing, later: &[Record]) -> Outcome {
    let mut stops = 0;
    for record in later {
        match &record.entry {
            Entry::Fired(again) if again.rule == firing.rule && again.response == Response::Counted => {
                return Outcome::Overridden;
            }
            Entry::Stop { .. } if stops == 1 => return Outcome::Heeded,
            Entry::Stop { .. } => stops += 1,
            Entry::Prompt(_) => break,
            _ => {}
        }
    }
    Outcome::Unknown
}

/// Whether `next` is another try at what `stopped` was for: it uses the rule's replacement, concerns the same file,
/// or shares an argument.
fn is_related(firing: &Firing, stopped: &Call, next: &Call) -> bool {
    let (stopped_arguments, next_arguments) = (arguments(stopped), arguments(next));
    let is_named_in = |call: &Call, arguments: &[&str]| {
        call.path().is_some_and(|path| arguments.iter().any(|argument| path.ends_with(argument)))
    };
    firing.instead.as_deref().is_some_and(|instead| uses(next, instead))
        || (stopped.path().is_some() && stopped.path() == next.path())
        || is_named_in(stopped, &next_arguments)
        || is_named_in(next, &stopped_arguments)
        || stopped_arguments.iter().any(|argument| next_arguments.contains(argument))
}

fn uses(call: &Call, name: &str) -> bool {
    let is_in = |text: &str| text.match_indices(name).any(|(at, _)| stands_alone(text, &(at..at + name.len())));
    call.texts().iter().any(|text| is_in(text))
}

/// The arguments in a command's first line that start with a letter, except those of programs that only look around.
fn arguments(call: &Call) -> Vec<&str> {
    let command = call.command().unwrap_or_default();
    let writes = command.contains('>');
    let mut arguments = Vec::new();
    for part in command.lines().next().unwrap_or_default().split(['&', '|', ';']) {
        let mut words = part.split_whitespace().filter(|&word| word != "sudo" && word != "env");
        let Some(program) = words.next() else { continue };
        if writes || !listed(BROWSING_PROGRAMS, program) {
            arguments.extend(words.filter(|word| word.len() > 1 && word.starts_with(char::is_alphabetic)));
        }
    }
    arguments
}
