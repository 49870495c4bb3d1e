//! Carries a landing out.
//!
//! Until the branch moves, only the run's worktree changes, and that can always be made again from the approved tree.
//! So a landing that was killed simply starts over. If the branch has its commit already, it only tidies up.

use std::fs::File;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use twiceshy_core::text::digest;
use twiceshy_core::{Error, ErrorKind};
use twiceshy_store::{InProject, files, git, redact};

use super::plan::missing_commits;
use super::record::Committed;
use super::rules::Rules;
use super::{Landed, Obstacle, Outcome, Plan, Progress, PullRequest, checkout, commit, overlap, pull_request, remote};
use crate::evidence::{self, Checks};
use crate::executor::{DRY_RUN, Executor};
use crate::journal::Step;
use crate::machine::{Input, Setback};
use crate::run::{Run, current_branch};
use crate::text::first_few;
use crate::worktree::Undone;

/// How often a landing begins, if the branch keeps moving under it.
const MAX_TRIES: usize = 3;
const ABOUT_CONFLICTS: &str = include_str!("../../prompts/conflict.md");

/// Lands the run as `agreed`. The branch may have moved since that plan was made, but it has to be the same branch.
pub fn land(run: &mut Run, agreed: &Plan, progress: &dyn Fn(Progress)) -> Result<Outcome> {
    // Landings take turns, so that each is verified on top of the one before.
    let lock = files::open_for_append(&run.project.path(InProject::LandingLock))?;
    if lock.try_lock().is_err() {
        progress(Progress::Waiting);
        lock.lock()?;
    }
    let mut landing = Landing { run, lock, progress, ends_cleanly: false };
    let outcome = landing.try_until_the_branch_rests(agreed).map_err(Error::from);
    // A landing in the background has no other place to say why it failed.
    if let Err(error) = &outcome
        && landing.run.awaits_landing()
        && (!landing.run.is_mid_landing()
            || landing.ends_cleanly && landing.run.return_to_approved(Undone::ByCheck).is_ok())
    {
        landing.run.record(Step::LandingStopped, Value::Null, Value::Null, &redact(&error.to_string()))?;
    }
    Ok(outcome?)
}

struct Landing<'a> {
    run: &'a mut Run,
    lock: File,
    progress: &'a dyn Fn(Progress),
    /// An error now leaves the checkout whole. Otherwise the journal has to go on saying that a landing was cut short.
    ends_cleanly: bool,
}

impl Landing<'_> {
    fn try_until_the_branch_rests(&mut self, agreed: &Plan) -> Result<Outcome> {
        for _ in 0..MAX_TRIES {
            let plan = super::plan(self.run, &agreed.checkout, &agreed.request)?;
            if let Some(landed) = plan.landed {
                return self.close(landed);
            }
            self.refuse(plan.obstacles.first())?;
            let switched = format!("the checkout is now on {}, and not on {}", plan.branch, agreed.branch);
            ensure!(plan.branch == agreed.branch, Error::conflict(switched).hint("Nothing has landed."));
            if let Some(outcome) = self.try_once(&plan)? {
                return Ok(outcome);
            }
            (self.progress)(Progress::StartingOver);
        }
        bail!(Error::conflict(format!("{} moved each time that the checks ran", agreed.branch)).hint("Land again."))
    }

    /// `None` if the branch moved meanwhile.
    fn try_once(&mut self, plan: &Plan) -> Result<Option<Outcome>> {
        if plan.files.is_empty() && plan.conflicts.is_empty() {
            return self.close(Landed { branch: plan.branch.clone(), commit: None, pull_request: None }).map(Some);
        }
        if let Some(pull_request) = &plan.pull_request {
            pull_request::find(plan, pull_request)?;
        }
        if self.run.may_have_torn_files(&plan.onto)? {
            checkout::require_unlocked(&plan.checkout)?;
        }
        let target = json!({ "branch": plan.branch, "onto": plan.onto });
        self.run.record(Step::LandingBegan, target, Value::Null, "ok")?;
        self.ends_cleanly = !plan.in_place.has_torn_files();
        self.move_worktree(plan, &plan.merge.tree, Undone::Interrupted)?;
        if !plan.conflicts.is_empty() {
            return self.send_back(plan, conflict_reason(plan)).map(Some);
        }
        if let Some(defects) = self.verify(plan, &plan.merge.tree)? {
            return self
                .send_back(plan, format!("on top of the latest commit of {}, {defects}", plan.branch))
                .map(Some);
        }
        if has_moved(plan) {
            return Ok(None);
        }
        let made = self.commit(plan)?;
        let tree = git::run(&plan.checkout, &["rev-parse", &format!("{}^{{tree}}", made.commit)])?.trim().to_owned();
        // A hook, such as a formatter, has changed what was verified.
        if tree != plan.merge.tree {
            self.move_worktree(plan, &tree, Undone::ByCheck)?;
            if let Some(defects) = self.verify(plan, &tree)? {
                return self
                    .send_back(plan, format!("after the project's commit hooks changed files, {defects}"))
                    .map(Some);
            }
        }
        let pull_request = match &plan.pull_request {
            Some(pull_request) => Some(self.publish(plan, pull_request, &made)?),
            None if self.move_branch(plan, &made, &tree)? => None,
            None => return Ok(None),
        };
        self.close(Landed { branch: plan.branch.clone(), commit: Some(made.commit), pull_request }).map(Some)
    }

    fn refuse(&self, obstacle: Option<&Obstacle>) -> Result<()> {
        obstacle.map_or(Ok(()), |obstacle| Err(obstacle.error(&self.run.id).into()))
    }

    fn move_worktree(&mut self, plan: &Plan, tree: &str, why: Undone) -> Result<()> {
        self.run.put_worktree_at(&plan.onto, tree, why)?;
        self.run.record(Step::WorktreeMoved, Value::Null, json!({ "onto": plan.onto, "tree": tree }), "ok")
    }

    /// Runs the checks and the rules on the worktree, which holds `tree`. Returns what is wrong.
    fn verify(&mut self, plan: &Plan, tree: &str) -> Result<Option<String>> {
        (self.progress)(Progress::Verifying);
        self.refuse(Rules::load(self.run)?.on_files(plan)?.first())?;
        let checks = Checks::load(&self.run.project)?;
        self.refuse(checks.obstacle().map(|_| &Obstacle::NoChecks))?;
        self.run.require_consent_on(&plan.onto, tree)?;
        let timeout = self.timeout()?;
        crate::setup::require(self.run, timeout)?;
        let check_runs = checks.run(self.run, timeout)?;
        let failed = check_runs.iter().filter(|check| !check.passed());
        let mut defects: Vec<String> = failed.map(|check| format!("`{}` {}", check.command, check.ending())).collect();
        defects.extend(evidence::violations(&self.run.project, &self.run.worktree(), &plan.onto)?);
        let is_unchanged = check_runs.iter().all(|check| check.tree == tree) && self.run.worktree().tree()? == tree;
        ensure!(is_unchanged, Error::conflict("the run's worktree changed while it was verified").hint("Land again."));
        let result = if defects.is_empty() { "passed" } else { "failed" };
        let output = json!({ "check_runs": check_runs, "defects": defects });
        self.run.record(Step::LandingVerified, json!({ "tree": tree }), output, result)?;
        Ok((!defects.is_empty()).then(|| first_few(&defects)))
    }

    fn timeout(&self) -> Result<Duration> {
        Ok(Executor::new(&self.run.project, DRY_RUN, None, self.run.order.timeout_seconds)?.timeout)
    }

    /// An earlier try's commit is used again if it is the same, so that a repeat has nothing new to push.
    fn commit(&mut self, plan: &Plan) -> Result<Committed> {
        let (tree, message) = (plan.merge.tree.clone(), digest(&plan.message));
        let is_same = |made: &Committed| (&made.onto, &made.tree, &made.message) == (&plan.onto, &tree, &message);
        let earlier = self.run.commits()?.into_iter().rfind(is_same);
        let commit = match earlier.and_then(|made| git::commit(&plan.checkout, &made.commit)) {
            Some(commit) => commit,
            None => {
                (self.progress)(Progress::Committing);
                commit::make(self.run, plan, &self.lock)?
            }
        };
        let (onto, branch) = (plan.onto.clone(), plan.branch.clone());
        Ok(Committed { commit, onto, branch, tree, message, is_for_pull_request: plan.pull_request.is_some() })
    }

    /// Returns false if the branch is no longer where the commit was built.
    fn move_branch(&mut self, plan: &Plan, made: &Committed, tree: &str) -> Result<bool> {
        let root = &plan.checkout;
        // The user may have gone on working while the checks ran.
        let overlap = overlap::find(root, &plan.onto, tree, plan.in_place.has_torn_files())?;
        if has_moved(plan) || checkout::operation_under_way(root)?.is_some() {
            return Ok(false);
        }
        if !overlap.in_the_way.is_empty() {
            bail!(Obstacle::Uncommitted { files: overlap.in_the_way }.error(&self.run.id));
        }
        self.run.record(Step::Committed, Value::Null, json!(made), "ok")?;
        overlap.in_place.stage(root)?;
        match checkout::fast_forward(root, &made.commit, self.run, &self.lock) {
            Err(_) if has_moved(plan) => Ok(false),
            Err(error) => {
                let error = Error::from(error);
                self.ends_cleanly &= error.kind == ErrorKind::Conflict;
                Err(error.into())
            }
            Ok(()) => Ok(true),
        }
    }

    fn publish(&mut self, plan: &Plan, planned: &PullRequest, made: &Committed) -> Result<String> {
        self.run.record(Step::Committed, Value::Null, json!(made), "ok")?;
        (self.progress)(Progress::Pushing);
        let (root, PullRequest { remote, head, .. }) = (&plan.checkout, planned);
        // Only a commit of this run's own is ever replaced.
        let (pushed, own) = (remote::tip(root, remote, head)?, self.run.commits()?);
        let expected = pushed.filter(|pushed| own.iter().any(|made| made.commit == *pushed));
        remote::push(root, remote, head, &made.commit, expected.as_deref())?;
        let body = pull_request::body(self.run, &self.run.last_check_runs()?)?;
        pull_request::open(self.run, plan, &PullRequest { body, ..planned.clone() })
    }

    /// From here on, the run builds on the branch's latest commit.
    fn send_back(&mut self, plan: &Plan, reason: String) -> Result<Outcome> {
        self.refuse(missing_commits(self.run, plan)?.as_ref())?;
        let (conflicts, base) = (plan.conflicts.clone(), plan.onto.clone());
        let sides = if conflicts.is_empty() { Vec::new() } else { plan.merge.sides.to_vec() };
        let setback = Setback { reason: redact(&reason), base, conflicts: conflicts.clone(), sides };
        self.run.transition(Step::SentBack, &Input::SendBack(setback))?;
        self.run.start.base.clone_from(&plan.onto);
        Ok(Outcome::SentBack { conflicts, reason: redact(&reason) })
    }

    fn close(&mut self, landed: Landed) -> Result<Outcome> {
        if self.run.landed()?.is_none() {
            self.run.record(Step::Landed, Value::Null, json!(landed), "ok")?;
        }
        let (worktree, start) = (self.run.worktree(), &self.run.start);
        let removed = worktree.remove(&start.root, &start.branch);
        removed.and_then(|()| self.run.remove_references(&self.run.landed_references()?)).map_err(|error| {
            Error::system(format!("the run has landed, but is not tidied up: {error:#}"))
                .hint("Run `twiceshy flow clean`.")
        })?;
        Ok(Outcome::Landed(landed))
    }
}

/// A pull request is merged later, so it does not matter whether its branch moves.
fn has_moved(plan: &Plan) -> bool {
    let now = || (current_branch(&plan.checkout), git::commit(&plan.checkout, "HEAD"));
    plan.pull_request.is_none() && now() != (Some(plan.branch.clone()), Some(plan.onto.clone()))
}

fn conflict_reason(plan: &Plan) -> String {
    let [branch_side, run_side] = &plan.merge.sides;
    let advice = ABOUT_CONFLICTS.replace("{branch}", branch_side).replace("{run}", run_side);
    let (files, explanations) = (first_few(&plan.conflicts), plan.merge.explanations.join("\n"));
    format!("the change conflicts with newer commits of {} in {files}.\n\n{advice}\n{explanations}", plan.branch)
}
