//! What an entry stops that is known to be right: a `pass` example, the replacement, or what was accepted afterwards.

use twiceshy_judge::matchers::is_obligation;

use super::case::Case;
use super::entry::{Catch, Entry, spelled_out};

/// Each contradiction, as the end of a sentence for the drafter.
pub(super) fn find(case: &Case, entry: &Entry) -> Vec<String> {
    let stopped = case.spec.examples.pass.iter().filter(|example| entry.stops(example));
    let false_alarms = stopped.map(|example| format!("stops `{}`, which should pass", spelled_out(example)));
    false_alarms.chain(stops_the_replacement(case, entry)).chain(stops_accepted_work(case, entry)).collect()
}

fn stops_the_replacement(case: &Case, entry: &Entry) -> Option<String> {
    let instead = case.spec.instead.as_ref().filter(|instead| entry.bans(instead));
    let wanted = instead.or_else(|| case.advised_but_banned(entry))?;
    Some(format!("stops `{wanted}`, which is what to use. Take the entry out, or add an `except`"))
}

fn stops_accepted_work(case: &Case, entry: &Entry) -> Option<String> {
    // The agent may repeat the mistake, or need the same thing to undo it.
    let is_excused = |catch: &Catch| {
        case.is_like_the_mistake(entry, catch) || is_obligation(&entry.matcher) || case.is_named_alone(entry)
    };
    let mut caught = case.evidence.accepted.iter().filter_map(|example| entry.catch(example));
    let stopped = caught.find(|catch| !is_excused(catch))?;
    Some(format!("stops `{}`, which was accepted after the correction", stopped.example.summary()))
}
