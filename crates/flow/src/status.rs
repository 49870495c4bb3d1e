//! A run as a person wants to see it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use twiceshy_core::Millis;
use twiceshy_store::Project;

use crate::evidence::{CheckRun, Checks};
use crate::journal::Step;
use crate::machine::{Decision, Phase};
use crate::run::{PATCH, Run};
use crate::stage::Stage;
use crate::worktree::INTERRUPTED;

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    pub stage: Stage,
    pub state: &'static str,
    pub request: String,
    pub executor: String,
    #[serde(skip)]
    pub at: Millis,
}

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    /// What the person should do next, with the command for it.
    pub next: String,
    #[serde(skip)]
    pub need: Need,
    pub blocker: Option<String>,
    pub decisions: Vec<Decision>,
    pub stages: Vec<StageStatus>,
    pub evidence: Vec<Evidence>,
    pub cautions: Vec<String>,
    pub folder: PathBuf,
    pub worktree: PathBuf,
    pub branch: String,
    /// Goes up with each entry of the journal.
    #[serde(skip)]
    pub revision: usize,
    /// The git tree that the evidence was compared with. It is empty if the files were not looked at.
    #[serde(skip)]
    tree: String,
}

/// What a run needs from a person.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Another process is running the stage.
    Patience,
    Resuming,
    Approval,
    LastDecision,
    /// The evidence is stale.
    Reverifying,
    /// The run is blocked, or its worktree cannot be read.
    Mending,
    /// The run is done, and its change has not been merged.
    Applying,
    Nothing,
}

#[derive(Serialize)]
pub struct StageStatus {
    pub stage: Stage,
    /// `passed`, `skipped`, `pending`, or the run's own state.
    pub status: &'static str,
    pub attempts: usize,
    pub summary: Option<String>,
    pub artefact: Option<PathBuf>,
    pub is_placeholder: bool,
}

#[derive(Serialize)]
pub struct Evidence {
    #[serde(flatten)]
    pub check: CheckRun,
    pub is_fresh: bool,
}

/// The project's runs, latest first. A run that cannot be read is an error in its place.
pub fn list(project: &Project, limit: usize) -> Vec<Result<Summary>> {
    Run::ids(project).iter().take(limit).map(|id| Run::load(project, id).map(|run| Summary::of(&run))).collect()
}

impl Summary {
    fn of(run: &Run) -> Self {
        Self {
            id: run.id.clone(),
            stage: run.state.stage,
            state: run.state.phase.word(),
            request: run.order.request.clone(),
            executor: run.order.executor.clone(),
            at: run.entries().last().map_or(0, |entry| entry.at),
        }
    }
}

/// The checks that were run for the last Verification.
pub(crate) fn check_runs(run: &Run) -> Result<Vec<CheckRun>> {
    run.latest(Step::ContextBuilt, Stage::Verification)
        .map_or(Ok(Vec::new()), |entry| entry.read(&entry.output["check_runs"]))
}

impl Status {
    pub fn of(run: &Run) -> Result<Self> {
        let (state, worktree, checks) = (&run.state, run.worktree(), Checks::load(&run.project)?);
        let runs = check_runs(run)?;
        // What was approved stays approved, whatever becomes of the worktree.
        let is_settled = state.phase == Phase::Done;
        let is_at_work = run.is_driven_elsewhere() && state.phase == Phase::Running;
        let seen = if is_settled || is_at_work && runs.is_empty() { Ok(String::new()) } else { worktree.tree() };
        let trouble = match &seen {
            Err(error) if !state.has_ended() && !is_at_work => Some(format!("{error:#}")),
            _ => None,
        };
        let tree = seen.unwrap_or_default();
        let has_seal = state.verified.is_some() && !state.has_ended() && !tree.is_empty();
        let seal = if has_seal { run.seal_at(&tree).unwrap_or_default() } else { String::new() };
        let need = match state.phase {
            Phase::Done => Need::Applying,
            Phase::Stopped => Need::Nothing,
            _ if is_at_work => Need::Patience,
            _ if trouble.is_some() => Need::Mending,
            _ if state.is_stale(&seal) => Need::Reverifying,
            Phase::Running => Need::Resuming,
            Phase::Approval => Need::Approval,
            Phase::LastDecision => Need::LastDecision,
            Phase::Blocked => Need::Mending,
        };
        let evidence = |check: CheckRun| Evidence {
            is_fresh: is_settled || check.tree == tree && checks.commands.contains(&check.command),
            check,
        };
        let blocked_by = if state.phase == Phase::Blocked { state.reason.clone() } else { None };
        Ok(Self {
            summary: Summary::of(run),
            next: next_step(run, need),
            need,
            blocker: trouble.or(blocked_by),
            decisions: if need == Need::Patience { Vec::new() } else { state.legal(&seal) },
            stages: Stage::all().map(|stage| StageStatus::of(run, stage)).collect(),
            evidence: runs.into_iter().map(evidence).collect(),
            cautions: cautions(run)?,
            folder: run.folder.clone(),
            worktree: worktree.folder,
            branch: run.start.branch.clone(),
            revision: run.entries().len(),
            tree,
        })
    }

    /// The diff of the same files that the evidence was compared with.
    pub fn diff(&self, run: &Run) -> Result<String> {
        if self.tree.is_empty() { run.diff() } else { run.worktree().diff(&run.start.base, &self.tree) }
    }
}

/// Edits that an interruption set aside, and the cautions of each gate so far.
fn cautions(run: &Run) -> Result<Vec<String>> {
    let mut cautions = Vec::new();
    for patch in run.worktree().set_aside(INTERRUPTED) {
        cautions.push(format!("a stage was interrupted, and began again without the edits in {}", patch.display()));
    }
    let reached = run.state.route.iter().filter(|stage| **stage <= run.state.stage);
    for entry in reached.filter_map(|stage| run.latest(Step::GateEvaluated, *stage)) {
        let of_gate: Vec<String> = entry.read(&entry.output["cautions"])?;
        cautions.extend(of_gate.iter().map(|caution| format!("{}: {caution}", entry.stage)));
    }
    Ok(cautions)
}

impl StageStatus {
    fn of(run: &Run, stage: Stage) -> Self {
        let (state, result) = (&run.state, run.latest(Step::ResultSubmitted, stage).map(|entry| &entry.output));
        let status = match stage.cmp(&state.stage) {
            _ if !state.route.contains(&stage) => "skipped",
            std::cmp::Ordering::Less => "passed",
            std::cmp::Ordering::Equal if matches!(state.phase, Phase::LastDecision | Phase::Done) => "passed",
            std::cmp::Ordering::Equal => state.phase.word(),
            std::cmp::Ordering::Greater => "pending",
        };
        Self {
            stage,
            status,
            attempts: run
                .entries()
                .iter()
                .filter(|entry| entry.step == Step::ContractBuilt && entry.stage == stage)
                .count(),
            summary: result.and_then(|output| output["answer"]["summary"].as_str()).map(str::to_owned),
            artefact: Some(run.folder.join(stage.contract().artefact)).filter(|file| file.exists()),
            is_placeholder: result.is_some_and(|output| output["is_placeholder"] == true),
        }
    }
}

fn next_step(run: &Run, need: Need) -> String {
    let (id, stage) = (&run.id, run.state.stage);
    let quoted = |path: &Path| twiceshy_core::text::single_quoted(&path.to_string_lossy());
    let resume = format!("twiceshy flow resume {id} --auto");
    match need {
        Need::Patience => format!("Wait: {stage} is at work. Watch it with: twiceshy flow status {id}"),
        Need::Resuming => format!("Go on with {stage}: {resume}"),
        Need::Approval => {
            format!(
                "Read {}, then: twiceshy flow decide {id} go|no-go|rework",
                run.folder.join(stage.contract().artefact).display()
            )
        }
        Need::LastDecision => format!(
            "Look at the change in {}, then: twiceshy flow decide {id} go|no-go|rework --to STAGE",
            run.worktree().folder.display()
        ),
        Need::Reverifying => {
            format!("The files, the checks or the rules have changed, so the evidence is stale. Verify again: {resume}")
        }
        Need::Mending => {
            format!("Mend the cause, then: {resume}. Or send it back: twiceshy flow decide {id} rework --to STAGE")
        }
        Need::Applying if run.folder.join(PATCH).metadata().is_ok_and(|patch| patch.len() == 0) => {
            "Nothing: the run changed no file.".into()
        }
        // From a subfolder, `git apply` would skip the files outside it without a word.
        Need::Applying => format!(
            "Nothing has been merged. To take the change: git -C {} apply {}",
            quoted(&run.start.root),
            quoted(&run.folder.join(PATCH))
        ),
        Need::Nothing if !run.worktree().folder.exists() => "Nothing.".into(),
        Need::Nothing => format!("Nothing. Its work is still in {}", run.worktree().folder.display()),
    }
}
