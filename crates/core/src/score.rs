//! A conversation's score and a rule's effectiveness, from counts.

use serde::{Deserialize, Serialize};

use crate::standing::wilson;

/// What happened in one conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// Without those that a rule denied.
    pub calls: u32,
    pub errors: u32,
    pub retries: u32,
    pub corrections: u32,
    pub misuse: u32,
    pub praise: u32,
    /// What twiceshy added to the context.
    pub tokens: u32,
    /// The commands and files behind the counts.
    pub failed: Vec<String>,
    pub retried: Vec<String>,
    pub corrected: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub errors: u16,
    pub retries: u16,
    pub corrections: u16,
    pub misuse: u16,
}

impl Default for Weights {
    fn default() -> Self {
        Self { errors: 30, retries: 20, corrections: 30, misuse: 20 }
    }
}

impl Tally {
    pub fn error_rate(&self) -> f64 {
        f64::from(self.errors) / f64::from(self.calls.max(1))
    }

    /// From 0 to 100.
    pub fn score(&self, weights: Weights) -> u8 {
        (100.0 - self.losses(weights).iter().sum::<f64>()).round() as u8
    }

    /// The points lost to errors, retries, corrections and misuse. Each loses its whole weight at the limit that it is divided by.
    pub fn losses(&self, weights: Weights) -> [f64; 4] {
        let terms = [
            (weights.errors, self.error_rate() / 0.5),
            (weights.retries, f64::from(self.retries) / 4.0),
            (weights.corrections, f64::from(self.corrections) / 3.0),
            (weights.misuse, f64::from(self.misuse) / f64::from(self.calls.max(1)) / 0.25),
        ];
        let total: f64 = terms.iter().map(|term| f64::from(term.0)).sum();
        terms.map(|(weight, term)| 100.0 * f64::from(weight) * term.min(1.0) / total.max(1.0))
    }
}

/// Conversations in which a mistake could be made, and those in which it reached the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Exposure {
    pub opportunities: u32,
    pub mistakes: u32,
}

keywords! {
    Judgement {
        TooEarly = "too early to tell",
        Effective = "effective",
        /// Better than before, but that may be chance.
        Unclear = "unclear",
        Flagged = "flagged",
    }
}

#[derive(Debug, Serialize)]
pub struct Effectiveness {
    pub judgement: Judgement,
    /// How much rarer the mistake has become, in percent, and the range that the counts allow.
    pub score: Option<u8>,
    pub interval: Option<(u8, u8)>,
    pub before: Exposure,
    pub after: Exposure,
}

impl Effectiveness {
    const MIN_CONVERSATIONS: u32 = 10;
    const FLAGGED_BELOW: u8 = 30;

    pub fn of(before: Exposure, after: Exposure) -> Self {
        if after.opportunities < Self::MIN_CONVERSATIONS || before.mistakes == 0 {
            return Self { judgement: Judgement::TooEarly, score: None, interval: None, before, after };
        }
        let rate = |exposure: Exposure| f64::from(exposure.mistakes) / f64::from(exposure.opportunities.max(1));
        let bounds = |exposure: Exposure| wilson(exposure.mistakes.into(), exposure.opportunities.into());
        let fall = |from: f64, to: f64| (100.0 * (1.0 - to / from).clamp(0.0, 1.0)).round() as u8;
        let (score, interval) = (
            fall(rate(before), rate(after)),
            (fall(bounds(before).0, bounds(after).1), fall(bounds(before).1, bounds(after).0)),
        );
        let judgement = match (score < Self::FLAGGED_BELOW, interval.0 > 0) {
            (true, _) => Judgement::Flagged,
            (false, true) => Judgement::Effective,
            (false, false) => Judgement::Unclear,
        };
        Self { judgement, score: Some(score), interval: Some(interval), before, after }
    }
}

keywords! {
    /// The parts of `stats`.
    Section { Scores = "scores", Repeats = "repeats", Patterns = "patterns", Skills = "skills", Effects = "effects", Cost = "cost" }
}
