//! What only a person may tell a run.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;
use twiceshy_flow::Severity;
use twiceshy_flow::driver::Driver;
use twiceshy_flow::feedback::Feedback;
use twiceshy_flow::machine::{Decision, Outcome};
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::Status;
use twiceshy_store::files;
use twiceshy_store::history::History;

use super::{Which, look, shelf};
use crate::commands::Report;
use crate::context::{self, Context};
use crate::ui;

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub(crate) struct Decide {
    /// The run, or the beginning of its id; the latest when left out
    id: Option<String>,
    /// go, no-go or rework
    decision: Decision,
    /// The stage that rework goes back to; at an approval, that stage when left out
    #[arg(long, value_name = "STAGE")]
    to: Option<Stage>,
    /// What should be different after the rework
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
pub(crate) struct Finding {
    /// Where it was noticed; the current stage when left out
    #[arg(long, alias = "source-stage", value_name = "STAGE")]
    source: Option<Stage>,
    /// The stage that has to mend it
    #[arg(long, alias = "target-stage", value_name = "STAGE")]
    target: Stage,
    /// What is wrong
    #[arg(long, value_name = "TEXT")]
    issue: String,
    /// low, medium or high
    #[arg(long, default_value = "medium")]
    severity: Severity,
    /// What should hold from now on. It becomes a rule
    #[arg(long, value_name = "TEXT")]
    lesson: Option<String>,
    /// Also send the run back to the target
    #[arg(long)]
    apply_rework: bool,
    #[command(flatten)]
    which: Which,
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// The result, as an executor would give it; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    result: PathBuf,
    /// Run the checks and the gate, and record nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    which: Which,
}

fn acquire(context: &Context, id: Option<&str>) -> Result<Run> {
    context::require_person()?;
    Run::acquire(&context.project, id)
}

pub(super) fn decide(context: &Context, args: &Decide) -> Result<()> {
    let mut run = acquire(context, args.id.as_deref())?;
    ensure!(args.note.is_none() || args.decision == Decision::Rework, "only `rework` takes a note.");
    match args.decision {
        Decision::Rework => rework(context, &mut run, args.to, args.note.as_deref())?,
        decision => run.decide(decision, args.to)?,
    }
    look::show(&run, args.report)
}

pub(super) fn rework(context: &Context, run: &mut Run, to: Option<Stage>, note: Option<&str>) -> Result<()> {
    twiceshy_flow::feedback::rework(run, &History::open(context.home())?, to, note.unwrap_or_default())?
        .inspect(|line| ui::note(line));
    Ok(())
}

pub(super) fn feedback(context: &Context, args: &Finding) -> Result<()> {
    let mut run = acquire(context, args.which.id.as_deref())?;
    let feedback = Feedback {
        source: args.source.unwrap_or(run.state.stage),
        target: args.target,
        issue: args.issue.clone(),
        severity: args.severity,
        lesson: args.lesson.clone(),
    };
    let captured = feedback.give(&mut run, &History::open(context.home())?, args.apply_rework)?;
    captured.failures.iter().for_each(|failure| ui::warn(&format!("no rule was made: {failure}.")));
    if args.which.report.json {
        let mut status = json!(Status::of(&run)?);
        (status["correction"], status["rule"]) = (json!(captured.correction), json!(captured.rule));
        return ui::json(&status);
    }
    ui::note(&captured.announcement.unwrap_or(format!("It is kept as correction {}.", captured.correction)));
    look::show(&run, args.which.report)
}

pub(super) fn verify(context: &Context, args: &Verify) -> Result<ExitCode> {
    let text = if args.result.as_os_str() == "-" {
        std::io::read_to_string(std::io::stdin())?
    } else {
        files::read_text(&args.result)?
    };
    let mut run = acquire(context, args.which.id.as_deref())?;
    let (stage, outcome) = (run.state.stage, Driver::new(&mut run, &shelf(context))?.submit(&text, args.dry_run)?);
    if args.which.report.json {
        let mut status = json!(Status::of(&run)?);
        status["gate"] = json!(outcome);
        ui::json(&status)?;
    } else {
        say!("{stage} {}\nNext: {}", ui::plain(&outcome), ui::plain(Status::of(&run)?.next));
    }
    Ok(if matches!(outcome, Outcome::Passed { .. }) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
