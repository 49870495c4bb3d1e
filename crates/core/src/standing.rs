//! How far a rule can be trusted: a pure function of its outcomes.
//!
//! A rule moves between tiers only when it has an outcome, so a rule that is never needed keeps its tier.

use serde::Serialize;

use crate::rule::Origin;
use crate::{DAY, Millis};

const OUTCOME_HALF_LIFE: Millis = 90 * DAY;
/// Each time that the rule is heeded, this share of its demerits is left.
const FORGIVEN: f64 = 0.8;
/// The demerits at which a rule goes dormant. A rule that has reached `Stable` is given more room.
const DORMANT_AT: f64 = 2.5;
const STABLE_DORMANT_AT: f64 = 4.5;
/// A rule that has been dormant for this long is archived.
const ARCHIVED_AFTER: Millis = 90 * DAY;
/// The confidence that each tier above `Experimental` needs.
const LADDER: [(Tier, f64); 4] =
    [(Tier::Probation, 0.30), (Tier::Stable, 0.55), (Tier::Canonical, 0.75), (Tier::Enforced, 0.90)];

keywords! {
    Outcome {
        /// The agent's next related call passed.
        Heeded = "heeded",
        /// The agent went ahead after a warning.
        Overridden = "overridden",
        /// The user let the stopped call through.
        Allowed = "allowed",
        /// The user marked the stop as wrong.
        Wrong = "wrong",
        /// The user had to say the lesson again.
        Missed = "missed",
        Unknown = "unknown",
    }
}

keywords! {
    #[derive(Default)]
    Tier {
        Archived = "archived",
        Dormant = "dormant",
        #[default]
        Experimental = "experimental",
        Probation = "probation",
        Stable = "stable",
        Canonical = "canonical",
        Enforced = "enforced",
    }
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Standing {
    pub tier: Tier,
    /// The Wilson lower bound of the share of good outcomes.
    pub confidence: f64,
    pub demerits: f64,
    /// Each change of tier, with its time.
    #[serde(skip)]
    pub moves: Vec<(Millis, Tier)>,
}

/// The 95% Wilson interval of a share.
pub fn wilson(good: f64, all: f64) -> (f64, f64) {
    const Z: f64 = 1.96;
    if all <= 0.0 {
        return (0.0, 1.0);
    }
    let (share, spread) = (good / all, Z * Z / all);
    let margin = Z * ((share * (1.0 - share)).max(0.0) / all + spread / (4.0 * all)).sqrt();
    let bound = |margin: f64| ((share + spread / 2.0 + margin) / (1.0 + spread)).clamp(0.0, 1.0);
    (bound(-margin), bound(margin))
}

/// What an outcome counts against a rule. An agent's disobedience never counts against what the user said.
fn demerit(outcome: Outcome, origin: Origin) -> f64 {
    match (outcome, origin) {
        (Outcome::Wrong, _) | (Outcome::Allowed, Origin::Inferred) => 1.0,
        (Outcome::Overridden, Origin::Inferred) => 0.5,
        // An exception to one's own rule says little against it.
        (Outcome::Allowed, Origin::Stated) => 0.25,
        _ => 0.0,
    }
}

pub fn standing(outcomes: &[(Millis, Outcome)], origin: Origin, now: Millis) -> Standing {
    let mut outcomes = outcomes.to_vec();
    outcomes.sort();
    let (mut standing, mut counts) = (Standing::default(), Counts::default());
    for (at, outcome) in outcomes {
        let demerit = demerit(outcome, origin);
        if demerit == 0.0 && outcome != Outcome::Heeded {
            continue;
        }
        counts.add(at, demerit);
        standing.confidence = wilson(counts.good, counts.all).0;
        standing.demerits = counts.demerits;
        standing.move_to(next_tier(standing.tier, &counts, demerit), at);
        if standing.tier == Tier::Dormant {
            if now - at > ARCHIVED_AFTER {
                standing.move_to(Tier::Archived, at + ARCHIVED_AFTER);
            }
            break;
        }
    }
    standing
}

impl Standing {
    fn move_to(&mut self, tier: Tier, at: Millis) {
        if tier != self.tier {
            self.tier = tier;
            self.moves.push((at, tier));
        }
    }
}

/// Running totals of a rule's outcomes, in which older outcomes weigh less.
#[derive(Default)]
struct Counts {
    good: f64,
    all: f64,
    demerits: f64,
    last_at: Option<Millis>,
}

impl Counts {
    /// An outcome with no demerit is a good one.
    fn add(&mut self, at: Millis, demerit: f64) {
        let elapsed = at.saturating_sub(self.last_at.unwrap_or(at));
        let decay = 0.5_f64.powf(elapsed as f64 / OUTCOME_HALF_LIFE as f64);
        self.last_at = Some(at);
        self.all = self.all * decay + 1.0;
        self.good *= decay;
        self.demerits *= decay;
        if demerit == 0.0 {
            self.good += 1.0;
            self.demerits *= FORGIVEN;
        } else {
            self.demerits += demerit;
        }
    }
}

/// A rule rises by the interval's lower bound and falls by its upper bound, so that it does not swing between tiers.
fn next_tier(tier: Tier, counts: &Counts, demerit: f64) -> Tier {
    let (lower, upper) = wilson(counts.good, counts.all);
    let dormant_at = if tier >= Tier::Stable { STABLE_DORMANT_AT } else { DORMANT_AT };
    if demerit == 0.0 {
        tier.max(tier_for(lower))
    } else if counts.demerits >= dormant_at {
        Tier::Dormant
    } else {
        tier.min(tier_for(upper))
    }
}

fn tier_for(confidence: f64) -> Tier {
    LADDER.iter().rfind(|(_, needed)| confidence >= *needed).map_or(Tier::Experimental, |(tier, _)| *tier)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(outcomes: &[(Outcome, usize)], origin: Origin, days_later: Millis) -> Tier {
        let log: Vec<_> = (0..).zip(outcomes.iter().flat_map(|&(outcome, times)| vec![outcome; times])).collect();
        standing(&log, origin, days_later * DAY).tier
    }

    #[test]
    fn the_interval_is_wilsons() {
        let (lower, upper) = wilson(8.0, 10.0);
        assert!((lower - 0.4902).abs() < 1e-4 && (upper - 0.9433).abs() < 1e-4);
    }

    #[test]
    fn only_the_user_lowers_what_the_user_said() {
        assert_eq!(
            after(&[(Outcome::Heeded, 12), (Outcome::Overridden, 50), (Outcome::Missed, 5)], Origin::Stated, 999),
            Tier::Canonical
        );
        assert_eq!(after(&[(Outcome::Allowed, 3)], Origin::Stated, 0), Tier::Experimental);
        assert_eq!(after(&[(Outcome::Wrong, 3)], Origin::Stated, 0), Tier::Dormant);
        assert_eq!(after(&[(Outcome::Overridden, 6)], Origin::Inferred, 91), Tier::Archived);
    }

    #[test]
    fn a_clock_that_jumps_gives_a_number() {
        let log = [(Millis::MAX, Outcome::Heeded), (0, Outcome::Wrong), (Millis::MIN, Outcome::Heeded)];
        assert!((0.0..=1.0).contains(&standing(&log, Origin::Stated, 0).confidence));
    }
}
