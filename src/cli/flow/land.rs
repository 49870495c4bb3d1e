//! `flow land`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::text::{clip, count, one_line};
use twiceshy_flow::landing::{Landed, Outcome, Plan, Progress, Request};
use twiceshy_flow::machine::Phase;
use twiceshy_flow::run::Run;
use twiceshy_flow::status::{Need, Status};

use super::{approve, read};
use crate::cli::options::Changing;
use crate::cli::{Next, prompt};
use crate::{json, ui};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The run, or the beginning of its id; the latest when left out
    id: Option<String>,
    /// The commit message, in place of the one that is made from the run
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
    /// Push a branch and open a pull request with `gh`, and leave your own branch as it is
    #[arg(long)]
    pr: bool,
    /// The branch that --pr pushes [default: twiceshy/ID]
    #[arg(long, value_name = "NAME", requires = "pr")]
    branch: Option<String>,
    /// Do not ask first. This is not the last go
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<Next> {
    let request = Request { message: args.message.clone(), as_pull_request: args.pr, head: args.branch.clone() };
    if args.changing.dry_run {
        let plan = app.plan_landing(&app.open_run(args.id.as_deref())?, &request)?;
        args.changing.show(&plan, || {
            say!("{}", ui::plain(describe(&plan)));
            plan.obstacles.iter().for_each(|obstacle| ui::error(obstacle.error(&plan.id)));
        })?;
        return Ok(Next::failing_if(!plan.obstacles.is_empty() || !plan.conflicts.is_empty()));
    }
    let mut run = app.take_run(args.id.as_deref())?;
    if prompt::is_interactive() && !args.changing.json {
        offer_last_go(app, &mut run)?;
    }
    let plan = app.plan_landing(&run, &request)?;
    if let Some((last, others)) = plan.obstacles.split_last() {
        others.iter().for_each(|obstacle| ui::error(obstacle.error(&plan.id)));
        return Err(last.error(&plan.id).into());
    }
    ui::note(&describe(&plan));
    if !args.yes && plan.landed.is_none() && !prompt::confirm("Go ahead?", false)? {
        ui::note("Nothing was changed.");
        return Ok(Next::failing_if(true));
    }
    let outcome = app.land_run(&mut run, &plan, &|progress| ui::note(announcement(progress)))?;
    let status = Status::of(&run)?;
    args.changing.show(json::with(json!(status), json!({ "landing": outcome })), || match &outcome {
        Outcome::Landed(landed) => say!("{}", ui::plain(result(landed))),
        Outcome::SentBack { reason, .. } => {
            let why = reason.lines().next().unwrap_or_default().trim_end_matches('.');
            say!("Nothing has landed: {}.", ui::plain(why));
            say!("The run is back at Implementation, and will need a new go.");
            say!("{} {}", ui::bold("Next:"), ui::plain(&status.next));
        }
    })?;
    Ok(Next::failing_if(matches!(outcome, Outcome::SentBack { .. })))
}

fn offer_last_go(app: &App, run: &mut Run) -> Result<()> {
    if run.state.phase == Phase::LastDecision && Status::of(run)?.need == Need::LastDecision {
        approve::ask(app, run)?;
    }
    Ok(())
}

/// What landing will do, for the user to agree to.
fn describe(plan: &Plan) -> String {
    let Plan { id, branch, .. } = plan;
    if plan.landed.is_some() {
        return format!("The run {id} has landed already.");
    }
    if plan.onto.is_empty() || plan.files.is_empty() && !plan.obstacles.is_empty() {
        return format!("The run {id} cannot land now.");
    }
    let mut lines = vec![match &plan.pull_request {
        Some(own) => format!("Landing {id} as a pull request from {} to {branch}, on {}.", own.head, own.remote),
        None => format!("Landing {id} on {branch}, in {}.", plan.checkout.display()),
    }];
    lines
        .extend(plan.began_on.iter().map(|other| format!("It began on {other}. Only its own change is carried over.")));
    if plan.new_commits > 0 {
        lines.push(format!("It is brought up to date with {} on {branch}.", count(plan.new_commits, "new commit")));
    }
    if let Some(unpushed) = plan.pull_request.as_ref().map(|own| own.unpushed_commits).filter(|number| *number > 0) {
        lines.push(format!("Your {} will not be published.", count(unpushed, "unpushed commit")));
    }
    if !plan.conflicts.is_empty() {
        lines.push("It goes back to Implementation and needs a new go, because these files conflict:".into());
        lines.extend(plan.conflicts.iter().map(|path| format!("  {}", one_line(path, 200))));
        return lines.join("\n");
    }
    if plan.files.is_empty() {
        lines.push(format!("There is nothing to commit, since it would leave {branch} as it is."));
    } else {
        lines.push(format!("\n{}\n", read::by_file(&plan.files)));
        lines.extend(plan.checks.iter().map(|check| format!("It is verified again with: {}", one_line(check, 200))));
        lines.push("It is committed with this message:\n".into());
        lines.extend(plan.message.lines().chain([""]).map(|line| format!("    {line}").trim_end().to_owned()));
    }
    if let Some(own) = plan.pull_request.as_ref().filter(|own| !own.body.is_empty()) {
        let size = count(own.body.lines().count(), "line");
        lines.push(format!(
            "The pull request has the request, the design and the evidence ({size}; see --dry-run --json)."
        ));
    }
    if plan.holds_secret {
        lines.push(format!("Caution: the change seems to hold a secret. Look at it with: twiceshy flow diff {id}"));
    }
    lines.push("The run's worktree and its branch are then removed.".into());
    lines.join("\n")
}

fn announcement(progress: Progress) -> &'static str {
    match progress {
        Progress::Waiting => "Waiting for another landing…",
        Progress::Verifying => "Verifying…",
        Progress::Committing => "Committing…",
        Progress::Pushing => "Pushing…",
        Progress::StartingOver => "The branch has moved meanwhile, so the landing starts over.",
    }
}

pub(super) fn result(Landed { branch, commit, pull_request }: &Landed) -> String {
    match (commit, pull_request) {
        (_, Some(address)) => format!("Landed as a pull request to {branch}: {address}"),
        (Some(commit), None) => format!("Landed on {branch} as {}.", clip(commit, 12)),
        (None, None) => format!("Landed on {branch}, with nothing to commit."),
    }
}
