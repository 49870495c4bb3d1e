//! The `flow` commands that change nothing.

use anyhow::Result;
use console::style;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::text::{count, one_line, tail};
use twiceshy_flow::journal::Entry;
use twiceshy_flow::machine::RunState;
use twiceshy_flow::run::Run;
use twiceshy_flow::status::{Evidence, StageState, StageStatus, Status, Summary};
use twiceshy_store::clock;

use super::land;
use super::options::RunOptions;
use crate::cli::Next;
use crate::cli::dashboard::Serving;
use crate::cli::options::Report;
use crate::{json, ui};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Also each step, and the checks' output
    #[arg(long, short)]
    verbose: bool,
    /// Show it in the dashboard
    #[arg(long, conflicts_with_all = ["verbose", "json"])]
    open: bool,
    #[command(flatten)]
    run: RunOptions,
}

pub(super) fn status(app: &App, args: &Args) -> Result<Next> {
    let (opened, report) = (app.open_run(args.run.id.as_deref())?, args.run.report);
    if args.open {
        return Ok(Serving::default().start(app.for_a_new_request(), format!("run?id={}", opened.id), None));
    }
    if !args.verbose {
        run(&opened, report)?;
        return Ok(Next::DONE);
    }
    let status = Status::of(&opened)?;
    report.show(json::with(json!(status), json!({ "journal": opened.entries() })), || {
        show_journal(&opened);
        for Evidence { check, .. } in &status.evidence {
            say!("\n{}\n{}", ui::bold(format_args!("$ {}", check.command)), ui::plain(check.output.trim_end()));
        }
        show_status(&opened, &status);
    })?;
    Ok(Next::DONE)
}

pub(super) fn run(run: &Run, report: Report) -> Result<()> {
    let status = Status::of(run)?;
    report.show(&status, || show_status(run, &status))
}

fn show_journal(run: &Run) {
    ui::table(run.entries().iter().map(|Entry { at, attempt, stage, step, result, .. }| {
        let when = ui::dim(clock::local_time(*at)).to_string();
        [when, attempt.to_string(), stage.to_string(), step.to_string(), one_line(result, 200)]
    }));
}

fn show_status(run: &Run, status: &Status) {
    say!("\n{} is {}: {}", ui::bold(&run.id), status.summary.state, one_line(&run.order.request, 100));
    ui::table(status.stages.iter().map(stage_row));
    findings(status);
    if let Some(landed) = &status.landed {
        say!("{}", ui::plain(land::result(landed)));
    }
    if let Some(failure) = &status.landing_failure {
        say!("The last landing gave up: {}", ui::plain(failure));
    }
    if let Some(setback) = &status.sent_back {
        say!("Sent back by its landing: {}", ui::plain(setback.reason.lines().next().unwrap_or_default()));
    }
    if let Some(question) = &status.question {
        say!("{} {}", style("Question:").yellow().bold(), ui::plain(question));
    } else if let Some(blocker) = &status.blocker {
        say!("{} {}.", style("Blocked:").red().bold(), ui::plain(blocker));
    }
    say!("{} {}", ui::bold("Next:"), ui::plain(&status.next));
}

/// The evidence, and whatever a person should know before they decide.
pub(super) fn findings(status: &Status) {
    status.evidence.iter().for_each(show_evidence);
    for note in &status.notes {
        say!("Your note on {}: {}", note.stage, one_line(&note.text, 200));
    }
    for caution in &status.cautions {
        say!("Caution: {}", ui::plain(caution));
    }
    for change in &status.consent {
        say!("{} {}", if change.is_accepted { "You accepted:" } else { "Needs your yes:" }, ui::plain(change));
    }
}

fn stage_row(stage: &StageStatus) -> [String; 3] {
    let word = style(stage.status);
    let word = match stage.status {
        StageState::Passed => word.green(),
        StageState::Pending | StageState::Skipped => word.dim(),
        StageState::Failed | StageState::Current(RunState::Blocked | RunState::Stopped) => word.red(),
        StageState::Current(_) => word.yellow(),
    };
    let attempts = if stage.attempts > 1 { format!("({}) ", count(stage.attempts, "attempt")) } else { String::new() };
    let summary = ui::dim(one_line(stage.summary.as_deref().unwrap_or_default(), 80));
    [format!("  {}", stage.stage), word.to_string(), format!("{attempts}{summary}")]
}

fn show_evidence(Evidence { check, is_fresh }: &Evidence) {
    let result = if check.passed() { "passed" } else { "failed" };
    let age = if *is_fresh { "fresh" } else { "stale" };
    say!("Check: `{}` {result} on tree {} ({age})", one_line(&check.command, 100), &check.tree[..8]);
    if !check.passed() && *is_fresh {
        for line in tail(check.output.trim_end(), 600).lines() {
            say!("    {}", ui::dim(line));
        }
    }
}

pub(super) fn list(app: &App, report: Report) -> Result<()> {
    let mut runs = Vec::new();
    for run in app.runs(usize::MAX) {
        match run {
            Ok(summary) => runs.push(summary),
            Err(error) => ui::warn(&error.to_string()),
        }
    }
    report.show(&runs, || {
        let state = |run: &Summary| if run.has_landed { "landed".into() } else { run.state.to_string() };
        let row = |run: &Summary| [run.id.clone(), state(run), run.stage.to_string(), one_line(&run.request, 60)];
        ui::table(runs.iter().map(row));
        if runs.is_empty() {
            ui::note("No runs yet. Begin one with: twiceshy flow start \"REQUEST\"");
        }
    })
}

pub(super) fn replay(app: &App, args: &RunOptions) -> Result<Next> {
    let run = app.open_run(args.id.as_deref())?;
    let replay = twiceshy_flow::replay::replay(&run)?;
    let (stage, state) = (replay.state.stage, replay.state.phase.run_state());
    let data = json!({ "id": run.id, "stage": stage, "state": state, "differences": replay.differences });
    args.report.show(data, || {
        show_journal(&run);
        for difference in &replay.differences {
            say!("DIFFERS  {}", ui::plain(difference));
        }
        say!("The replay ends {state} at {stage}, with {}.", count(replay.differences.len(), "difference"));
    })?;
    Ok(Next::failing_if(!replay.differences.is_empty()))
}
