//! `twiceshy export`, and `twiceshy import twiceshy`, which reads its file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::moving::{Arrival, Destination, ExportOptions, Exported};
use twiceshy_core::Mode;
use twiceshy_core::fact::Fact;
use twiceshy_core::text::{count, one_line, shell_word};
use twiceshy_memory::facts::FactOutcome;
use twiceshy_rules::merge::{Merged, Outcome};
use twiceshy_rules::probation;

use super::options::Changing;
use super::prompt;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to write, which only you can read
    file: PathBuf,
    /// Every project's own rules and facts, not only this one's
    #[arg(long, alias = "all")]
    all_projects: bool,
    /// Add the words in which you taught each rule
    #[arg(long)]
    with_quotes: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let options =
        ExportOptions { all_projects: args.all_projects, with_quotes: args.with_quotes, overwrites: args.force };
    let Exported { file, rules, facts, projects, could_be_committed } =
        app.export(&args.file, options, args.changing.mode())?;
    let data = json!({ "file": file.to_string_lossy(), "rules": rules, "facts": facts, "projects": projects });
    args.changing.show(data, || {
        let verb = if args.changing.dry_run { "Would write" } else { "Wrote" };
        let own = if projects.is_empty() { String::new() } else { format!(", and those of {}", projects.join(", ")) };
        let (rules, facts, file) = (count(rules, "rule"), count(facts, "fact"), args.file.display());
        say!("{}", ui::plain(format_args!("{verb} {rules} and {facts} to {file}: your global ones{own}.")));
        let name = shell_word(&args.file.file_name().unwrap_or_default().to_string_lossy());
        say!("On the other machine, run this in the project: twiceshy import twiceshy {}", ui::plain(name));
    })?;
    if could_be_committed {
        ui::note("The file is private, and lies in the repository. Move it before you commit.");
    }
    Ok(())
}

pub(super) fn import(app: &App, file: &Path, here: Option<&str>, yes: bool, changing: Changing) -> Result<()> {
    let arrivals = app.read_export(file, here)?;
    let mut arrival = app.import_export(&arrivals, Mode::DryRun)?;
    let has_news = arrival.new_rules().count() + arrival.new_facts().count() > 0;
    if !changing.json {
        show_plan(&arrival);
    }
    if has_news && !changing.dry_run {
        if !yes && !changing.json && prompt::is_interactive() && !prompt::confirm("Import these?", true)? {
            return Ok(());
        }
        arrival = app.import_export(&arrivals, Mode::Apply)?;
    }
    changing.show(as_json(&arrival), || {
        let (rules, facts) = (arrival.new_rules().count(), arrival.new_facts().count());
        say!("{} and {}.", count(rules, "new rule"), count(facts, "new fact"));
        if changing.dry_run {
            return;
        }
        if let Some(merged) = arrival.new_rules().next() {
            let name = ui::plain(shell_word(&merged.source.key().to_string()));
            say!(
                "To take a project's new rules out again, run this in it with one of them: twiceshy rule revert {name}"
            );
        }
        if facts > 0 {
            say!("To take a fact out again: twiceshy memory forget KEY");
        }
    })
}

fn show_plan(arrival: &Arrival) {
    for Destination { project, rules, facts } in &arrival.destinations {
        let lines: Vec<String> = rules.iter().filter_map(rule_line).chain(facts.iter().filter_map(fact_line)).collect();
        let known = rules.len() + facts.len() - lines.len();
        if lines.is_empty() && known == 0 {
            continue;
        }
        let place = project.as_ref().map_or("every project".into(), |project| project.root.display().to_string());
        say!("{}", ui::bold(format_args!("For {place}")));
        lines.iter().for_each(|line| say!("  {}", ui::plain(line)));
        if known > 0 {
            say!("  {}", ui::dim(format_args!("Here already: {known}")));
        }
    }
    arrival.skipped.iter().for_each(|reason| say!("{}", ui::plain(format_args!("Left out {reason}."))));
}

fn rule_line(Merged { id, source, outcome }: &Merged) -> Option<String> {
    let rule = &source.rule;
    let state = match () {
        () if !rule.is_enabled() => "switched off".to_owned(),
        () if rule.is_advice() => "advice".to_owned(),
        () => probation::describe(rule),
    };
    let what = format!("{} ({state}): \"{}\"", rule.id, one_line(&rule.text, 200));
    let renamed = if rule.id == *id { String::new() } else { format!(" Another rule has the id {id}, and stays.") };
    match outcome {
        Outcome::Known => None,
        Outcome::Added => Some(format!("New rule {what}{renamed}")),
        Outcome::AddedOff(rival) => {
            Some(format!("New rule {what} It contradicts the {} rule {}, which holds.", rival.scope, rival.id))
        }
        Outcome::KeptOurs => Some(format!("Kept {what} The file's {id} differs only in its action, words or state.")),
    }
}

fn fact_line((fact, outcome): &(Fact, FactOutcome)) -> Option<String> {
    let what = format!("{}: \"{}\"", fact.key, one_line(&fact.text, 200));
    match outcome {
        FactOutcome::Known => None,
        FactOutcome::Added => Some(format!("New fact {what}")),
        FactOutcome::AddedBeside(other) => {
            Some(format!("New fact {what} The fact {other} says something else, and stays."))
        }
        FactOutcome::Forgotten => Some(format!("Not added, since it was forgotten or replaced here: {what}")),
    }
}

/// `rules` and `facts` are the new ones, as for the other tools.
fn as_json(arrival: &Arrival) -> Value {
    let (mut rules, mut facts, mut kept, mut known) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for destination in &arrival.destinations {
        let project = destination.project.as_ref().map(|project| project.root.to_string_lossy());
        for merged in &destination.rules {
            let rival = if let Outcome::AddedOff(rival) = &merged.outcome { Some(rival.to_string()) } else { None };
            let more = json!({ "project": project, "exported_as": merged.id, "contradicts": rival });
            match merged.outcome {
                Outcome::Known => known += 1,
                Outcome::KeptOurs => kept.extend(rule_line(merged)),
                _ => rules.push(json::with(json::rule(&merged.source), more)),
            }
        }
        for merged @ (fact, outcome) in &destination.facts {
            let beside = if let FactOutcome::AddedBeside(other) = outcome { Some(other) } else { None };
            match outcome {
                FactOutcome::Known => known += 1,
                FactOutcome::Forgotten => kept.extend(fact_line(merged)),
                _ => facts.push(json::with(json::fact(fact), json!({ "project": project, "beside": beside }))),
            }
        }
    }
    json!({ "rules": rules, "facts": facts, "kept": kept, "known": known, "skipped": arrival.skipped })
}
