//! The `flow` commands that change nothing.

use std::process::ExitCode;

use anyhow::Result;
use console::style;
use serde_json::json;
use twiceshy_core::text::{count, one_line, tail};
use twiceshy_flow::journal::Entry;
use twiceshy_flow::run::Run;
use twiceshy_flow::status::{self, Evidence, Status};

use super::Which;
use crate::commands::{Report, dashboard};
use crate::context::Context;
use crate::{ui, web};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also each step, and the checks' output
    #[arg(long, short)]
    verbose: bool,
    /// Show it in the dashboard
    #[arg(long, conflicts_with_all = ["verbose", "json"])]
    open: bool,
    #[command(flatten)]
    which: Which,
}

pub(super) fn status(context: &Context, args: &Args) -> Result<()> {
    let run = Run::open(&context.project, args.which.id.as_deref())?;
    if args.open {
        return web::serve(dashboard::site(context)?, &Default::default(), &format!("run?id={}", run.id));
    }
    match (args.verbose, args.which.report.json) {
        (true, true) => {
            let mut status = json!(Status::of(&run)?);
            status["journal"] = json!(run.entries());
            return ui::json(&status);
        }
        (true, false) => {
            run.entries().iter().for_each(show_entry);
            for Evidence { check, .. } in Status::of(&run)?.evidence {
                say!("\n{}\n{}", ui::bold(format_args!("$ {}", check.command)), ui::plain(check.output.trim_end()));
            }
        }
        _ => {}
    }
    show(&run, args.which.report)
}

fn show_entry(entry: &Entry) {
    say!(
        "{}  {:>2} {:<17} {:<18}  {}",
        ui::dim(ui::date(entry.at)),
        entry.attempt,
        entry.stage,
        entry.step,
        one_line(&entry.result, 200)
    );
}

pub(super) fn show(run: &Run, report: Report) -> Result<()> {
    let status = Status::of(run)?;
    if report.json {
        return ui::json(&status);
    }
    say!("\n{} is {}: {}", ui::bold(&run.id), status.summary.state, one_line(&run.order.request, 100));
    for own in &status.stages {
        let word = match own.status {
            "passed" => style(own.status).green(),
            "pending" | "skipped" => style(own.status).dim(),
            "blocked" | "stopped" => style(own.status).red(),
            _ => style(own.status).yellow(),
        };
        let attempts = if own.attempts > 1 { format!("({}) ", count(own.attempts, "attempt")) } else { String::new() };
        say!(
            "  {:<17} {word:<7}  {attempts}{}",
            own.stage,
            ui::dim(one_line(own.summary.as_deref().unwrap_or_default(), 80))
        );
    }
    for Evidence { check, is_fresh } in &status.evidence {
        let (result, age) =
            (if check.passed() { "passed" } else { "failed" }, if *is_fresh { "fresh" } else { "stale" });
        say!("Check: `{}` {result} on tree {} ({age})", one_line(&check.command, 100), &check.tree[..8]);
        if !check.passed() && *is_fresh {
            tail(check.output.trim_end(), 600).lines().for_each(|line| say!("    {}", ui::dim(line)));
        }
    }
    status.cautions.iter().for_each(|caution| say!("Caution: {}", ui::plain(caution)));
    status.blocker.iter().for_each(|blocker| say!("{} {}.", style("Blocked:").red().bold(), ui::plain(blocker)));
    say!("{} {}", ui::bold("Next:"), ui::plain(&status.next));
    Ok(())
}

pub(super) fn list(context: &Context, report: Report) -> Result<()> {
    let readable = |run: Result<_>| run.inspect_err(|error| ui::warn(&format!("{error:#}"))).ok();
    let runs: Vec<status::Summary> =
        status::list(&context.project, usize::MAX).into_iter().filter_map(readable).collect();
    if report.json {
        return ui::json(&runs);
    }
    let width = runs.iter().map(|run| run.id.len()).max().unwrap_or(0);
    for run in &runs {
        say!("{:<width$}  {:<7}  {:<17}  {}", run.id, run.state, run.stage, one_line(&run.request, 60));
    }
    if runs.is_empty() {
        ui::note("No runs yet. Begin one with: twiceshy flow start \"REQUEST\"");
    }
    Ok(())
}

pub(super) fn replay(context: &Context, which: &Which) -> Result<ExitCode> {
    let run = Run::open(&context.project, which.id.as_deref())?;
    let replay = twiceshy_flow::replay::replay(&run)?;
    let (stage, state) = (replay.state.stage, replay.state.phase.word());
    if which.report.json {
        ui::json(&json!({ "id": run.id, "stage": stage, "state": state, "differences": replay.differences }))?;
    } else {
        run.entries().iter().for_each(show_entry);
        replay.differences.iter().for_each(|difference| say!("DIFFERS  {}", ui::plain(difference)));
        say!("The replay ends {state} at {stage}, with {}.", count(replay.differences.len(), "difference"));
    }
    Ok(if replay.differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
