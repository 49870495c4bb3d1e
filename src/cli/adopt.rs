//! `twiceshy adopt`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::adopt::{Adopted, Adoption};
use twiceshy_core::Error;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::adopt::{Consent, Line, Workload};

use super::options::{Changing, Reach};
use super::{prompt, render};
use crate::{json, ui};

const MAX_FILES_SHOWN: usize = 8;

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Instruction files; all of this project's when left out
    files: Vec<PathBuf>,
    /// Put the checks in force without asking, also those that the jobs prove
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let (mut adoption, scope) = (app.plan_adoption(&args.files)?, args.reach.scope());
    if scope != Scope::Private {
        adoption.workload = app.adoption_workload(&adoption.plan, scope)?;
    }
    if !args.changing.json {
        show(&adoption);
    }
    let consent = if args.changing.dry_run { None } else { consent(&adoption, args)? };
    let mut adopted = Adopted::default();
    match consent {
        Some(Consent::Given) => adopted = app.adopt(&adoption, scope)?,
        Some(Consent::Withheld) => {
            app.open_adoption_jobs(&adoption, scope, Consent::Withheld)?;
            let error = Error::refused("there is nobody to ask, so no rule was changed, and the jobs only propose");
            ensure!(!adoption.changes_rules(), error.hint("Pass --yes to go ahead."));
        }
        None => {}
    }
    args.changing.show(to_json(&adoption, &adopted), || {
        if let Some(consent) = consent {
            show_outcome(app, &adoption, &adopted, consent);
        }
    })
}

/// `None` if the user says no, or there is nothing to ask. With nobody to ask, the jobs are left to make proposals.
fn consent(adoption: &Adoption, args: &Args) -> Result<Option<Consent>> {
    if args.yes || !adoption.changes_anything() {
        return Ok(args.yes.then_some(Consent::Given));
    }
    let question = match (adoption.rules().count(), adoption.workload.jobs) {
        (0, 0) => "Bring the rules up to date?".to_owned(),
        (checks, 0) => format!("Put {} in force?", count(checks, "check")),
        (0, _) => "Put the checks that the jobs prove in force?".to_owned(),
        (checks, _) => format!("Put {} in force, and those that the jobs prove?", count(checks, "check")),
    };
    match prompt::confirm(&question, true) {
        Ok(agrees) => Ok(agrees.then_some(Consent::Given)),
        Err(_) if !prompt::is_interactive() && adoption.workload.jobs > 0 => Ok(Some(Consent::Withheld)),
        Err(error) => Err(error),
    }
}

fn to_json(Adoption { plan, workload }: &Adoption, Adopted { new, updates }: &Adopted) -> Value {
    let line_json = |file: &str, line: &Line| {
        let rules = json::list(
            &line.rules,
            |rule| json!({ "action": rule.action, "match": rule.spec.matchers, "examples": rule.spec.examples }),
        );
        json!({ "file": file, "line": line.number, "text": line.text, "rules": rules, "partial": line.partial })
    };
    let lines = plan.files.iter().flat_map(|(file, lines)| lines.iter().map(|line| line_json(file, line)));
    json!({
        "lines": lines.collect::<Value>(),
        "added": new,
        "outdated": json::list(&plan.outdated, |old| json!(old.source.rule.id)),
        "moved": json::list(&plan.moved, |(source, _)| json!(source.rule.id)),
        "updates": updates,
        "jobs": workload.jobs,
        "tokens": workload.tokens,
        "skipped": plan.skipped,
    })
}

fn show(Adoption { plan, workload }: &Adoption) {
    let mut names: Vec<String> = plan.files.iter().take(MAX_FILES_SHOWN).map(|(name, _)| one_line(name, 80)).collect();
    if plan.files.len() > names.len() {
        names.push(format!("and {} more", plan.files.len() - names.len()));
    }
    if !names.is_empty() {
        say!("Read {}.", names.join(", "));
    }
    plan.skipped.iter().for_each(|reason| say!("Left out: {}.", ui::plain(reason)));
    for (file, lines) in &plan.files {
        lines.iter().filter(|line| !line.rules.is_empty()).for_each(|line| show_line(file, line));
    }
    if !plan.moved.is_empty() {
        say!("Kept, with a line that has moved to another file: {}.", count(plan.moved.len(), "rule"));
    }
    for old in &plan.outdated {
        let (id, text) = (ui::bold(&old.source.rule.id), one_line(&old.source.rule.text, 100));
        let fate = match (old.is_edited, old.waits()) {
            (true, _) => "but you edited the rule, so it stays",
            (false, true) => "and the rule stays until the job for the new wording is answered",
            (false, false) => "so the rule is replaced or goes",
        };
        say!("The line behind {id} has changed, {fate}: {text}");
    }
    match workload {
        Workload { jobs: 0, .. } => say!("No line is left for a model to read."),
        Workload { jobs, lines, tokens } => {
            let (lines, jobs, thousands) = (count(*lines, "line"), count(*jobs, "job"), tokens.div_ceil(1000));
            say!("Left for a model: {lines} in {jobs}, about {thousands},000 tokens to read.");
        }
    }
}

fn show_line(file: &str, line: &Line) {
    say!("{} {}", ui::bold(format_args!("{}:{}", one_line(file, 80), line.number)), one_line(&line.text, 200));
    for rule in &line.rules {
        say!("  {:<6} {}", ui::action(rule.action), rule.id);
        render::check(rule);
    }
}

fn show_outcome(app: &App, adoption: &Adoption, Adopted { new, updates }: &Adopted, consent: Consent) {
    updates.iter().for_each(|update| say!("{}", ui::plain(update)));
    if !new.is_empty() {
        say!(
            "{} now in force: {}. To undo one: twiceshy rule disable ID",
            count(new.len(), "new rule"),
            new.join(", ")
        );
    }
    if adoption.workload.jobs == 0 {
        return;
    }
    if app.has_extractor() {
        say!("The extractor answers the jobs in the background. To see what is open: twiceshy job list");
    } else {
        say!("To have the jobs done, tell your agent: \"use the twiceshy skill\"");
    }
    if consent == Consent::Withheld {
        say!("Their answers only make proposals. To have proved checks put in force: twiceshy adopt --yes");
    }
}
