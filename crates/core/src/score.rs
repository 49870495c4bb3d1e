//! A conversation's score and a rule's effectiveness, from counts.

use serde::{Deserialize, Serialize};

use crate::standing::wilson;

// A conversation loses the whole weight of a part of its score when that part reaches its limit.
const ERROR_RATE_LIMIT: f64 = 0.5;
const RETRY_LIMIT: f64 = 4.0;
const CORRECTION_LIMIT: f64 = 3.0;
const MISUSE_RATE_LIMIT: f64 = 0.25;

/// What happened in one conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// Tool calls, not counting those that were stopped or cancelled before they ran.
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

keywords! {
    /// The kinds of trouble that cost a conversation points.
    Part { Errors = "errors", Retries = "retries", Corrections = "corrections", Misuse = "misuse" }
}

impl Part {
    pub const EACH: [Self; 4] = [Self::Errors, Self::Retries, Self::Corrections, Self::Misuse];
}

keywords! {
    /// How a list of conversations is sorted. Those that are equal come latest first.
    #[derive(Default)]
    Order {
        #[default]
        Latest = "latest",
        Oldest = "oldest",
        Worst = "worst",
        Best = "best",
        Calls = "calls",
        Errors = "errors",
        Retries = "retries",
        Corrections = "corrections",
        Misuse = "misuse",
        Stops = "stops",
    }
}

impl Order {
    /// The order that puts first the conversations with the most of this trouble.
    pub fn by(part: Part) -> Self {
        match part {
            Part::Errors => Self::Errors,
            Part::Retries => Self::Retries,
            Part::Corrections => Self::Corrections,
            Part::Misuse => Self::Misuse,
        }
    }
}

/// Points of a score. They are kept in hundredths, so that shares add up exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Points(u32);

impl Points {
    pub fn whole(points: u8) -> Self {
        Self(100 * u32::from(points))
    }

    /// Divides points evenly, into tenths unless those are too few. The first shares get what is left over.
    pub fn shares(points: u8, count: u32) -> impl Iterator<Item = Self> {
        let all = Self::whole(points).0;
        let unit = if all / 10 >= count { 10 } else { 1 };
        (0..count).map(move |place| Self(unit * (all / unit / count + u32::from(place < all / unit % count))))
    }
}

impl std::iter::Sum for Points {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        Self(all.map(|points| points.0).sum())
    }
}

impl std::fmt::Display for Points {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f64::from(self.0) / 100.0).fmt(f)
    }
}

impl Tally {
    pub fn count(&self, part: Part) -> u32 {
        [self.errors, self.retries, self.corrections, self.misuse][part as usize]
    }

    pub fn error_rate(&self) -> f64 {
        f64::from(self.errors) / f64::from(self.calls.max(1))
    }

    /// The conversation's score, from 0 to 100.
    pub fn score(&self, weights: Weights) -> u8 {
        (100.0 - self.exact_losses(weights).iter().sum::<f64>()).round() as u8
    }

    /// The whole points lost to each part. They add up to 100 less the score: the largest fractions are rounded up.
    pub fn losses(&self, weights: Weights) -> [u8; 4] {
        let exact = self.exact_losses(weights);
        let mut whole = exact.map(|lost| lost as u8);
        let left_over = (100 - self.score(weights)).saturating_sub(whole.iter().sum());
        let mut places = [0, 1, 2, 3];
        places.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
        places.iter().take(left_over.into()).for_each(|&place| whole[place] += 1);
        whole
    }

    /// Whether more of this trouble would cost nothing more.
    pub fn is_at_limit(&self, part: Part) -> bool {
        self.shares_of_limits()[part as usize] >= 1.0
    }

    fn shares_of_limits(&self) -> [f64; 4] {
        [
            self.error_rate() / ERROR_RATE_LIMIT,
            f64::from(self.retries) / RETRY_LIMIT,
            f64::from(self.corrections) / CORRECTION_LIMIT,
            f64::from(self.misuse) / f64::from(self.calls.max(1)) / MISUSE_RATE_LIMIT,
        ]
    }

    fn exact_losses(&self, weights: Weights) -> [f64; 4] {
        let weights = [weights.errors, weights.retries, weights.corrections, weights.misuse].map(f64::from);
        let (total, shares) = (weights.iter().sum::<f64>().max(1.0), self.shares_of_limits());
        std::array::from_fn(|part| 100.0 * weights[part] * shares[part].min(1.0) / total)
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
        let score = fall(rate(before), rate(after));
        let ((before_low, before_high), (after_low, after_high)) = (bounds(before), bounds(after));
        let (least_fall, most_fall) = (fall(before_low, after_high), fall(before_high, after_low));
        let judgement = if score < Self::FLAGGED_BELOW {
            Judgement::Flagged
        } else if least_fall > 0 {
            Judgement::Effective
        } else {
            Judgement::Unclear
        };
        Self { judgement, score: Some(score), interval: Some((least_fall, most_fall)), before, after }
    }
}

keywords! {
    /// What came of advice. None of these is a stop, or bears on a rule's standing.
    AdviceOutcome {
        Heard = "heard",
        /// A second model found that a turn went against it.
        Flagged = "flagged",
        /// The agent changed its work after a finding, a review or a pause.
        Mended = "mended",
        /// The user said the lesson again, although the agent had heard it shortly before.
        RepeatedHeard = "repeated_heard",
        /// The user said the lesson again, and it had not come up.
        RepeatedUnheard = "repeated_unheard",
    }
}

keywords! {
    /// The parts of `stats`.
    Section {
        Scores = "scores",
        Repeats = "repeats",
        Patterns = "patterns",
        Skills = "skills",
        Effects = "effects",
        Advice = "advice",
        Cost = "cost",
    }
}
