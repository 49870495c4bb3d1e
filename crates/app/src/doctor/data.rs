//! Settings, rules, and what twiceshy has stored.

use twiceshy_core::DAY;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::count;
use twiceshy_judge::examples::failures;
use twiceshy_memory::facts::Memory;
use twiceshy_memory::{compile, model};
use twiceshy_rules::Rulebook;
use twiceshy_rules::cache::{self, Check, Compiled};
use twiceshy_store::clock;
use twiceshy_store::config::Config;
use twiceshy_store::faults::{self, Fault};
use twiceshy_store::history::History;
use twiceshy_store::team::TeamConfig;

use super::Findings;
use crate::App;

const FAULT_DAYS: i64 = 7;

pub(super) fn examine<'a>(app: &'a App, findings: &mut Findings<'a>) {
    let (project, home) = (&app.project, app.home());
    let config = Config::load(home).inspect_err(|error| findings.problem("settings", error)).unwrap_or_default();
    match TeamConfig::load(project) {
        Ok(team) => {
            team.require_trust(project).unwrap_or_else(|error| findings.problem("trust", error));
            for name in team.packs.keys().filter(|name| !project.packs_folder().join(name).is_dir()) {
                findings.problem(
                    "rules",
                    format!("The pack {name} is pinned, and its rules are not here. Run `twiceshy pack update`."),
                );
            }
        }
        Err(error) => findings.problem("settings", error),
    }
    if let Some(Err(error)) = home.folder.exists().then(|| tempfile::tempfile_in(&home.folder)) {
        findings
            .problem("home", format!("{} cannot be written ({error}), so no rule is enforced.", home.folder.display()));
    }
    if let Err(error) = home.make_private() {
        let folder = home.folder.display();
        findings.problem("home", format!("Other users can read {folder}, and that cannot be changed ({error})."));
    }
    rules(app, findings);
    history(app, findings);
    recent_faults(app, findings);
    Memory::both(project)
        .iter()
        .filter_map(|memory| memory.facts().err())
        .for_each(|error| findings.problem("memory", error));
    let team = twiceshy_memory::facts::team::TeamMemory::load(project);
    team.problems.iter().for_each(|problem| findings.problem("memory", problem));
    match model::open(home, &config) {
        Ok(Some(model)) if model.is_whole() => findings.ok("model", &config.recall.model),
        Ok(None) => findings.note(
            "model",
            "There is no embedding model, so rules are found by words (BM25) only. To add it: twiceshy warmup",
        ),
        _ => findings.problem("model", "The embedding model is damaged. Run `twiceshy warmup`."),
    }
    for file in compile::compiled_files(project) {
        match compile::plan(project, &file) {
            Ok(plan) if plan.is_current => findings.ok("compile", format!("{} is current.", file.display())),
            Ok(plan) => {
                findings.mendable("compile", format!("The rules in {} are stale.", file.display()), move || {
                    plan.edit.apply()
                })
            }
            Err(error) => findings.problem("compile", error),
        }
    }
}

fn rules<'a>(app: &'a App, findings: &mut Findings<'a>) {
    let (project, book) = (&app.project, Rulebook::load(&app.project));
    let agents = app.agents_in_use();
    book.problems.iter().for_each(|problem| findings.problem("rules", problem));
    for rule @ Rule { id, spec, .. } in book.in_force().map(|source| &source.rule) {
        if let Some(failure) = failures(rule).first() {
            findings.problem("rules", format!("{id} fails its own examples: {failure}."));
        } else if rule.is_advice() && rule.action.stops() {
            findings.problem("rules", format!("{id} can never fire: it is to {}, and has no `match`.", rule.action));
        } else if !spec.agents.is_empty() && !agents.iter().any(|adapter| spec.agents.contains(&adapter.agent())) {
            findings.note("rules", format!("{id} can never fire here: it is for agents that you do not have."));
        }
    }
    findings.ok("rules", format!("{} in force.", count(book.in_force().count(), "rule")));
    if cache::is_damaged(project) {
        findings.mendable("index", "The rule index is damaged.", || {
            Ok(Compiled::open(project, Check::EveryFile).read(|index| index.check())?)
        });
    }
}

fn history<'a>(app: &'a App, findings: &mut Findings<'a>) {
    let home = app.home();
    match History::exists(home).then(|| History::open(home)?.check()) {
        Some(Ok(())) => findings.ok("database", "history.db is whole."),
        Some(Err(error)) if History::is_damage(&error) => {
            findings.mendable("database", format!("history.db is damaged ({error:#}). Rules still hold."), || {
                app.warn(format!(
                    "The damaged database is in {}. `twiceshy learn` reads your transcripts again.",
                    History::set_aside(home)?.display()
                ));
                app.history()?;
                Ok(())
            })
        }
        Some(Err(error)) => findings.problem("database", error),
        None => {}
    }
}

fn recent_faults<'a>(app: &'a App, findings: &mut Findings<'a>) {
    let recent = faults::since(app.home(), clock::now() - FAULT_DAYS * DAY);
    let (harmless, others): (Vec<_>, Vec<_>) = recent.into_iter().partition(|fault| fault.is_harmless);
    if let Some(Fault { at, message, .. }) = harmless.last() {
        findings.note("faults", format!("On {}, {message}", clock::local_time(*at)));
    }
    if let Some(Fault { at, message, .. }) = others.last() {
        let (how_many, when) = (count(others.len(), "fault"), clock::local_time(*at));
        let message = format!("{how_many} in {FAULT_DAYS} days. The latest, on {when}: {message}");
        findings.mendable("faults", message, || Ok(faults::acknowledge(app.home())?));
    }
}
