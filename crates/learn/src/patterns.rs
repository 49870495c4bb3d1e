//! Trouble that keeps coming back, named by the command or file behind it.

use std::collections::BTreeMap;

use serde::Serialize;
use twiceshy_core::rule::Matcher;
use twiceshy_core::score::Tally;
use twiceshy_store::config::Config;

use crate::proposals::Idea;

#[derive(Serialize)]
pub struct Pattern {
    pub kind: &'static str,
    /// A command, or a path that starts with `/`.
    pub subject: String,
    pub conversations: u32,
}

/// The commonest first. Each subject appears once, under the first kind that it has most of.
pub fn find<'a>(tallies: impl Iterator<Item = &'a Tally>, config: &Config) -> Vec<Pattern> {
    let limits = &config.patterns;
    let mut counts = BTreeMap::<(&String, usize, &'static str), u32>::new();
    for tally in tallies {
        let kinds = [
            ("errors", limits.errors.exceeded(|percent| 100.0 * tally.error_rate() > percent), &tally.failed),
            ("retries", limits.retries.exceeded(|least| f64::from(tally.retries) >= least), &tally.retried),
            (
                "corrections",
                limits.corrections.exceeded(|least| f64::from(tally.corrections) >= least),
                &tally.corrected,
            ),
            (
                "low score",
                limits.low_score.exceeded(|score| f64::from(tally.score(config.score)) < score),
                &tally.failed,
            ),
        ];
        for (order, (kind, _, subjects)) in kinds.into_iter().enumerate().filter(|(_, kind)| kind.1) {
            subjects.iter().for_each(|subject| *counts.entry((subject, order, kind)).or_default() += 1);
        }
    }
    let mut patterns: Vec<Pattern> = counts
        .into_iter()
        .map(|((subject, _, kind), conversations)| Pattern { kind, subject: subject.clone(), conversations })
        .collect();
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.conversations));
    let mut seen = std::collections::HashSet::new();
    patterns.retain(|pattern| seen.insert(pattern.subject.clone()));
    patterns
}

/// What brings up advice about a command or a path.
pub(crate) fn reminder(subject: &str) -> Matcher {
    if subject.starts_with('/') {
        Matcher::Path(subject.replace(['[', ']', '{', '}', '\\'], "?").as_str().into())
    } else {
        Matcher::Command(subject.into())
    }
}

impl Pattern {
    pub(crate) fn idea(&self) -> Idea {
        let shown = self.subject.trim_start_matches('/');
        let text = match (self.kind, self.subject.starts_with('/')) {
            ("corrections", _) => {
                format!("The user has often corrected work on `{shown}`. Say what you plan before doing it.")
            }
            (_, true) => format!("Edits to `{shown}` often fail. Read the file again before each one."),
            _ => format!("`{shown}` often fails here. Read its error and change something before running it again."),
        };
        let mut rule = twiceshy_rules::naming::advice(&text);
        rule.spec.remind = vec![reminder(&self.subject)];
        Idea::inferred(
            rule,
            format!("It was behind the pattern \"{}\" in {} conversations.", self.kind, self.conversations),
        )
    }
}
