//! Trouble that keeps coming back, named by the command or file behind it.

use std::collections::BTreeMap;

use serde::Serialize;
use twiceshy_core::score::Tally;
use twiceshy_store::config::Config;

/// A subject that shows in several kinds equally often is listed under the first of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PatternKind {
    Errors,
    Retries,
    Corrections,
    #[serde(rename = "low score")]
    LowScore,
}

impl std::fmt::Display for PatternKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Errors => "errors",
            Self::Retries => "retries",
            Self::Corrections => "corrections",
            Self::LowScore => "low score",
        })
    }
}

#[derive(Serialize)]
pub struct Pattern {
    pub kind: PatternKind,
    /// A command, or a path that starts with `/`.
    pub subject: String,
    pub conversations: u32,
}

/// The patterns, commonest first. Each subject is listed once, under the kind in which it shows most often.
pub fn find<'a>(tallies: impl Iterator<Item = &'a Tally>, config: &Config) -> Vec<Pattern> {
    let limits = &config.patterns;
    let mut counts = BTreeMap::<(&String, PatternKind), u32>::new();
    for tally in tallies {
        let has_errors = limits.errors.exceeded(|percent| 100.0 * tally.error_rate() > percent);
        let has_retries = limits.retries.exceeded(|least| f64::from(tally.retries) >= least);
        let has_corrections = limits.corrections.exceeded(|least| f64::from(tally.corrections) >= least);
        let scores_low = limits.low_score.exceeded(|score| f64::from(tally.score(config.score)) < score);
        for (kind, applies, subjects) in [
            (PatternKind::Errors, has_errors, &tally.failed),
            (PatternKind::Retries, has_retries, &tally.retried),
            (PatternKind::Corrections, has_corrections, &tally.corrected),
            (PatternKind::LowScore, scores_low, &tally.failed),
        ] {
            if applies {
                for subject in subjects {
                    *counts.entry((subject, kind)).or_default() += 1;
                }
            }
        }
    }
    let pattern =
        |((subject, kind), conversations): ((&String, _), _)| Pattern { kind, subject: subject.clone(), conversations };
    let mut patterns: Vec<Pattern> = counts.into_iter().map(pattern).collect();
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.conversations));
    let mut seen = std::collections::HashSet::new();
    patterns.retain(|pattern| seen.insert(pattern.subject.clone()));
    patterns
}

#[cfg(test)]
mod tests {
    use twiceshy_store::config::Threshold;

    use super::*;

    #[test]
    fn a_subject_is_listed_once_under_its_commonest_kind_that_is_switched_on() {
        let failing = Tally { calls: 10, errors: 3, failed: vec!["make".into()], ..Tally::default() };
        let retrying = Tally { calls: 10, retries: 3, retried: vec!["make".into()], ..Tally::default() };
        let found = |config: &Config| -> Vec<_> {
            let patterns = find([&failing, &retrying, &retrying].into_iter(), config);
            patterns.iter().map(|pattern| (pattern.kind, pattern.conversations)).collect()
        };
        let mut config = Config::default();
        assert_eq!(found(&config), [(PatternKind::Retries, 2)]);
        config.patterns.retries = Threshold::Off(false);
        assert_eq!(found(&config), [(PatternKind::Errors, 1)]);
    }
}
