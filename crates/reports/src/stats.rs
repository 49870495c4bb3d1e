//! The figures of `twiceshy stats`. They come from what the learner has already stored in the history.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use twiceshy_core::score::{AdviceOutcome, Effectiveness, Part, Tally};
use twiceshy_core::{DAY, Millis};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::config::Config;
use twiceshy_store::history::{AdviceRecord, History, ReviewCost, Skill};
use twiceshy_store::{Project, clock};

use crate::patterns::{self, Pattern};
use crate::repeats::{self, Outcomes, Repeats};

/// Patterns are looked for in at least this many of the latest conversations.
const CONVERSATIONS: usize = 200;
/// How many conversations the moving average covers.
const AVERAGED: usize = 5;

#[derive(Serialize)]
pub struct Stats {
    /// The latest first.
    pub sessions: Vec<Scored>,
    pub repeats: Repeats,
    pub patterns: Vec<Pattern>,
    pub skills: Vec<Skill>,
    pub effects: Vec<RuleEffect>,
    /// The advice that has come up or was repeated, the most repeated first.
    pub advice: Vec<AdviceGiven>,
    pub cost: Cost,
}

/// A conversation with its score.
#[derive(Serialize)]
pub struct Scored {
    pub id: String,
    pub agent: String,
    pub project: String,
    #[serde(skip)]
    pub ended: Millis,
    pub score: u8,
    /// The mean score of this conversation and the four before it.
    pub average: u8,
    pub terms: Tally,
    /// The points lost to each part. They add up to 100 less the score.
    pub lost: BTreeMap<Part, u8>,
}

#[derive(Serialize)]
pub struct AdviceGiven {
    pub rule: String,
    #[serde(flatten)]
    pub record: AdviceRecord,
}

#[derive(Serialize)]
pub struct RuleEffect {
    pub rule: String,
    #[serde(flatten)]
    pub effect: Effectiveness,
}

#[derive(Serialize)]
pub struct Cost {
    pub tokens: i64,
    pub model_calls: u32,
    pub model_calls_today: u32,
    /// The reviewer's calls are not among those.
    pub reviews: ReviewCost,
    pub reviews_today: ReviewCost,
}

/// Effects and advice are always those of `project`'s rules. The rest covers every project unless `only_here`.
pub fn gather(history: &History, project: &Project, only_here: bool, config: &Config) -> Result<Stats> {
    let scope = only_here.then_some(project.id.as_str());
    let tallies = history.tallies(scope, CONVERSATIONS.max(config.stats.length.into()))?;
    let patterns = patterns::find(tallies.iter().map(|(_, tally)| tally), config);
    let scores: Vec<u8> = tallies.iter().map(|(_, tally)| tally.score(config.score)).collect();
    let scored = tallies.into_iter().enumerate().map(|(at, (session, terms))| {
        let window = &scores[at..scores.len().min(at + AVERAGED)];
        let average = (window.iter().map(|&score| f64::from(score)).sum::<f64>() / window.len() as f64).round() as u8;
        Scored {
            id: session.name,
            agent: session.agent,
            project: session.project,
            ended: session.ended,
            score: scores[at],
            average,
            lost: Part::EACH.into_iter().zip(terms.losses(config.score)).collect(),
            terms,
        }
    });

    let mut outcomes = Outcomes::default();
    for incident in repeats::once_each(history.incidents(scope)?) {
        outcomes[incident.outcome as usize] += 1;
    }

    let rules = Compiled::open(project, Check::EveryFile).rules()?;
    let mut effects: Vec<RuleEffect> = crate::effectiveness::measure(history, project, &rules)?
        .into_iter()
        .map(|(rule, effect)| RuleEffect { rule, effect })
        .collect();
    effects.sort_by(|a, b| (b.effect.judgement, &a.rule).cmp(&(a.effect.judgement, &b.rule)));
    let records = crate::advice::Records::load(history, project)?;
    let given =
        rules.iter().filter_map(|own| Some(AdviceGiven { rule: own.rule.id.clone(), record: records.of(own)? }));
    let mut advice: Vec<AdviceGiven> = given.filter(|own| own.record != AdviceRecord::default()).collect();
    advice.sort_by_key(|own| std::cmp::Reverse((own.record.repeats(), own.record.times(AdviceOutcome::Heard))));
    Ok(Stats {
        sessions: scored.collect(),
        repeats: Repeats::of(&outcomes),
        patterns,
        skills: history.skills()?.into_iter().filter(|skill| scope.is_none_or(|id| id == skill.project)).collect(),
        effects,
        advice,
        cost: Cost {
            tokens: history.tokens_added(scope)?,
            model_calls: history.model_calls_since(0)?,
            reviews: history.review_cost_since(0)?,
            reviews_today: history.review_cost_since(clock::now() - DAY)?,
            model_calls_today: history.model_calls_since(clock::now() - DAY)?,
        },
    })
}

#[cfg(test)]
mod tests {
    use twiceshy_core::standing::Outcome;

    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn scores_are_averaged_with_earlier_ones_and_outcomes_become_rates() {
        let scratch = Scratch::new();
        let gather = || gather(&scratch.history, &scratch.project, true, &Config::default()).unwrap();
        assert_eq!((gather().repeats.repeat_rate, gather().repeats.precision), (None, None));

        scratch.add_conversation(2, &Tally { calls: 1, corrections: 3, ..Tally::default() }, &[]);
        scratch.add_conversation(1, &Tally { calls: 1, ..Tally::default() }, &[]);
        let outcomes = [Outcome::Heeded, Outcome::Unknown, Outcome::Unknown, Outcome::Wrong, Outcome::Missed];
        for (at, outcome) in (0..).step_by(5000).zip(outcomes) {
            scratch.history.add_outcome(None, &scratch.project.id, &("no-npm".into(), at, outcome)).unwrap();
        }
        let Stats { sessions, repeats, .. } = gather();
        let scores: Vec<_> = sessions.iter().map(|session| (session.score, session.average)).collect();
        assert_eq!(scores, [(100, 85), (70, 70)]);
        assert_eq!((repeats.stopped, repeats.repeat_rate, repeats.precision), (3, Some(0.25), Some(0.5)));
    }
}
