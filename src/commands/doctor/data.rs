//! Settings, rules, and what twiceshy has stored.

use twiceshy_core::DAY;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::count;
use twiceshy_judge::examples::failures;
use twiceshy_recall::{compile, model};
use twiceshy_store::config::Config;
use twiceshy_store::history::{self, History};
use twiceshy_store::memory::Memory;
use twiceshy_store::rules::Rulebook;
use twiceshy_store::rules::cache::{self, Check, Compiled};
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{faults, files};

use super::Findings;
use crate::context::{self, Context};
use crate::{ui, worker};

const FAULT_DAYS: i64 = 7;

pub(super) fn examine<'a>(context: &'a Context, findings: &mut Findings<'a>) {
    let (project, home) = (&context.project, context.home());
    let config = Config::load(home).inspect_err(|error| findings.add("settings", "problem", error)).unwrap_or_default();
    match TeamConfig::load(project) {
        Ok(team) => {
            team.require_trust(project).unwrap_or_else(|error| findings.add("trust", "problem", error));
            for name in team.packs.keys().filter(|name| !project.packs_folder().join(name).is_dir()) {
                findings.add(
                    "rules",
                    "problem",
                    format!("The pack {name} is pinned, and its rules are not here. Run `twiceshy pack update`."),
                );
            }
        }
        Err(error) => findings.add("settings", "problem", error),
    }
    if let Some(Err(error)) = home.folder.exists().then(|| tempfile::tempfile_in(&home.folder)) {
        findings.add(
            "home",
            "problem",
            format!("{} cannot be written ({error}), so no rule is enforced.", home.folder.display()),
        );
    }
    rules(context, findings);
    history(context, findings);
    Memory::both(project)
        .iter()
        .filter_map(|memory| memory.facts().err())
        .for_each(|error| findings.add("memory", "problem", error));
    match model::open(home, &config) {
        Ok(Some(model)) if model.is_whole() => findings.add("model", "ok", &config.recall.model),
        Ok(None) => findings.add(
            "model",
            "note",
            "There is no embedding model, so rules are found by words (BM25) only. To add it: twiceshy warmup",
        ),
        _ => findings.add("model", "problem", "The embedding model is damaged. Run `twiceshy warmup`."),
    }
    for file in compile::compiled_files(project) {
        match compile::plan(project, &file) {
            Ok(plan) if plan.is_current => findings.add("compile", "ok", format!("{} is current.", file.display())),
            Ok(plan) => {
                findings.mendable("compile", format!("The rules in {} are stale.", file.display()), move || {
                    plan.edit.apply()
                })
            }
            Err(error) => findings.add("compile", "problem", error),
        }
    }
}

fn rules<'a>(context: &'a Context, findings: &mut Findings<'a>) {
    let (project, book) = (&context.project, Rulebook::load(&context.project));
    let agents = context::agents_in_use(&context::environment(context.home()));
    book.problems.iter().for_each(|problem| findings.add("rules", "problem", problem));
    for rule @ Rule { id, spec, .. } in book.in_force().map(|source| &source.rule) {
        if let Some(failure) = failures(rule).first() {
            findings.add("rules", "problem", format!("{id} fails its own examples: {failure}."));
        } else if rule.is_advice() && rule.action.stops() {
            findings.add(
                "rules",
                "problem",
                format!("{id} can never fire: it is to {}, and has no `match`.", rule.action),
            );
        } else if !spec.agents.is_empty() && !agents.iter().any(|adapter| spec.agents.contains(&adapter.agent())) {
            findings.add("rules", "note", format!("{id} can never fire here: it is for agents that you do not have."));
        }
    }
    findings.add("rules", "ok", format!("{} in force.", count(book.in_force().count(), "rule")));
    if cache::is_damaged(project) {
        findings.mendable("index", "The rule index is damaged.", || {
            Ok(Compiled::open(project, Check::EveryFile).read(|index| index.check())?)
        });
    }
}

fn history<'a>(context: &'a Context, findings: &mut Findings<'a>) {
    let home = context.home();
    match home.join(history::FILE_NAME).exists().then(|| History::open(home)?.check()) {
        Some(Ok(())) => findings.add("database", "ok", "history.db is whole."),
        Some(Err(error)) if History::is_damage(&error) => {
            findings.mendable("database", format!("history.db is damaged ({error:#}). Rules still hold."), || {
                ui::note(&format!(
                    "The damaged database is in {}. `twiceshy learn` reads your transcripts again.",
                    History::set_aside(home)?.display()
                ));
                context.history().map(drop)
            })
        }
        Some(Err(error)) => findings.add("database", "problem", error),
        None => {}
    }
    // A client may keep no transcript, or write it late. The hook's own log has the conversation then.
    let is_harmless = |(_, message): &(_, String)| {
        message.starts_with(worker::UNREAD_TRANSCRIPT) && message.ends_with("(os error 2)")
    };
    let (missing, recent): (Vec<_>, Vec<_>) =
        faults::since(home, files::now() - FAULT_DAYS * DAY).into_iter().partition(is_harmless);
    missing.last().inspect(|(at, message)| findings.add("faults", "note", format!("On {}, {message}", ui::date(*at))));
    if let Some((at, latest)) = recent.last() {
        let message = format!(
            "{} in {FAULT_DAYS} days. The latest, on {}: {latest}",
            count(recent.len(), "fault"),
            ui::date(*at)
        );
        findings.mendable("faults", message, || Ok(faults::acknowledge(home)?));
    }
}
