//! `flow decide`, `flow answer`, `flow feedback` and `flow verify`, which only a person may use.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::{Error, Mode};
use twiceshy_flow::Severity;
use twiceshy_flow::feedback::Feedback;
use twiceshy_flow::machine::{Decision, Outcome, RunState};
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::Status;
use twiceshy_store::files;

use super::options::RunOptions;
use super::{approve, show};
use crate::cli::options::Report;
use crate::cli::{Next, prompt};
use crate::{json, ui};

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub(in crate::cli) struct Decide {
    /// The run, or the beginning of its id; the latest when left out
    id: Option<String>,
    /// go, no-go or rework
    decision: Decision,
    /// The stage that rework goes back to; at an approval, that stage when left out
    #[arg(long, value_name = "STAGE")]
    to: Option<Stage>,
    /// What should be different after a rework, or what the stages after a go should know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// With the last go, say yes to the changes to checks and tests that `flow status` lists
    #[arg(long)]
    accept_changed_checks: bool,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub(in crate::cli) struct Answer {
    /// The run, or the beginning of its id; the latest when left out
    id: Option<String>,
    /// Your answer; `-` reads stdin
    text: String,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
pub(in crate::cli) struct FeedbackArgs {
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
    run: RunOptions,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Verify {
    /// The result, as an executor would give it; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    result: PathBuf,
    /// Run the checks and the gate, and record nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    run: RunOptions,
}

pub(super) fn decide(app: &App, args: &Decide) -> Result<()> {
    let mut run = app.take_run(args.id.as_deref())?;
    let is_waiting = run.state.phase.run_state() == RunState::Waiting;
    let is_go_on_a_terminal =
        args.decision == Decision::Go && is_waiting && prompt::is_interactive() && !args.report.json;
    if is_go_on_a_terminal {
        approve::show_subject(&run)?;
    }
    if args.decision == Decision::Go && args.accept_changed_checks {
        app.accept_changed_checks(&mut run, None)?;
        // A landing has asked for the yes, so the go has been given already.
        if run.awaits_landing() {
            return show::run(&run, args.report);
        }
    } else if is_go_on_a_terminal {
        // After a no, the go is refused with the list.
        approve::ask_for_consent(app, &mut run)?;
    }
    if let Some(announcement) = app.decide_run(&mut run, args.decision, args.to, args.note.as_deref())? {
        ui::note(&announcement);
    }
    show::run(&run, args.report)
}

pub(super) fn answer(app: &App, args: &Answer) -> Result<()> {
    let text = if args.text == "-" { std::io::read_to_string(std::io::stdin())? } else { args.text.clone() };
    // With the text forgotten, the run's id would be taken for it.
    let is_an_id = args.id.is_none() && app.open_run(Some(&text)).is_ok_and(|run| run.id == text);
    anyhow::ensure!(!is_an_id, Error::invalid("the answer is missing").hint("Give it after the run's id."));
    let mut run = app.take_run(args.id.as_deref())?;
    app.answer_run(&mut run, &text)?;
    show::run(&run, args.report)
}

pub(super) fn feedback(app: &App, args: &FeedbackArgs) -> Result<()> {
    let mut run = app.take_run(args.run.id.as_deref())?;
    let feedback = Feedback {
        source: args.source.unwrap_or(run.state.stage),
        target: args.target,
        issue: args.issue.clone(),
        severity: args.severity,
        lesson: args.lesson.clone(),
    };
    let captured = app.give_feedback(&mut run, &feedback, args.apply_rework)?;
    for failure in &captured.failures {
        ui::warn(&format!("no rule was made: {failure}."));
    }
    if args.run.report.json {
        let kept = json!({ "correction": captured.correction, "rule": captured.rule });
        return ui::json(&json::with(json!(Status::of(&run)?), kept));
    }
    ui::note(&captured.announcement.unwrap_or(format!("It is kept as correction {}.", captured.correction)));
    show::run(&run, args.run.report)
}

pub(super) fn verify(app: &App, args: &Verify) -> Result<Next> {
    let result = if args.result.as_os_str() == "-" {
        std::io::read_to_string(std::io::stdin())?
    } else {
        files::read_text(&args.result)?
    };
    let mut run = app.take_run(args.run.id.as_deref())?;
    let stage = run.state.stage;
    let outcome = app.submit_result(&mut run, &result, if args.dry_run { Mode::DryRun } else { Mode::Apply })?;
    let status = Status::of(&run)?;
    let in_words = || say!("{stage} {}\nNext: {}", ui::plain(&outcome), ui::plain(&status.next));
    args.run.report.show(json::with(json!(status), json!({ "gate": outcome })), in_words)?;
    Ok(Next::failing_if(!matches!(outcome, Outcome::Passed { .. })))
}
