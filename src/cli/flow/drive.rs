//! `flow start` and `flow resume`. On a terminal they ask for each decision as it comes up.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use twiceshy_app::App;
use twiceshy_app::workflow::SkillChoice;
use twiceshy_flow::journal::{Entry, Step};
use twiceshy_flow::machine::Phase;
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;

use super::options::{ExecutorOptions, RunOptions};
use super::{approve, show};
use crate::cli::options::Report;
use crate::cli::prompt;
use crate::ui;

#[derive(clap::Args)]
pub(in crate::cli) struct Start {
    /// What is to be built or changed
    request: String,
    /// Go on through every gate that needs no person, and not only one stage
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    executor: ExecutorOptions,
    /// Give a stage a skill, instead of its usual ones
    #[arg(long, value_name = "STAGE:NAME", value_delimiter = ',', value_parser = stage_and_skill)]
    with_skills: Vec<(Stage, String)>,
    /// Use only the skills that are named here, and remember nothing of it
    #[arg(long)]
    skills_empty: bool,
    /// Use no skills in this run
    #[arg(long, conflicts_with = "with_skills")]
    skip_skills: bool,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Resume {
    /// Go on through every gate that needs no person, and not only one stage
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    executor: ExecutorOptions,
    #[command(flatten)]
    run: RunOptions,
}

fn stage_and_skill(text: &str) -> Result<(Stage, String), String> {
    let (stage, name) = text.split_once(':').ok_or("expected something like TechnicalDesign:plan")?;
    Ok((stage.parse()?, name.to_owned()))
}

pub(super) fn start(app: &App, args: &Start) -> Result<()> {
    let is_interactive = can_ask(app, "start", args.report);
    let skills = SkillChoice { named: &args.with_skills, with_usual: !args.skills_empty && !args.skip_skills };
    let mut run = app.start_run(&args.request, &args.executor.chosen(), &skills)?;
    ui::note(&format!("Run {}, with {}.", run.id, run.order.executor));
    drive(app, &mut run, args.auto, is_interactive, args.report)
}

pub(super) fn resume(app: &App, args: &Resume) -> Result<()> {
    let is_interactive = can_ask(app, "resume", args.run.report);
    let mut run = app.take_run(args.run.id.as_deref())?;
    app.resume_run(&mut run, &args.executor.chosen())?;
    drive(app, &mut run, args.auto, is_interactive, args.run.report)
}

fn can_ask(app: &App, verb: &str, report: Report) -> bool {
    prompt::is_interactive() && !report.json && !app.is_run_by_agent(verb)
}

fn drive(app: &App, run: &mut Run, is_auto: bool, is_interactive: bool, report: Report) -> Result<()> {
    if !run.state.has_ended() && !app.has_checks()? {
        super::checks::offer(app, is_interactive)?;
    }
    // From Verification on, the run's status names the obstacle, so a warning would repeat it.
    if let Some(obstacle) = run.obstacle()?
        && run.state.stage < Stage::Verification
    {
        ui::warn(&format!("{obstacle}."));
    }
    loop {
        let goes_on = match run.state.phase {
            Phase::Running => {
                attempt(app, run)?;
                is_auto || (is_interactive && confirm_next_stage(run)?)
            }
            Phase::Approval | Phase::LastDecision => is_interactive && approve::ask(app, run)?,
            Phase::Blocked => is_interactive && approve::ask_for_answer(app, run)?,
            Phase::Done | Phase::Stopped => false,
        };
        if !goes_on {
            return show::run(run, report);
        }
    }
}

/// A run that has stopped for a decision needs no confirmation, because the decision is asked for next.
fn confirm_next_stage(run: &Run) -> Result<bool> {
    if run.state.phase != Phase::Running {
        return Ok(true);
    }
    prompt::confirm(&format!("Go on with {}?", run.state.stage), true)
}

fn attempt(app: &App, run: &mut Run) -> Result<()> {
    let spinner = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {msg} {elapsed}")?);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let attempted = app.attempt_stage(run, &|entry| show_progress(&spinner, entry));
    spinner.finish_and_clear();
    Ok(attempted?)
}

fn show_progress(spinner: &ProgressBar, entry: &Entry) {
    // The tests of resuming use this variable to kill the process right after a given step.
    #[cfg(debug_assertions)]
    if std::env::var("TWICESHY_TEST_KILL").is_ok_and(|at| at == format!("{} {}", entry.stage, entry.step)) {
        std::process::abort();
    }
    spinner.set_message(format!("{}: {}", entry.stage, entry.step));
    if entry.step == Step::GateEvaluated {
        spinner.suspend(|| ui::note(&format!("{:<17} {}", entry.stage, entry.result)));
    }
}
