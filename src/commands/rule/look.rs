//! The `rule` commands that change nothing.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_core::text::{count, one_line};
use twiceshy_judge::examples::failures;
use twiceshy_rules::replay;
use twiceshy_store::files;
use twiceshy_store::rules::{Listed, Rulebook};

use crate::commands::{Report, rule_json};
use crate::context::Context;
use crate::ui;

fn listed_json(listed: &Listed) -> Value {
    let mut value = rule_json(&listed.source);
    value["in_force"] = listed.in_force().into();
    value
}

fn state(listed: &Listed) -> String {
    match &listed.replaced_by {
        Some(winner) => format!(" (replaced by {winner})"),
        None if listed.in_force() && listed.source.rule.is_on_probation() => " (on probation)".to_owned(),
        None if listed.in_force() => listed.source.rule.only_for().map(|own| format!(" ({own})")).unwrap_or_default(),
        None => " (switched off)".to_owned(),
    }
}

pub(super) fn list(context: &Context, all: bool, report: Report) -> Result<()> {
    let book = context.rulebook();
    let shown: Vec<&Listed> = book.rules.iter().filter(|listed| all || listed.in_force()).collect();
    if report.json {
        return ui::json(&shown.into_iter().map(listed_json).collect::<Vec<_>>());
    }
    let width = shown.iter().map(|listed| listed.source.rule.id.chars().count()).max().unwrap_or(0);
    for listed in &shown {
        let rule = &listed.source.rule;
        say!(
            "{:<width$}  {:<7}  {:<7}  {}{}",
            ui::plain(&rule.id),
            ui::action(rule.action),
            listed.source.owner(),
            one_line(&rule.text, 90),
            ui::dim(state(listed))
        );
    }
    match book.rules.len() - shown.len() {
        0 if shown.is_empty() => {
            ui::note("No rules yet. Correct your agent, or try `twiceshy teach \"Use pnpm, not npm.\"`.")
        }
        0 => {}
        hidden => ui::note(&format!("{} not in force; see them with --all.", count(hidden, "more rule"))),
    }
    Ok(())
}

pub(super) fn show(context: &Context, id: &str, report: Report) -> Result<()> {
    // Catching up may change the rule. A history that cannot be read must not hide it.
    let history = context.history().inspect_err(|error| ui::warn(&format!("{error:#}"))).ok();
    let book = Rulebook::load(&context.project);
    let listed = book.find(id)?;
    let source = &listed.source;
    let (fields, story) =
        history.map(|history| super::record::story(context, &history, &book, source)).transpose()?.unwrap_or_default();
    if report.json {
        let mut value = listed_json(listed);
        fields.as_object().into_iter().flatten().for_each(|(name, field)| value[name] = field.clone());
        value["details"] = source.rule.details.as_str().into();
        value["examples"] = json!(source.rule.spec.examples);
        return ui::json(&value);
    }
    say!("{}, a {} rule{}", ui::bold(&source.rule.id), source.scope, ui::plain(state(listed)));
    say!("{}\n", ui::dim(source.file.display()));
    say!("{}\n", ui::plain(files::read_text(&source.file)?.trim_end()));
    story.iter().for_each(|line| say!("{line}"));
    Ok(())
}

pub(super) fn test(context: &Context, id: Option<&str>, report: Report) -> Result<ExitCode> {
    let book = Rulebook::load(&context.project);
    let broken: Vec<_> = book
        .problems
        .iter()
        .filter(|problem| id.is_none_or(|id| twiceshy_store::rules::id_of(&problem.file) == id))
        .collect();
    let chosen: Vec<&Listed> = match id {
        Some(id) if broken.is_empty() => vec![book.find(id)?],
        Some(_) => Vec::new(),
        None => book.rules.iter().collect(),
    };
    let results: Vec<_> = chosen.iter().map(|listed| (&listed.source.rule, failures(&listed.source.rule))).collect();
    let failed = broken.len() + results.iter().filter(|(_, failures)| !failures.is_empty()).count();
    if report.json {
        let rules: Vec<Value> =
            results.iter().map(|(rule, failures)| json!({ "id": rule.id, "failures": failures })).collect();
        let problems: Vec<Value> = broken.iter().map(|problem| json!({ "file": problem.file.to_string_lossy(), "line": problem.line, "message": problem.message })).collect();
        ui::json(&json!({ "rules": rules, "problems": problems }))?;
    } else {
        broken.iter().for_each(|problem| say!("FAIL  {}", ui::plain(problem)));
        for (rule, failures) in &results {
            failures.iter().for_each(|failure| say!("FAIL  {}: {failure}", ui::plain(&rule.id)));
            if failures.is_empty() {
                say!(
                    "ok    {} {}",
                    ui::plain(&rule.id),
                    ui::dim(format_args!(
                        "({})",
                        count(rule.spec.examples.stop.len() + rule.spec.examples.pass.len(), "example")
                    ))
                );
            }
        }
        ui::note(&format!("{} tried, {failed} failing.", count(results.len() + broken.len(), "rule")));
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub(super) fn replay(context: &Context, id: &str, report: Report) -> Result<()> {
    let (book, history) = (Rulebook::load(&context.project), context.history()?);
    let source = &book.find(id)?.source;
    let project = source.limited_to(&context.project.id);
    let replay = replay::replay(&history, project, &source.rule, usize::MAX)?;
    let taught = replay::Taught::load(&history, &context.project)?.said_at(source);
    let (before, after): (Vec<_>, Vec<_>) = replay.hits.iter().partition(|hit| hit.at <= taught);
    if report.json {
        let list = |hits: &[&replay::Hit]| {
            hits.iter().map(|hit| json!({ "at": ui::timestamp(hit.at), "session": hit.session, "call": hit.call, "found": hit.what })).collect::<Value>()
        };
        return ui::json(
            &json!({ "rule": source.rule.id, "calls": replay.calls, "before": list(&before), "after": list(&after) }),
        );
    }
    if source.rule.is_advice() {
        say!("{} is advice, so it stops nothing.", ui::plain(id));
        return Ok(());
    }
    say!("Of {}, {} matches {}.", count(replay.calls, "past call"), ui::bold(&source.rule.id), replay.hits.len());
    for (title, hits) in
        [("Before it was taught", before), ("Since", after)].iter().filter(|(_, hits)| !hits.is_empty())
    {
        say!("\n{title}: {}", hits.len());
        hits[hits.len().saturating_sub(20)..]
            .iter()
            .for_each(|hit| say!("  {}  {}", ui::dim(ui::date(hit.at)), hit.call));
    }
    Ok(())
}
