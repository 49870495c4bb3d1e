//! The moments of a conversation, each with what it cost.

use std::collections::HashSet;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::event::{Author, Call};
use twiceshy_core::record::{Entry, Firing, Record, Response, Status};
use twiceshy_core::score::{AdviceOutcome, Points, Tally, Weights};
use twiceshy_judge::paths::name_in;
use twiceshy_store::history::{History, Session};

use crate::marks::{self, Reason};

pub struct Timeline {
    /// Oldest first.
    pub moments: Vec<Moment>,
    /// The sum of the moments' marks.
    pub tally: Tally,
}

pub struct Moment {
    pub at: Millis,
    pub what: What,
    pub marks: Vec<(Reason, Points)>,
}

pub enum What {
    /// A message, and the rules that hold its lessons.
    Said {
        text: String,
        rules: Vec<String>,
    },
    /// The rules that matched one call, or the end of one turn.
    Fired {
        firings: Vec<Firing>,
        call: Option<String>,
    },
    /// What came of advice, where no firing shows it.
    Advice {
        rule: String,
        outcome: AdviceOutcome,
    },
    /// A call that has a mark.
    Called {
        call: String,
        output: String,
    },
    Interrupted,
    /// Calls in a row that never ran, because another of their batch failed or was rejected.
    Cancelled(usize),
    /// Calls in a row about which there is nothing to say.
    Worked(usize),
}

pub fn timeline(history: &History, session: &Session, weights: Weights) -> Result<Timeline> {
    let records = history.records(session.id)?;
    let marks = marks::of(history, session, &records)?;
    let mut marked = marks.all.iter().zip(marks.costs(weights)).peekable();
    let (mut moments, mut last_call) = (Vec::<Moment>::new(), None);
    let (mut fired, mut held) = (HashSet::new(), HashSet::new());
    for (index, Record { at, entry }) in records.iter().enumerate() {
        let own: Vec<_> = std::iter::from_fn(|| marked.next_if(|(mark, _)| mark.record == index)).collect();
        let what = match entry {
            Entry::Prompt(prompt) if !own.is_empty() || !prompt.text.is_empty() && prompt.author != Author::Machine => {
                let rules = own.iter().flat_map(|(mark, _)| mark.rules.clone()).collect();
                What::Said { text: prompt.text.clone(), rules }
            }
            Entry::Call { call, .. } => {
                last_call = Some(call);
                continue;
            }
            Entry::Fired(firing) => {
                fired.insert((*at, firing.rule.clone()));
                held.extend(firing.response.holds_the_call().then_some(&firing.call));
                What::Fired { firings: vec![as_shown(firing)], call: call_behind(firing, last_call) }
            }
            // The firing has told of it.
            Entry::Result { id, status: Status::Denied | Status::Failed, .. }
                if held.contains(id) && own.iter().all(|(mark, _)| mark.reason == Reason::Blocked) =>
            {
                continue;
            }
            Entry::Result { .. } if own.is_empty() => What::Worked(1),
            Entry::Result { .. } if own[0].0.reason == Reason::Cancelled => What::Cancelled(1),
            Entry::Result { call, excerpt, .. } => {
                What::Called { call: summary(call, session), output: excerpt.clone() }
            }
            Entry::Interrupt => What::Interrupted,
            _ => continue,
        };
        let marks = own.iter().map(|(mark, points)| (mark.reason, *points)).collect();
        add(&mut moments, Moment { at: *at, what, marks });
    }
    for (at, rule, outcome) in history.advice_in(session.id)? {
        let is_a_firing = matches!(outcome, AdviceOutcome::Heard | AdviceOutcome::Flagged);
        if !is_a_firing || !fired.contains(&(at, rule.clone())) {
            let place = moments.partition_point(|moment| moment.at <= at);
            moments.insert(place, Moment { at, what: What::Advice { rule, outcome }, marks: Vec::new() });
        }
    }
    Ok(Timeline { moments, tally: marks.tally })
}

/// Joins a moment to the last one if the two tell of one thing.
fn add(moments: &mut Vec<Moment>, mut moment: Moment) {
    match (moments.last_mut(), &mut moment.what) {
        (Some(Moment { what: What::Worked(calls), .. }), What::Worked(more))
        | (Some(Moment { what: What::Cancelled(calls), .. }), What::Cancelled(more)) => *calls += *more,
        (
            Some(Moment { at, what: What::Fired { firings, call }, marks }),
            What::Fired { firings: more, call: same },
        ) if *at == moment.at && call == same => {
            firings.append(more);
            marks.append(&mut moment.marks);
        }
        _ => moments.push(moment),
    }
}

/// With an action that stops nothing, a sending back was a self-review.
fn as_shown(firing: &Firing) -> Firing {
    let is_review = firing.response == Response::SentBack && !firing.action.stops();
    Firing { response: if is_review { Response::Reviewed } else { firing.response }, ..firing.clone() }
}

/// A rule that fires at the end of a turn has no fingerprint, and is about no call.
fn call_behind(firing: &Firing, last_call: Option<&Call>) -> Option<String> {
    last_call.filter(|_| !firing.fingerprint.is_empty() && firing.response != Response::Flagged).map(Call::summary)
}

/// Names a file by its path in the project.
fn summary(call: &Call, session: &Session) -> String {
    match call.path().and_then(|path| name_in(&session.root, path)) {
        Some(name) => format!("{} {name}", call.tool),
        None => call.summary(),
    }
}

/// What a rule fired on at that time.
pub fn call_at(history: &History, session: i64, at: Millis) -> Result<Option<String>> {
    let (records, mut last_call) = (history.records(session)?, None);
    for record in &records {
        match &record.entry {
            Entry::Call { call, .. } => last_call = Some(call),
            Entry::Fired(firing) if record.at == at => {
                return Ok(Some(call_behind(firing, last_call).unwrap_or_else(|| firing.what.clone())));
            }
            _ => {}
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn successful_calls_in_a_row_are_one_moment_and_the_others_have_their_cost() {
        let scratch = Scratch::new();
        let calls =
            [("ls", Status::Succeeded), ("pwd", Status::Passed), ("make", Status::Failed), ("rm a", Status::Rejected)];
        let session = scratch.add_conversation(0, &Default::default(), &calls);
        let Timeline { moments, tally } = timeline(&scratch.history, &session, Weights::default()).unwrap();
        let [worked, failed, rejected] = &moments[..] else { panic!("{} moments", moments.len()) };
        assert!(matches!((&worked.what, &failed.what), (What::Worked(2), What::Called { call, .. }) if call == "make"));
        assert_eq!(failed.marks, [(Reason::Failed, Points::whole(15))]);
        assert_eq!(rejected.marks, [(Reason::Rejected, Points::whole(20))]);
        assert_eq!(tally.score(Weights::default()), 65);
    }
}
