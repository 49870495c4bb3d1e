//! The `flow` commands that change nothing.

use anyhow::Result;
use console::style;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::Error;
use twiceshy_core::text::{count, one_line, tail};
use twiceshy_flow::journal::Entry;
use twiceshy_flow::run::Run;
use twiceshy_flow::status::{Evidence, Status, Summary};
use twiceshy_store::clock;

use super::Which;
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
    which: Which,
}

pub(super) fn status(app: &App, args: &Args) -> Result<Next> {
    let (opened, report) = (app.open_run(args.which.id.as_deref())?, args.which.report);
    if args.open {
        return Ok(Serving::default().start(app.for_a_new_request(), format!("run?id={}", opened.id), None));
    }
    if !args.verbose {
        return run(&opened, report).map(|()| Next::DONE);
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
    ui::table(status.stages.iter().map(|own| {
        let word = match own.status {
            "passed" => style(own.status).green(),
            "pending" | "skipped" => style(own.status).dim(),
            "blocked" | "stopped" => style(own.status).red(),
            _ => style(own.status).yellow(),
        };
        let attempts = if own.attempts > 1 { format!("({}) ", count(own.attempts, "attempt")) } else { String::new() };
        let summary = ui::dim(one_line(own.summary.as_deref().unwrap_or_default(), 80));
        [format!("  {}", own.stage), word.to_string(), format!("{attempts}{summary}")]
    }));
    status.evidence.iter().for_each(show_evidence);
    status.cautions.iter().for_each(|caution| say!("Caution: {}", ui::plain(caution)));
    status.blocker.iter().for_each(|blocker| say!("{} {}.", style("Blocked:").red().bold(), ui::plain(blocker)));
    say!("{} {}", ui::bold("Next:"), ui::plain(&status.next));
}

fn show_evidence(Evidence { check, is_fresh }: &Evidence) {
    let result = if check.passed() { "passed" } else { "failed" };
    let age = if *is_fresh { "fresh" } else { "stale" };
    say!("Check: `{}` {result} on tree {} ({age})", one_line(&check.command, 100), &check.tree[..8]);
    if !check.passed() && *is_fresh {
        tail(check.output.trim_end(), 600).lines().for_each(|line| say!("    {}", ui::dim(line)));
    }
}

pub(super) fn list(app: &App, report: Report) -> Result<()> {
    let readable = |run: Result<_, Error>| run.inspect_err(|error| ui::warn(&error.to_string())).ok();
    let runs: Vec<Summary> = app.runs(usize::MAX).into_iter().filter_map(readable).collect();
    report.show(&runs, || {
        let row =
            |run: &Summary| [run.id.clone(), run.state.to_string(), run.stage.to_string(), one_line(&run.request, 60)];
        ui::table(runs.iter().map(row));
        if runs.is_empty() {
            ui::note("No runs yet. Begin one with: twiceshy flow start \"REQUEST\"");
        }
    })
}

pub(super) fn replay(app: &App, which: &Which) -> Result<Next> {
    let run = app.open_run(which.id.as_deref())?;
    let replay = twiceshy_flow::replay::replay(&run)?;
    let (stage, state) = (replay.state.stage, replay.state.phase.word());
    let data = json!({ "id": run.id, "stage": stage, "state": state, "differences": replay.differences });
    which.report.show(data, || {
        show_journal(&run);
        replay.differences.iter().for_each(|difference| say!("DIFFERS  {}", ui::plain(difference)));
        say!("The replay ends {state} at {stage}, with {}.", count(replay.differences.len(), "difference"));
    })?;
    Ok(Next::failing_if(!replay.differences.is_empty()))
}
