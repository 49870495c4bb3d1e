//! How far a rule can be trusted: a pure function of its outcomes.
//!
//! A tier changes only when something happens, so silence lowers nothing.

use serde::Serialize;

use crate::rule::Origin;
use crate::{DAY, Millis};

const OUTCOME_HALF_LIFE: Millis = 90 * DAY;
/// Each time that the rule is heeded, this share of its demerits is left.
const FORGIVEN: f64 = 0.8;
const ARCHIVED_AFTER: Millis = 90 * DAY;
/// The lower bound that each tier above the first needs.
const LADDER: [(Tier, f64); 4] =
    [(Tier::Probation, 0.30), (Tier::Stable, 0.55), (Tier::Canonical, 0.75), (Tier::Enforced, 0.90)];

keywords! {
    Outcome {
        /// The agent's next related call passed.
        Heeded = "heeded",
        /// The agent went ahead after a warning.
        Overridden = "overridden",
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
    let mut standing = Standing::default();
    let (mut good, mut all, mut last) = (0.0, 0.0, None);
    for (at, outcome) in outcomes {
        let against = demerit(outcome, origin);
        if against == 0.0 && outcome != Outcome::Heeded || standing.tier == Tier::Dormant {
            continue;
        }
        let decay = 0.5_f64.powf(at.saturating_sub(last.replace(at).unwrap_or(at)) as f64 / OUTCOME_HALF_LIFE as f64);
        (good, all) = (good * decay + f64::from(against == 0.0), all * decay + 1.0);
        standing.demerits = standing.demerits * decay * if against == 0.0 { FORGIVEN } else { 1.0 } + against;
        let (lower, upper) = wilson(good, all);
        standing.confidence = lower;
        // The hysteresis: a tier is reached when the lower bound clears its bar, and lost when the upper bound does not.
        let tier_at =
            |bound: f64| LADDER.iter().rfind(|step| bound >= step.1).map_or(Tier::Experimental, |step| step.0);
        let tier = match against > 0.0 {
            true if standing.demerits >= if standing.tier >= Tier::Stable { 4.5 } else { 2.5 } => Tier::Dormant,
            true => standing.tier.min(tier_at(upper)),
            false => standing.tier.max(tier_at(lower)),
        };
        if std::mem::replace(&mut standing.tier, tier) != tier {
            standing.moves.push((at, tier));
        }
    }
    if let Some(&(since, _)) =
        standing.moves.last().filter(|&&(since, tier)| tier == Tier::Dormant && now - since > ARCHIVED_AFTER)
    {
        standing.tier = Tier::Archived;
        standing.moves.push((since + ARCHIVED_AFTER, Tier::Archived));
    }
    standing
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
