//! What an entry stops that is known to be right: a `pass` example, the replacement, or what was accepted afterwards.

use twiceshy_judge::matchers::is_obligation;

use super::case::Case;
use super::entry::{Catch, Entry};

/// The first contradiction, as the end of a sentence for the drafter.
pub(super) fn find(case: &Case, entry: &Entry) -> Option<String> {
    stops_a_pass_example(case, entry)
        .or_else(|| stops_the_replacement(case, entry))
        .or_else(|| stops_accepted_work(case, entry))
}

fn stops_a_pass_example(case: &Case, entry: &Entry) -> Option<String> {
    let example = case.spec.examples.pass.iter().find(|example| entry.stops(example))?;
    Some(format!("stops `{}`, which should pass", example.summary()))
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
