//! What came of each time that a rule stopped the agent, within one conversation.

use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Firing, Record, Response};
use twiceshy_core::standing::Outcome;
use twiceshy_core::text::listed;
use twiceshy_store::history::Judged;

/// The agent has moved on after this many calls.
const CALLS_WATCHED: usize = 10;

pub(super) fn find(records: &[Record]) -> Vec<Judged> {
    let mut judged: Vec<Judged> = Vec::new();
    // Tries at the same thing are one episode, which lasts up to the record that settles it.
    let mut settled_at = std::collections::HashMap::<&str, usize>::new();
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
            (Response::SentBack, _) => (after_sending_back(firing, &records[at + 1..]), 0),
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

/// Also returns how many of the later records belong to the episode.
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
            Entry::Fired(again)
                if again.rule == firing.rule && again.response == Response::Counted && firing.action.stops() =>
            {
                return Outcome::Overridden;
            }
            Entry::Stop { .. } if stops == 1 && firing.action.stops() => return Outcome::Heeded,
            Entry::Stop { .. } => stops += 1,
            Entry::Prompt(_) => break,
            _ => {}
        }
    }
    Outcome::Unknown
}

/// Another go at the same job: the same file, the replacement, or the same words after the program. `ls` is none.
fn is_related(firing: &Firing, stopped: &Call, next: &Call) -> bool {
    let words = |call: &Call| -> Vec<String> {
        let parts = call.command().unwrap_or_default().lines().next().unwrap_or_default().split(['&', '|', ';']);
        let commands =
            parts.map(|part| part.split_whitespace().filter(|word| !listed("sudo env", word)).collect::<Vec<_>>());
        let doing = commands.filter(|words| {
            words.first().is_some_and(|program| {
                !listed("cd ls cat head tail which", program) || call.command().is_some_and(|line| line.contains('>'))
            })
        });
        doing
            .flat_map(|words| words.into_iter().skip(1))
            .filter(|word| word.len() > 1 && word.starts_with(char::is_alphabetic))
            .map(str::to_owned)
            .collect()
    };
    let uses_replacement = firing.instead.as_ref().is_some_and(|instead| {
        next.texts().iter().any(|text| {
            text.match_indices(instead.as_str())
                .any(|(at, _)| twiceshy_judge::pattern::stands_alone(text, &(at..at + instead.len())))
        })
    });
    let names_file = |file: &Call, other: &Call| {
        file.path()
            .is_some_and(|path| other.path() == Some(path) || words(other).iter().any(|word| path.ends_with(word)))
    };
    uses_replacement
        || names_file(stopped, next)
        || names_file(next, stopped)
        || words(stopped).iter().any(|word| words(next).contains(word))
}
