//! Pieces of output that several commands print.

use anyhow::Result;
use serde_json::json;
use twiceshy_core::rule::Rule;
use twiceshy_core::score::AdviceOutcome;
use twiceshy_core::score::Effectiveness;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::proposals::Idea;
use twiceshy_rules::replay::Replay;
use twiceshy_rules::{format, probation};
use twiceshy_store::clock;
use twiceshy_store::history::AdviceRecord;

use super::options::Changing;
use crate::{json, ui};

const EXAMPLES_SHOWN: usize = 2;

/// A rule's check and a few of its examples, indented.
pub(super) fn check(rule: &Rule) {
    let line = |label: &str, text: &str| say!("  {} {}", ui::dim(format_args!("{label:<6}")), ui::plain(text));
    for matcher in &rule.spec.matchers {
        let yaml = format::inline(&json!(matcher));
        line("check", yaml.strip_prefix("{ ").and_then(|rest| rest.strip_suffix(" }")).unwrap_or(&yaml));
    }
    if let Some(skill) = rule.spec.source.as_ref().and_then(|source| source.skill.as_ref()) {
        line("into", &format!("the skill {skill}"));
    }
    if !rule.spec.paths.is_empty() {
        line("in", &rule.spec.paths.join(" "));
    }
    if !rule.spec.branches.is_empty() {
        line("on", &rule.spec.branches.join(" "));
    }
    if rule.is_on_probation() {
        line("so far", &probation::describe(rule));
    }
    if rule.spec.outside_tests {
        line("except", "in tests");
    }
    if rule.spec.unless_asked {
        line("except", "when you ask for it");
    }
    let matched = if rule.action.stops() { "stops" } else { "notes" };
    for (label, examples) in [(matched, &rule.spec.examples.stop), ("passes", &rule.spec.examples.pass)] {
        examples.iter().take(EXAMPLES_SHOWN).for_each(|example| line(label, &example.summary()));
    }
}

/// A replay also tries the agent's replies, so its total is not the conversations' number of calls.
pub(super) fn past_calls(tried: usize) -> String {
    if tried == 1 { "1 past call or reply".into() } else { format!("{tried} past calls and replies") }
}

/// What a rule would have done in the history, and the `latest` calls that it matched.
pub(super) fn replay(rule: &Rule, replay: &Replay, latest: usize) {
    let (verb, hits): (_, Vec<_>) = if rule.action.stops() {
        ("stopped", replay.stopped().collect())
    } else {
        ("matched", replay.hits.iter().collect())
    };
    say!("  {} it would have {verb} {} of {}", ui::dim("replay"), hits.len(), past_calls(replay.calls));
    let mut seen = std::collections::HashSet::new();
    for hit in hits.iter().rev().filter(|hit| seen.insert(&hit.call)).take(latest) {
        say!("         {}  {}", ui::dim(clock::local_time(hit.at)), hit.call);
    }
}

pub(super) fn new_proposals(new: &[Idea], changing: Changing) -> Result<()> {
    let proposals = json::list(new, |Idea { rule, why, scope, .. }| {
        let Rule { text, action, spec, .. } = rule;
        json!({ "text": text, "action": action, "match": spec.matchers, "scope": scope, "why": why })
    });
    changing.show(json!({ "proposals": proposals }), || {
        for Idea { rule, why, .. } in new {
            say!("{:<7} {}", ui::action(rule.action), one_line(&rule.text, 200));
            say!("        {}", ui::dim(one_line(why, 200)));
        }
        let next = if new.is_empty() { "" } else { " None is in force until you accept it: twiceshy review" };
        say!("{}.{next}", count(new.len(), "new proposal"));
    })
}

pub(super) fn effectiveness(Effectiveness { judgement, score, interval, before, after }: &Effectiveness) -> String {
    let figures = score.zip(*interval).map(|(score, (low, high))| format!(", {score} ({low} to {high})"));
    format!(
        "{judgement}{}; the mistake got through in {} of {} conversations before, and {} of {} since",
        figures.unwrap_or_default(),
        before.mistakes,
        before.opportunities,
        after.mistakes,
        after.opportunities
    )
}

/// The day, for a column of a table.
pub(super) fn day(at: twiceshy_core::Millis) -> String {
    ui::dim(clock::local_date(at)).to_string()
}

/// An estimate, to two significant digits: "about 12,000 tokens".
pub(super) fn tokens(estimate: usize) -> String {
    let unit = 10_usize.pow(estimate.max(10).ilog10() - 1);
    format!("about {} tokens", indicatif::HumanCount(((estimate + unit / 2) / unit * unit) as u64))
}

pub(super) fn advice_record(record: &AdviceRecord) -> String {
    let label = |outcome| match outcome {
        AdviceOutcome::RepeatedHeard => "repeated although it was heard",
        AdviceOutcome::RepeatedUnheard => "repeated when it had not come up",
        other => other.as_str(),
    };
    let seen = AdviceOutcome::ALL.iter().filter(|&&outcome| record.times(outcome) > 0);
    let seen: Vec<String> = seen.map(|&outcome| format!("{} {}", record.times(outcome), label(outcome))).collect();
    if seen.is_empty() { "none yet".into() } else { seen.join(", ") }
}
