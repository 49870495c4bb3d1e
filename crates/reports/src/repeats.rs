//! Repeats: the times that an agent made a known mistake again, and whether it was stopped.

use std::collections::HashMap;

use serde::Serialize;
use twiceshy_core::Millis;
use twiceshy_core::standing::Outcome;
use twiceshy_store::history::Incident;

/// With fewer stops of known outcome, a share of them says nothing.
const FEWEST_JUDGED: usize = 5;
/// The hook notes the time of a stop twice, in the log and for `allow --wrong`, and no further apart than this.
const SAME_STOP_WITHIN: Millis = 1000;
/// If a call's rules came to different outcomes, the first of these is the call's.
const PRECEDENCE: [Outcome; 5] =
    [Outcome::Wrong, Outcome::Allowed, Outcome::Overridden, Outcome::Heeded, Outcome::Unknown];

#[derive(Serialize)]
pub struct Repeats {
    /// Stops that the user did not lift and the agent did not override.
    pub stopped: usize,
    pub heeded: usize,
    /// Times that the user had to say a lesson again.
    pub missed: usize,
    /// Stops with a known outcome.
    pub judged: usize,
    /// The share of repeats that reached the user.
    pub repeat_rate: Option<f64>,
    /// Of the stops with a known outcome, the share that were heeded.
    pub precision: Option<f64>,
}

/// How often each outcome came about, in the order of `Outcome::ALL`.
pub(crate) type Outcomes = [usize; Outcome::ALL.len()];

impl Repeats {
    pub(crate) fn of(outcomes: &Outcomes) -> Self {
        let times = |wanted: fn(Outcome) -> bool| -> usize {
            Outcome::ALL.iter().filter(|&&outcome| wanted(outcome)).map(|&outcome| outcomes[outcome as usize]).sum()
        };
        let (heeded, missed) = (outcomes[Outcome::Heeded as usize], outcomes[Outcome::Missed as usize]);
        let (stopped, judged) = (times(held), times(|outcome| !matches!(outcome, Outcome::Unknown | Outcome::Missed)));
        let share = |part: usize, all: usize| (all > 0).then(|| part as f64 / all as f64);
        let (repeat_rate, precision) = (share(missed, missed + stopped), share(heeded, judged));
        Self { stopped, heeded, missed, judged, repeat_rate, precision }
    }

    /// The precision, once enough stops are behind it to show it as a verdict.
    pub fn settled_precision(&self) -> Option<f64> {
        self.precision.filter(|_| self.judged >= FEWEST_JUDGED)
    }
}

/// Whether it is the outcome of a stop that held.
pub(crate) fn held(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Heeded | Outcome::Unknown)
}

/// The history has an incident for each rule. This leaves one for each stopped call and each repeated message.
pub(crate) fn once_each(mut incidents: Vec<Incident>) -> Vec<Incident> {
    let mut wrong = HashMap::<(String, String), Vec<Millis>>::new();
    for incident in incidents.iter().filter(|incident| incident.outcome == Outcome::Wrong) {
        wrong.entry((incident.project.clone(), incident.rule.clone())).or_default().push(incident.at);
    }
    // A stop that the user called wrong is among the incidents twice, and did not hold.
    incidents.retain(|incident| {
        let times = || wrong.get(&(incident.project.clone(), incident.rule.clone()));
        let is_near = |at: &Millis| (at - incident.at).abs() <= SAME_STOP_WITHIN;
        incident.outcome != Outcome::Unknown || !times().is_some_and(|times| times.iter().any(is_near))
    });
    // The hook logs all rules of one call at one time.
    fn occasion(own: &Incident) -> (Millis, Option<i64>, &str, bool) {
        (own.at, own.session, &own.project, own.outcome == Outcome::Missed)
    }
    let rank = |incident: &Incident| PRECEDENCE.iter().position(|&outcome| outcome == incident.outcome);
    incidents.sort_by(|a, b| (occasion(a), rank(a)).cmp(&(occasion(b), rank(b))));
    incidents.dedup_by(|later, first| occasion(later) == occasion(first));
    incidents
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_or_a_message_counts_once_however_many_rules_it_concerns() {
        let incident = |(rule, at, outcome, session): (&str, Millis, Outcome, Option<i64>)| Incident {
            project: "app".into(),
            rule: rule.into(),
            at,
            outcome,
            session,
        };
        let incidents = [
            ("a", 1000, Outcome::Unknown, Some(1)),
            ("b", 1000, Outcome::Heeded, Some(1)),
            ("a", 1000, Outcome::Unknown, Some(2)),
            ("a", 5000, Outcome::Missed, Some(1)),
            ("b", 5000, Outcome::Missed, Some(1)),
            ("a", 9000, Outcome::Unknown, Some(1)),
            ("a", 9002, Outcome::Wrong, None),
        ];
        let left: Vec<_> = once_each(incidents.map(incident).into()).iter().map(|own| own.outcome).collect();
        assert_eq!(left, [Outcome::Heeded, Outcome::Unknown, Outcome::Missed, Outcome::Wrong]);
    }
}
