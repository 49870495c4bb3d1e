//! Works out what landing a run would do now.

use std::path::Path;

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_store::git;

use super::rules::Rules;
use super::{Obstacle, Plan, PullRequest, Request, checkout, merge, message, overlap, pull_request, remote};
use crate::change;
use crate::evidence::Checks;
use crate::machine::Phase;
use crate::run::{Run, current_branch};

/// `current` is the root of the checkout that the user is in. For a pull request, the remote is asked.
pub fn plan(run: &Run, current: &Path, request: &Request) -> Result<Plan> {
    let mut plan =
        Plan { id: run.id.clone(), checkout: current.to_owned(), request: request.clone(), ..Plan::default() };
    plan.landed = run.landed()?;
    if plan.landed.is_none() {
        plan.landed = run.landed_unrecorded()?;
    }
    if plan.landed.is_some() {
        return Ok(plan);
    }
    if let Some(obstacle) = find_target(run, &mut plan)? {
        plan.obstacles.push(obstacle);
        return Ok(plan);
    }
    let (root, base) = (&plan.checkout.clone(), &run.start.base);
    plan.merge = merge::merge(root, base, &run.recover_approved_tree()?, &plan.onto)?;
    plan.conflicts.clone_from(&plan.merge.conflicts);
    plan.files = change::files(root, &plan.onto, &plan.merge.tree)?;
    plan.new_commits = count_commits(root, base, &plan.onto)?;

    let edited = run.edits_after_go()?;
    if !edited.is_empty() {
        plan.obstacles.push(Obstacle::EditedAfterGo { files: edited, kept_as: run.kept_for_worktree() });
    }
    if !plan.conflicts.is_empty() {
        plan.obstacles.extend(missing_commits(run, &plan)?);
    } else if !plan.files.is_empty() {
        add_commit(run, &mut plan)?;
    }
    Ok(plan)
}

/// Fills in the checkout, the branch and its commit.
fn find_target(run: &Run, plan: &mut Plan) -> Result<Option<Obstacle>> {
    match run.state.phase {
        Phase::Done => {}
        Phase::Blocked => return Ok(Some(Obstacle::Blocked)),
        Phase::Stopped => return Ok(Some(Obstacle::Stopped)),
        _ => return Ok(Some(Obstacle::NotApproved)),
    }
    match checkout::choose(run, &plan.checkout)? {
        Ok(chosen) => plan.checkout = chosen,
        Err(obstacle) => return Ok(Some(obstacle)),
    }
    if let Some(operation) = checkout::operation_under_way(&plan.checkout)? {
        return Ok(Some(Obstacle::UnderWay { operation }));
    }
    let Some(branch) = current_branch(&plan.checkout) else { return Ok(Some(Obstacle::DetachedHead)) };
    let Some(onto) = git::commit(&plan.checkout, "HEAD") else { return Ok(Some(Obstacle::UnbornBranch)) };
    plan.began_on = run.start.began_on.clone().filter(|began_on| *began_on != branch);
    (plan.branch, plan.onto) = (branch, onto);
    if plan.request.as_pull_request { aim_at_remote(run, plan) } else { Ok(None) }
}

/// A pull request is built on the remote's branch, so that it publishes no commit but its own.
fn aim_at_remote(run: &Run, plan: &mut Plan) -> Result<Option<Obstacle>> {
    let root = &plan.checkout;
    let head = plan.request.head.clone().unwrap_or_else(|| run.start.branch.clone());
    let is_a_name =
        !head.starts_with('-') && git::run(root, &["check-ref-format", &format!("refs/heads/{head}")]).is_ok();
    ensure!(is_a_name, Error::invalid(format!("`{head}` cannot be the name of a branch")));
    let Some((remote, branch)) = remote::upstream_of(root, &plan.branch)? else { return Ok(Some(Obstacle::NoRemote)) };
    let Some(onto) = remote::tip(root, &remote, &branch)? else {
        return Ok(Some(Obstacle::NotOnRemote { remote, branch }));
    };
    if let Some(pushed) = remote::tip(root, &remote, &head)?
        && (head == branch || !run.commits()?.iter().any(|made| made.commit == pushed))
    {
        return Ok(Some(Obstacle::HeadTaken { remote, head }));
    }
    if git::commit(root, &onto).is_none() {
        remote::fetch(root, &remote, &branch)?;
    }
    let unpushed_commits = count_commits(root, &onto, &plan.onto)?;
    plan.pull_request = Some(PullRequest { remote, head, unpushed_commits, ..PullRequest::default() });
    (plan.branch, plan.onto) = (branch, onto);
    Ok(None)
}

/// An agent should not be sent to mend what is only missing because the user has not pushed it.
pub(super) fn missing_commits(run: &Run, plan: &Plan) -> Result<Option<Obstacle>> {
    let Some(PullRequest { remote, unpushed_commits: 1.., .. }) = &plan.pull_request else { return Ok(None) };
    let began_with_them = count_commits(&plan.checkout, &plan.onto, &run.start.base)? > 0;
    Ok(began_with_them.then(|| Obstacle::NeedsUnpushed { remote: remote.clone(), branch: plan.branch.clone() }))
}

/// Fills in the checks and the message, and whatever stands in the commit's way.
fn add_commit(run: &Run, plan: &mut Plan) -> Result<()> {
    let (checks, rules) = (Checks::load(&run.project)?, Rules::load(run)?);
    plan.obstacles.extend(checks.obstacle().map(|_| Obstacle::NoChecks));
    plan.checks = checks.commands;
    plan.holds_secret = run.approved_in_git()?.is_some();

    let branch = plan.pull_request.as_ref().map_or(&plan.branch, |pull_request| &pull_request.head);
    let candidates = match &plan.request.message {
        Some(given) => vec![message::given(given)?],
        None => message::candidates(run, &plan.onto),
    };
    let mut judged = Vec::new();
    for message in candidates {
        judged.push((rules.on_commit(branch, &message)?, message));
    }
    if let Some((broken, message)) = judged.into_iter().min_by_key(|(broken, _)| broken.len()) {
        plan.obstacles.extend(broken);
        plan.message = message;
    }

    if let Some(pull_request) = &mut plan.pull_request {
        pull_request.title = pull_request::title(&plan.message);
        pull_request.body = pull_request::body(run, &run.last_check_runs()?)?;
        plan.obstacles.extend(rules.on_pull_request(pull_request)?);
        plan.obstacles.dedup();
        return Ok(());
    }
    let may_be_torn = run.may_have_torn_files(&plan.onto)?;
    let overlap = overlap::find(&plan.checkout, &plan.onto, &plan.merge.tree, may_be_torn)?;
    plan.in_place = overlap.in_place;
    plan.obstacles
        .extend((!overlap.in_the_way.is_empty()).then_some(Obstacle::Uncommitted { files: overlap.in_the_way }));
    Ok(())
}

/// How many commits `to` has that `from` lacks.
fn count_commits(root: &Path, from: &str, to: &str) -> Result<usize> {
    Ok(git::run(root, &["rev-list", "--count", &format!("{from}..{to}"), "--"])?.trim().parse()?)
}
