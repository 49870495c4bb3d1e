//! The moments of a conversation that bear on its score.

use std::collections::HashSet;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Firing, Response, Status};
use twiceshy_core::score::AdviceOutcome;
use twiceshy_store::history::History;

use crate::trends::Remark;

pub enum Moment<'a> {
    Asked(String),
    Corrected(&'a Remark),
    Fired {
        firing: Firing,
        call: Option<String>,
    },
    /// What came of advice, where no firing shows it.
    Advice {
        rule: String,
        outcome: AdviceOutcome,
    },
    Failed {
        call: String,
        excerpt: String,
    },
    Interrupted,
    /// Calls in a row about which there is nothing to say.
    Worked(usize),
}

/// The moments of one conversation, oldest first. `remarks` are the corrections that the user made in it.
pub fn timeline<'a>(history: &History, session: i64, remarks: &'a [Remark]) -> Result<Vec<(Millis, Moment<'a>)>> {
    let (mut moments, mut last_call, mut fired) = (Vec::new(), None, HashSet::new());
    for record in history.records(session)? {
        let moment = match record.entry {
            Entry::Prompt(prompt) if !prompt.text.is_empty() => {
                let remark = remarks.iter().find(|remark| remark.at == record.at || remark.quote == prompt.text.trim());
                remark.map_or(Moment::Asked(prompt.text), Moment::Corrected)
            }
            Entry::Call { call, .. } => {
                last_call = Some(call);
                continue;
            }
            Entry::Fired(mut firing) => {
                if firing.response == Response::SentBack && !firing.action.stops() {
                    firing.response = Response::Reviewed;
                }
                fired.insert((record.at, firing.rule.clone()));
                // A rule that fires at the end of a turn has no fingerprint, and is about no call.
                let is_about_a_call = !firing.fingerprint.is_empty() && firing.response != Response::Flagged;
                let call = if is_about_a_call { last_call.as_ref().map(Call::summary) } else { None };
                Moment::Fired { firing, call }
            }
            Entry::Result { call, status: Status::Failed, excerpt, .. } => {
                Moment::Failed { call: call.summary(), excerpt }
            }
            Entry::Result { status: Status::Rejected, .. } | Entry::Interrupt => Moment::Interrupted,
            Entry::Result { status, .. } if status.is_success() => {
                if let Some((_, Moment::Worked(calls))) = moments.last_mut() {
                    *calls += 1;
                    continue;
                }
                Moment::Worked(1)
            }
            _ => continue,
        };
        moments.push((record.at, moment));
    }
    for (at, rule, outcome) in history.advice_in(session)? {
        let is_a_firing = matches!(outcome, AdviceOutcome::Heard | AdviceOutcome::Flagged);
        if !is_a_firing || !fired.contains(&(at, rule.clone())) {
            let place = moments.partition_point(|(time, _)| *time <= at);
            moments.insert(place, (at, Moment::Advice { rule, outcome }));
        }
    }
    Ok(moments)
}

/// What a rule fired on at that time.
pub fn call_at(history: &History, session: i64, at: Millis) -> Result<Option<String>> {
    let found = |(time, moment)| match moment {
        Moment::Fired { firing, call } if time == at => Some(call.unwrap_or(firing.what)),
        _ => None,
    };
    Ok(timeline(history, session, &[])?.into_iter().find_map(found))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn successful_calls_in_a_row_are_one_moment() {
        let scratch = Scratch::new();
        let calls =
            [("ls", Status::Succeeded), ("pwd", Status::Passed), ("make", Status::Failed), ("rm a", Status::Rejected)];
        let session = scratch.add_conversation(0, &Default::default(), &calls);
        let moments = timeline(&scratch.history, session.id, &[]).unwrap();
        assert!(matches!(
            &moments[..],
            [(_, Moment::Worked(2)), (_, Moment::Failed { call, .. }), (_, Moment::Interrupted)] if call == "make"
        ));
    }
}
