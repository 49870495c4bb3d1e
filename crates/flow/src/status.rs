//! Where a run stands and what it needs next, for the command line and the dashboard.

use std::cmp::Ordering;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use twiceshy_core::{Error, Millis};
use twiceshy_store::Project;

use crate::cause::Cause;
use crate::consent::{Change, FLAG};
use crate::evidence::{CheckRun, Checks};
use crate::journal::Step;
use crate::landing::Landed;
use crate::machine::{Decision, Phase, RunState, Setback, State};
use crate::run::Run;
use crate::stage::Stage;

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    pub stage: Stage,
    pub state: RunState,
    pub request: String,
    pub executor: String,
    pub has_landed: bool,
    /// When the journal was last written.
    #[serde(skip)]
    pub at: Millis,
    /// Whether a process is driving the run. One that is `running` without it was interrupted.
    #[serde(skip)]
    pub is_driven: bool,
    #[serde(skip)]
    pub awaits_landing: bool,
}

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    /// What the person should do next, with the command for it.
    pub next: String,
    #[serde(skip)]
    pub need: Need,
    /// What the agent has asked, if the run waits for an answer.
    pub question: Option<String>,
    pub landed: Option<Landed>,
    /// Another process is landing the run.
    pub is_landing: bool,
    /// Why the last landing gave up.
    pub landing_failure: Option<String>,
    /// Why a landing sent the run back, until Implementation has dealt with it.
    #[serde(skip)]
    pub sent_back: Option<Setback>,
    /// The git reference under which `flow clean` has kept the run's work.
    pub kept_as: Option<String>,
    /// Why the run cannot go on.
    pub blocker: Option<String>,
    pub decisions: Vec<Decision>,
    pub stages: Vec<StageStatus>,
    pub evidence: Vec<Evidence>,
    pub cautions: Vec<String>,
    pub notes: Vec<crate::notes::Note>,
    /// The changes to checks and tests, to which the last go needs an explicit yes.
    pub consent: Vec<Change>,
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// Another process is running the stage.
    Waiting,
    Resuming,
    Approval,
    LastDecision,
    /// The evidence is stale.
    Reverifying,
    /// The run is blocked, or its worktree cannot be read.
    Unblocking,
    /// The run is done, and its change has not landed.
    Applying,
    /// The run has landed, or was given up.
    Nothing,
}

#[derive(Serialize)]
pub struct StageStatus {
    pub stage: Stage,
    pub status: StageState,
    pub attempts: usize,
    pub summary: Option<String>,
    pub artefact: Option<PathBuf>,
    /// Whether the dry-run executor wrote the artefact.
    pub is_placeholder: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StageState {
    Passed,
    /// The stage failed its gate, and the run went on.
    Failed,
    /// The stage is not on this run's route.
    Skipped,
    Pending,
    /// The run is at this stage, which is shown in the run's own state.
    #[serde(untagged)]
    Current(RunState),
}

impl StageState {
    fn of(stage: Stage, run: &State, has_failed: bool) -> Self {
        let finished = if has_failed { Self::Failed } else { Self::Passed };
        if !run.route.contains(&stage) {
            return Self::Skipped;
        }
        match stage.cmp(&run.stage) {
            Ordering::Less => finished,
            Ordering::Equal if matches!(run.phase, Phase::LastDecision | Phase::Done) => finished,
            Ordering::Equal => Self::Current(run.phase.run_state()),
            Ordering::Greater => Self::Pending,
        }
    }
}

impl fmt::Display for StageState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => f.pad("passed"),
            Self::Failed => f.pad("failed"),
            Self::Skipped => f.pad("skipped"),
            Self::Pending => f.pad("pending"),
            Self::Current(state) => state.fmt(f),
        }
    }
}

#[derive(Serialize)]
pub struct Evidence {
    #[serde(flatten)]
    pub check: CheckRun,
    /// Whether the check is still configured, and ran on the files as they are now.
    pub is_fresh: bool,
}

/// The project's runs, latest first. A run that cannot be read is an error in its place.
pub fn list(project: &Project, limit: usize) -> Vec<Result<Summary>> {
    Run::ids(project).iter().take(limit).map(|id| Run::load(project, id).map(|run| Summary::of(&run))).collect()
}

impl Summary {
    pub fn of(run: &Run) -> Self {
        Self {
            id: run.id.clone(),
            stage: run.state.stage,
            state: run.state.phase.run_state(),
            request: run.order.request.clone(),
            executor: run.order.executor.clone(),
            has_landed: run.last(Step::Landed).is_some(),
            at: run.entries().last().map_or(0, |entry| entry.at),
            is_driven: run.is_driven_elsewhere(),
            awaits_landing: run.awaits_landing(),
        }
    }
}

impl Status {
    pub fn of(run: &Run) -> Result<Self> {
        let (state, worktree, checks) = (&run.state, run.worktree(), Checks::load(&run.project)?);
        let check_runs = run.last_check_runs()?;
        let is_done = state.phase == Phase::Done;
        let is_at_work = run.is_driven_elsewhere() && state.phase == Phase::Running;

        // An accepted change stays accepted, whatever becomes of the worktree. And while a stage is at work, hashing
        // the files is only worth its time if there is evidence to compare them with.
        let skips_files = is_done || (is_at_work && check_runs.is_empty());
        let (mut tree, mut worktree_error) = (String::new(), None);
        if !skips_files {
            match worktree.tree() {
                Ok(current) => tree = current,
                Err(_) if state.has_ended() || is_at_work => {}
                Err(error) => worktree_error = Some(as_blocker(error)),
            }
        }
        let has_fingerprint = state.verified.is_some() && !state.has_ended() && !tree.is_empty();
        let fingerprint = if has_fingerprint { run.fingerprint_at(&tree).unwrap_or_default() } else { String::new() };
        // What keeps the files from being read is named by the landing.
        let is_edited_after_go = run.awaits_landing()
            && !run.is_driven_elsewhere()
            && run.edits_after_go().is_ok_and(|files| !files.is_empty());
        let is_mended = were_checks_mended(run, &checks);
        let need = match state.phase {
            Phase::Done if is_edited_after_go => Need::Reverifying,
            Phase::Done if run.awaits_landing() => Need::Applying,
            Phase::Done | Phase::Stopped => Need::Nothing,
            _ if is_at_work => Need::Waiting,
            _ if worktree_error.is_some() => Need::Unblocking,
            _ if state.is_stale(&fingerprint) => Need::Reverifying,
            Phase::Running => Need::Resuming,
            Phase::Approval => Need::Approval,
            Phase::LastDecision => Need::LastDecision,
            Phase::Blocked if is_mended => Need::Resuming,
            Phase::Blocked => Need::Unblocking,
        };
        let evidence = |check: CheckRun| Evidence {
            is_fresh: (is_done && !is_edited_after_go)
                || (check.tree == tree && checks.commands.contains(&check.command)),
            check,
        };
        let blocked_by = if state.phase == Phase::Blocked && !is_mended { state.reason.clone() } else { None };
        let consent = run.consent_at(&tree)?;
        Ok(Self {
            summary: Summary::of(run),
            next: next_step(run, need, consent.iter().any(|change| !change.is_accepted)),
            need,
            question: run.question(),
            landed: run.landed()?,
            is_landing: run.awaits_landing() && run.is_driven_elsewhere(),
            landing_failure: run.landing_failure(),
            sent_back: run.setbacks()?.pop().filter(|setback| state.reason.as_ref() == Some(&setback.reason)),
            kept_as: run.kept_work(),
            blocker: worktree_error.or(blocked_by),
            decisions: if need == Need::Waiting { Vec::new() } else { state.legal(&fingerprint) },
            stages: Stage::all().map(|stage| StageStatus::of(run, stage)).collect(),
            evidence: check_runs.into_iter().map(evidence).collect(),
            cautions: cautions(run)?,
            notes: run.notes(),
            consent,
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

/// Whether the run is blocked for a fault of its checks that they no longer have.
fn were_checks_mended(run: &Run, checks: &Checks) -> bool {
    let is_mended = |cause: &Cause| match cause {
        Cause::NoChecks | Cause::UntrustedChecks => true,
        Cause::CheckCannotStart(command) => !checks.commands.contains(command),
        _ => false,
    };
    run.state.phase == Phase::Blocked
        && checks.obstacle().is_none()
        && run.setback().is_some_and(|setback| setback.causes.iter().all(is_mended))
}

/// A blocker is one line with no full stop at its end, like the reasons that gates give.
fn as_blocker(error: anyhow::Error) -> String {
    let error = Error::from(error);
    match error.hint {
        Some(hint) => format!("{}. {}", error.cause, hint.trim_end_matches('.')),
        None => error.cause,
    }
}

/// Edits that an interruption set aside, and the cautions of each gate so far.
fn cautions(run: &Run) -> Result<Vec<String>> {
    let in_words = |(stage, cause): (Option<Stage>, Cause)| match stage {
        Some(stage) => format!("{stage}: {cause}"),
        None => cause.to_string(),
    };
    Ok(run.cautions()?.into_iter().map(in_words).collect())
}

impl StageStatus {
    fn of(run: &Run, stage: Stage) -> Self {
        let result = run.latest(Step::ResultSubmitted, stage).map(|entry| &entry.output);
        let attempts = run.entries().iter().filter(|entry| entry.step == Step::ContractBuilt && entry.stage == stage);
        let artefact = run.folder.join(stage.contract().artefact);
        Self {
            stage,
            status: StageState::of(stage, &run.state, run.has_failed(stage)),
            attempts: attempts.count(),
            summary: result.and_then(|output| output["answer"]["summary"].as_str()).map(str::to_owned),
            artefact: if artefact.exists() { Some(artefact) } else { None },
            is_placeholder: result.is_some_and(|output| output["is_placeholder"] == true),
        }
    }
}

fn next_step(run: &Run, need: Need, lacks_a_yes: bool) -> String {
    let (id, stage) = (&run.id, run.state.stage);
    let resume = format!("twiceshy flow resume {id} --auto");
    match need {
        Need::Waiting => format!("Wait: {stage} is at work. Watch it with: twiceshy flow status {id}"),
        Need::Resuming if run.state.phase == Phase::Blocked => format!("The checks are set up now. Go on: {resume}"),
        Need::Resuming => format!("Go on with {stage}: {resume}"),
        Need::Approval => {
            format!("Read it with `twiceshy flow show {id}`, then: twiceshy flow decide {id} go|no-go|rework")
        }
        Need::LastDecision if lacks_a_yes => format!(
            "Look at `twiceshy flow diff {id}`, then: twiceshy flow decide {id} go {FLAG} (or no-go, or rework --to STAGE)"
        ),
        Need::LastDecision => {
            format!("Look at `twiceshy flow diff {id}`, then: twiceshy flow decide {id} go|no-go|rework --to STAGE")
        }
        Need::Unblocking if run.question().is_some() => format!("Answer the agent: twiceshy flow answer {id} \"TEXT\""),
        Need::Reverifying => {
            format!("The files, the checks or the rules have changed, so the evidence is stale. Verify again: {resume}")
        }
        Need::Unblocking if run.has_spent_its_rounds() => format!(
            "Have the agent try again: twiceshy flow decide {id} rework --to Implementation. \
             Or mend it yourself in {}, and verify that: {resume}",
            run.worktree().folder.display()
        ),
        Need::Unblocking => {
            format!("Mend the cause, then: {resume}. Or send it back: twiceshy flow decide {id} rework --to STAGE")
        }
        Need::Applying if run.is_driven_elsewhere() => {
            format!("Wait: it is landing. Watch it with: twiceshy flow status {id}")
        }
        Need::Applying if lacks_a_yes => format!("Its landing needs your yes: twiceshy flow decide {id} go {FLAG}"),
        Need::Applying if run.is_mid_landing() => {
            format!("Its landing was interrupted. Finish it: twiceshy flow land {id}")
        }
        Need::Applying => {
            format!("Commit it on your branch: twiceshy flow land {id} (or with --pr, open a pull request)")
        }
        Need::Nothing if !run.is_closed() && run.worktree().exists() => {
            format!(
                "Nothing. Its work is still in {}. To tidy up: twiceshy flow clean {id}",
                run.worktree().folder.display()
            )
        }
        Need::Nothing if run.worktree().folder.exists() => format!("Finish tidying up: twiceshy flow clean {id}"),
        Need::Nothing => match run.kept_work().filter(|_| run.state.phase == Phase::Stopped) {
            Some(reference) => format!("Nothing. To have its work back: git branch NAME {reference}"),
            None => "Nothing.".into(),
        },
    }
}
