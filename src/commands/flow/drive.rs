//! `flow start` and `flow resume`. On a terminal they ask for each decision in place.

use std::time::Duration;

use anyhow::Result;
use twiceshy_flow::driver::Driver;
use twiceshy_flow::journal::{Entry, Step};
use twiceshy_flow::machine::{Decision, Phase};
use twiceshy_flow::run::{Order, Run};
use twiceshy_flow::skills::{Choice, Preferences};
use twiceshy_flow::stage::Stage;
use twiceshy_store::team::{self, TeamConfig};
use twiceshy_store::{files, git};

use super::{Which, Worker, decide, look, shelf};
use crate::commands::Report;
use crate::context::{self, Context};
use crate::{platform, ui};

#[derive(clap::Args)]
pub(crate) struct Start {
    /// What is to be built or changed
    request: String,
    /// Go on through every gate that needs no person, and not only one stage
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    worker: Worker,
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
pub(crate) struct Resume {
    /// Go on through every gate that needs no person, and not only one stage
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    worker: Worker,
    #[command(flatten)]
    which: Which,
}

fn stage_and_skill(text: &str) -> Result<(Stage, String), String> {
    let (stage, name) = text.split_once(':').ok_or("expected something like TechnicalDesign:plan")?;
    Ok((stage.parse()?, name.to_owned()))
}

pub(super) fn start(context: &Context, args: &Start) -> Result<()> {
    context::require_person()?;
    let (project, shelf, mut named) = (&context.project, shelf(context), Choice::new());
    for (stage, name) in &args.with_skills {
        shelf.require_suitable(*stage, name)?;
        named.entry(*stage).or_default().push(name.clone());
    }
    let mut habits = (!args.skills_empty && !args.skip_skills).then(|| Preferences::load(project)).transpose()?;
    let skills: Choice = habits.iter().flat_map(Preferences::usual).chain(named.clone()).collect();
    let (executor, Worker { command, timeout, .. }) = (args.worker.name(context)?, &args.worker);
    let order =
        Order { request: args.request.clone(), executor, command: command.clone(), timeout_seconds: *timeout, skills };
    let mut run = Run::start(project, order)?;
    if let Some(habits) = habits.as_mut().filter(|_| !run.order.skills.is_empty()) {
        habits.remember(named, &run.order.skills);
        habits.save(project)?;
    }
    ui::note(&format!("Run {}, with {}.", run.id, run.order.executor));
    let tree = git::Status::start(project).and_then(git::Status::finish);
    if tree.is_some_and(|tree| tree.dirty.iter().any(|path| !path.starts_with(".twiceshy/"))) {
        ui::warn("the run begins at the last commit, and does not see your uncommitted changes.");
    }
    drive(context, &mut run, args.auto, args.report)
}

pub(super) fn resume(context: &Context, args: &Resume) -> Result<()> {
    context::require_person()?;
    let mut run = Run::acquire(&context.project, args.which.id.as_deref())?;
    run.amend(args.worker.named()?, args.worker.command.as_deref(), args.worker.timeout)?;
    run.resume()?;
    drive(context, &mut run, args.auto, args.which.report)
}

fn drive(context: &Context, run: &mut Run, is_auto: bool, report: Report) -> Result<()> {
    let (shelf, asks) = (shelf(context), ui::is_interactive() && !report.json);
    if asks && !run.state.has_ended() && run.obstacle()?.is_some() {
        ask_for_checks(context)?;
    }
    run.obstacle()?
        .filter(|_| run.state.stage < Stage::Verification)
        .inspect(|obstacle| ui::warn(&format!("{obstacle}.")));
    loop {
        let goes_on = match run.state.phase {
            Phase::Running => {
                let spinner = indicatif::ProgressBar::new_spinner()
                    .with_style(indicatif::ProgressStyle::with_template("{spinner} {msg} {elapsed}")?);
                spinner.enable_steady_tick(Duration::from_millis(120));
                let attempted = Driver::new(run, &shelf)?.attempt(&|entry| show_progress(&spinner, entry));
                spinner.finish_and_clear();
                attempted?;
                let question = format!("Go on with {}?", run.state.stage);
                is_auto || asks && (run.state.phase != Phase::Running || ui::confirm(&question, true)?)
            }
            Phase::Approval | Phase::LastDecision => asks && ask_for_decision(context, run)?,
            Phase::Blocked | Phase::Done | Phase::Stopped => false,
        };
        if !goes_on {
            return look::show(run, report);
        }
    }
}

fn show_progress(spinner: &indicatif::ProgressBar, entry: &Entry) {
    #[cfg(debug_assertions)]
    if std::env::var("TWICESHY_TEST_KILL").is_ok_and(|at| at == format!("{} {}", entry.stage, entry.step)) {
        std::process::abort();
    }
    spinner.set_message(format!("{}: {}", entry.stage, entry.step));
    if entry.step == Step::GateEvaluated {
        spinner.suspend(|| ui::note(&format!("{:<17} {}", entry.stage, entry.result)));
    }
}

fn ask_for_checks(context: &Context) -> Result<()> {
    let (project, config) = (&context.project, TeamConfig::load(&context.project)?);
    if config.flow.checks.is_empty()
        && let Some(check) = ui::ask("No checks are configured. Which command runs this project's tests?")?
            .filter(|check| !check.is_empty())
    {
        team::set_checks(project, &[&check])?;
        // What the user has typed needs no second question, unless the file names something else that they have not seen.
        TeamConfig::load(project)?.set_trusted(project, config.is_trusted(project))?;
        ui::note(&format!("It is saved in {}.", team::file(project).display()));
    }
    Ok(())
}

/// False if the person leaves it for later.
fn ask_for_decision(context: &Context, run: &mut Run) -> Result<bool> {
    match run.state.phase {
        Phase::Approval => say!(
            "\n{}\n",
            ui::plain(files::read_text(&run.folder.join(run.state.stage.contract().artefact))?.trim_end())
        ),
        _ => look::show(run, Report::default())?,
    }
    // What was typed while the stage ran was not meant as an answer.
    platform::discard_typed_ahead();
    let decided = match ui::ask("Type go, no-go, rework or diff, or press Enter to decide later:")?
        .unwrap_or_default()
        .as_str()
    {
        "" => return Ok(false),
        "diff" => run.diff().map(|diff| say!("{}", ui::plain(diff))),
        word => word.parse().map_err(anyhow::Error::msg).and_then(|decision| match decision {
            Decision::Go => run.resume().and_then(|()| run.decide(decision, None)),
            Decision::NoGo => run.decide(decision, None),
            Decision::Rework => {
                let usual = run.state.stage.min(Stage::Implementation);
                let stage = ui::ask(&format!("Back to which stage? [{usual}]"))?.filter(|name| !name.is_empty());
                let to = stage.map_or(Ok(usual), |name| name.parse()).map_err(anyhow::Error::msg)?;
                decide::rework(context, run, Some(to), ui::ask("What should be different?")?.as_deref())
            }
        }),
    };
    decided.unwrap_or_else(|error| ui::error(&error));
    Ok(true)
}
