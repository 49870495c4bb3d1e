//! The `rule` commands that change nothing.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::rules::{FullReplay, Past, RuleDetails};
use twiceshy_core::standing::{Standing, Tier};
use twiceshy_core::text::{count, one_line};
use twiceshy_core::verdict::{Decision, ScopedRule};
use twiceshy_reports::effectiveness::{self, LeftOut};
use twiceshy_rules::book::Listed;
use twiceshy_rules::replay::Hit;
use twiceshy_store::clock;

use crate::cli::options::Report;
use crate::cli::{Next, render};
use crate::{json, ui};

const HITS_SHOWN: usize = 20;

pub(super) fn list(app: &App, all: bool, report: Report) -> Result<()> {
    let book = app.rulebook();
    let shown: Vec<&Listed> = book.rules.iter().filter(|listed| all || listed.in_force()).collect();
    report.show(json::list(shown.iter().copied(), listed_json), || {
        ui::table(shown.iter().map(|listed| {
            let (source, rule) = (&listed.source, &listed.source.rule);
            let text = format!("{}{}", one_line(&rule.text, 90), ui::dim(state(listed)));
            [ui::plain(&rule.id), ui::action(rule.action).to_string(), source.owner().to_owned(), text]
        }));
        match book.rules.len() - shown.len() {
            0 if shown.is_empty() => {
                ui::note("No rules yet. Correct your agent, or try `twiceshy teach \"Use pnpm, not npm.\"`.");
            }
            0 => {}
            hidden => ui::note(&format!("{} not in force; see them with --all.", count(hidden, "more rule"))),
        }
        app.merge_offers().iter().for_each(|offer| ui::note(&ui::plain(offer)));
    })
}

fn listed_json(listed: &Listed) -> Value {
    json::with(json::rule(&listed.source), json!({ "in_force": listed.in_force() }))
}

fn state(listed: &Listed) -> String {
    let rule = &listed.source.rule;
    let state = match &listed.replaced_by {
        Some(winner) => Some(format!("replaced by {winner}")),
        None if !rule.is_enabled() => Some("switched off".into()),
        None if rule.is_on_probation() => Some("on probation".into()),
        None => rule.only_for(),
    };
    state.map(|state| format!(" ({state})")).unwrap_or_default()
}

pub(super) fn details(app: &App, name: &str, report: Report) -> Result<()> {
    let RuleDetails { listed, text, past } = app.rule_details(name)?;
    let ScopedRule { scope, file, rule } = &listed.source;
    let data = json::with(listed_json(&listed), past.as_ref().map(past_json).unwrap_or_default());
    report.show(json::with(data, json!({ "details": rule.details, "examples": rule.spec.examples })), || {
        say!("{}, a {scope} rule{}", ui::bold(&rule.id), ui::plain(state(&listed)));
        say!("{}\n\n{}\n", ui::dim(file.display()), ui::plain(text.trim_end()));
        past.iter().for_each(show_past);
    })
}

fn past_json(Past { story, without_stop }: &Past) -> Value {
    let outcomes: Value = story.times.iter().map(|(outcome, times)| (outcome.as_str(), *times)).collect();
    let without_stop: Value = without_stop.iter().map(|(response, times)| (response.as_str(), *times)).collect();
    json!({
        "quote": story.said.as_ref().map(|correction| &correction.quote),
        "standing": story.standing,
        "outcomes": outcomes,
        "without_stop": without_stop,
        "advice": story.advice,
        "effect": story.effect,
    })
}

fn show_past(Past { story, without_stop }: &Past) {
    let mut rows = Vec::new();
    if let Some(said) = &story.said {
        let times = if said.recurrence > 1 { format!("{} times since ", said.recurrence) } else { String::new() };
        rows.push((
            "You said",
            format!("\"{}\" ({times}{})", one_line(&said.quote, 200), clock::local_time(said.first_at)),
        ));
    }
    let Standing { tier, confidence, demerits, .. } = story.standing;
    rows.push(("Standing", format!("{tier}: {}. Confidence {confidence:.2}, demerits {demerits:.1}.", meaning(tier))));
    let seen = story.times.iter().filter(|(_, times)| *times > 0);
    let seen: Vec<String> = seen.map(|(outcome, times)| format!("{times} {outcome}")).collect();
    let outcomes = match &story.advice {
        Some(record) => render::advice_record(record),
        None if seen.is_empty() => "none yet".into(),
        None => seen.join(", "),
    };
    rows.push(("Outcomes", outcomes));
    let quiet: Vec<String> = without_stop.iter().map(|(response, times)| format!("{times} {response}")).collect();
    if !quiet.is_empty() {
        rows.push(("No stop", quiet.join(", ")));
    }
    rows.extend(story.effect.as_ref().map(|effect| ("Effect", render::effectiveness(effect))));
    ui::table(rows.into_iter().map(|(label, text)| [label.to_owned(), text]));
}

fn meaning(tier: Tier) -> &'static str {
    match tier {
        Tier::Archived => "it was dormant for 90 days",
        Tier::Dormant => "it was overruled too often. Editing it, or saying it again, starts it afresh",
        Tier::Experimental => "it has not been heeded often enough to say more",
        Tier::Probation | Tier::Stable => "the agent has mostly heeded it",
        Tier::Canonical | Tier::Enforced => "the agent has heeded it time after time",
    }
}

pub(super) fn history(app: &App, name: &str, report: Report) -> Result<()> {
    let events = app.rule_history(name)?;
    report.show(json::list(&events, |(at, event)| json!({ "at": json::time(*at), "why": event.to_string() })), || {
        ui::table(events.iter().map(|(at, event)| [clock::local_time(*at), ui::plain(event)]));
        if events.is_empty() {
            ui::note("Nothing has happened to this rule.");
        }
    })
}

pub(super) fn test(app: &App, name: Option<&str>, report: Report) -> Result<Next> {
    let tested = app.test_rules(name)?;
    let rules = json::list(&tested.rules, |(rule, failures)| json!({ "id": rule.id, "failures": failures }));
    let problems = json::list(
        &tested.problems,
        |problem| json!({ "file": problem.file.to_string_lossy(), "line": problem.line, "message": problem.message }),
    );
    report.show(json!({ "rules": rules, "problems": problems }), || {
        tested.problems.iter().for_each(|problem| say!("FAIL  {}", ui::plain(problem)));
        for (rule, failures) in &tested.rules {
            failures.iter().for_each(|failure| say!("FAIL  {}: {failure}", ui::plain(&rule.id)));
            if failures.is_empty() {
                let examples = count(rule.spec.examples.stop.len() + rule.spec.examples.pass.len(), "example");
                say!("ok    {} {}", ui::plain(&rule.id), ui::dim(format!("({examples})")));
            }
        }
        let tried = count(tested.rules.len() + tested.problems.len(), "rule");
        ui::note(&format!("{tried} tried, {} failing.", tested.failing()));
    })?;
    Ok(Next::failing_if(tested.failing() > 0))
}

pub(super) fn replay(app: &App, name: &str, report: Report) -> Result<()> {
    let FullReplay { source: ScopedRule { rule, .. }, calls, before_it_was_taught: before, since } =
        app.replay_in_full(name)?;
    let hit_json = |hit: &Hit| {
        json!({
            "at": json::time(hit.at),
            "session": hit.session,
            "call": hit.call,
            "found": hit.what,
            "decision": hit.decision.word(),
        })
    };
    let (before_json, since_json) = (json::list(&before, hit_json), json::list(&since, hit_json));
    report.show(json!({ "rule": rule.id, "calls": calls, "before": before_json, "after": since_json }), || {
        if rule.is_advice() {
            return say!("{} is advice, so it stops nothing.", ui::plain(&rule.id));
        }
        say!("Of {}, {} matches {}.", render::past_calls(calls), ui::bold(&rule.id), before.len() + since.len());
        show_left_out(before.iter().chain(&since));
        show_hits("Before it was taught", &before);
        show_hits("Since", &since);
    })
}

fn show_left_out<'h>(hits: impl Iterator<Item = &'h Hit>) {
    let left_out = effectiveness::left_out(hits);
    if !left_out.is_empty() {
        say!("The rule's effect leaves out {} of them:", left_out.values().sum::<usize>());
    }
    for (why, times) in left_out {
        let why = match why {
            LeftOut::Asked => "you asked for it, or may have",
            LeftOut::NoEffect => "it was stopped, failed or was taken back",
            LeftOut::Repeat => "the same mistake was counted already",
            LeftOut::OwnFile => "the agent had made the file itself",
            LeftOut::InDoubt => "the rule may not mean it",
        };
        say!("  {times:>4}  {why}");
    }
}

fn show_hits(title: &str, hits: &[Hit]) {
    if !hits.is_empty() {
        say!("\n{title}: {}", hits.len());
    }
    for hit in &hits[hits.len().saturating_sub(HITS_SHOWN)..] {
        let remark = if hit.decision == Decision::LetThrough { "  (you asked for it)" } else { "" };
        say!("  {}  {}{}", ui::dim(clock::local_time(hit.at)), hit.call, ui::dim(remark));
    }
}
