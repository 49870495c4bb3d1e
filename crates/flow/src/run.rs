//! One run: its folder, its journal, and the state that the journal leads to.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_core::text::{clip, digest, one_line};
use twiceshy_store::{InHome, InProject, MASK, Project, clock, files, git, redact};

use crate::evidence::{self, CheckRun, Checks};
use crate::executor::Executor;
use crate::journal::{self, Entry, Journal, Step};
use crate::landing;
use crate::layer::Layer;
use crate::machine::{Decision, Input, Phase, State};
use crate::stage::Stage;
use crate::text::comma_separated;
use crate::worktree::{self, Worktree};

const MAX_REQUEST_BYTES: usize = 64 << 10;
const LOCK_FILE: &str = "lock";
const LOCK_TRIES: usize = 10;
const PAUSE_BETWEEN_LOCK_TRIES: Duration = Duration::from_millis(20);

/// What the user asked a run to do, and with which executor and skills.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub request: String,
    pub executor: String,
    pub command: Option<String>,
    pub timeout_seconds: Option<u32>,
    pub skills: BTreeMap<Stage, Vec<String>>,
}

/// Where in the repository a run began.
#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    /// The user's checkout, whose checks and rules apply to the run.
    pub root: PathBuf,
    /// The commit that the run builds on. A landing that sends the run back replaces it with a newer one.
    pub base: String,
    pub branch: String,
    /// The user's branch at the time.
    #[serde(default)]
    pub began_on: Option<String>,
}

pub struct Run {
    pub id: String,
    pub folder: PathBuf,
    pub order: Order,
    pub state: State,
    pub(crate) project: Project,
    pub(crate) start: Start,
    journal: Journal,
    /// The run's lock, which a process needs to write to the journal. `None` if the run was opened for reading.
    lock: Option<File>,
}

impl Run {
    /// The run only ever has the request with its secrets masked.
    pub fn start(project: &Project, order: Order) -> Result<Self> {
        validate_request(&order.request)?;
        order.command.as_deref().map(require_no_secret).transpose()?;
        let order = Order { request: redact(&order.request), ..order };
        if !project.is_git() {
            let cause = format!("{} is not in a git repository, and a run needs a worktree", project.root.display());
            return Err(Error::invalid(cause).into());
        }
        let base = git::commit(&project.root, "HEAD")
            .context(Error::invalid("the repository has no commit to start from").hint("Commit first."))?;
        // An unknown or untrusted executor is refused before anything is created.
        Executor::new(project, &order.executor, order.command.as_deref(), None)?;

        let id = new_id(&order.request);
        let folder = project.path(InProject::Runs).join(&id);
        project.create()?;
        project.home.create(&folder)?;
        let (branch, began_on) = (format!("twiceshy/{id}"), current_branch(&project.root));
        let start = Start { root: project.root.clone(), base, branch, began_on };
        let (journal, lock) = (Journal::open(&folder)?, Some(files::lock(&folder.join(LOCK_FILE))?));
        let mut run =
            Self { id, folder, order, state: State::default(), project: project.clone(), start, journal, lock };
        run.worktree().create(&project.root, &run.start.branch, &run.start.base)?;
        files::replace(&run.folder.join("request.md"), run.order.request.as_bytes())?;
        run.record(Step::Started, json!(run.order), json!(run.start), "ok")?;
        Ok(run)
    }

    /// The ids of the project's runs, the one whose journal was written last first.
    pub(crate) fn ids(project: &Project) -> Vec<String> {
        let mut runs = Vec::new();
        for folder in files::entries(&project.path(InProject::Runs)) {
            // A run that was killed before its first entry is left out.
            if let Ok(journal) = folder.join(journal::FILE_NAME).metadata()
                && journal.len() > 0
                && let (Ok(written), Some(id)) = (journal.modified(), folder.file_name())
            {
                runs.push((written, id.to_string_lossy().into_owned()));
            }
        }
        runs.sort();
        runs.into_iter().rev().map(|(_, id)| id).collect()
    }

    /// Opens a run for reading. `name` is an id or its beginning, and `None` means the latest run.
    pub fn open(project: &Project, name: Option<&str>) -> Result<Self> {
        let mut ids = Self::ids(project);
        ids.retain(|id| id.starts_with(name.unwrap_or_default()));
        let error = match (name, &ids[..]) {
            (None, [id, ..]) | (_, [id]) => return Self::load(project, id),
            (None, []) => Error::not_found("this project has no run yet")
                .hint("Begin one with `twiceshy flow start \"REQUEST\"`."),
            (Some(name), []) => {
                Error::not_found(format!("this project has no run `{name}`")).hint("`twiceshy flow list` shows them.")
            }
            (Some(name), _) => Error::invalid(format!("`{name}` could be any of: {}", comma_separated(&ids))),
        };
        Err(error.into())
    }

    pub(crate) fn load(project: &Project, id: &str) -> Result<Self> {
        let folder = project.path(InProject::Runs).join(id);
        let journal = Journal::open(&folder)?;
        let first = journal.entries.first().with_context(|| format!("the run {id} never began"))?;
        let last_order = journal.entries.iter().rfind(|entry| entry.step == Step::Amended).unwrap_or(first);
        let (order, start): (Order, Start) = (last_order.read(&last_order.input)?, first.read(&first.output)?);
        let mut state = State::default();
        for entry in journal.entries.iter().filter(|entry| entry.step.is_transition()) {
            state = state.apply(&entry.read(&entry.input)?)?;
        }
        // The caller may be inside the run's worktree, whose config an agent can write. Use the user's checkout.
        let project = project.in_checkout_once_at(&start.root);
        let start = Start { root: project.root.clone(), ..start };
        let mut run = Self { id: id.to_owned(), folder, order, state, project, start, journal, lock: None };
        if let Some(setback) = run.setbacks()?.pop() {
            run.start.base = setback.base;
        }
        run.worktree().follow(&run.start.root);
        Ok(run)
    }

    /// Opens a run for changing it. No other process can do so until the returned value is dropped.
    pub fn acquire(project: &Project, name: Option<&str>) -> Result<Self> {
        let Self { id, folder, .. } = Self::open(project, name)?;
        let lock = files::open_for_append(&folder.join(LOCK_FILE))?;
        // One failure proves nothing, because `is_driven_elsewhere` holds the lock for an instant.
        for _ in 0..LOCK_TRIES {
            if lock.try_lock().is_ok() {
                // The journal is read again, because it may have grown before the lock was taken.
                return Ok(Self { lock: Some(lock), ..Self::load(project, &id)? });
            }
            std::thread::sleep(PAUSE_BETWEEN_LOCK_TRIES);
        }
        let hint = format!(
            "Watch it with `twiceshy flow status {id}`, or end that process first: a killed run can be resumed."
        );
        Err(Error::conflict(format!("another process is driving the run {id}")).hint(hint).into())
    }

    pub(crate) fn is_driven_elsewhere(&self) -> bool {
        self.lock.is_none() && File::open(self.folder.join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.journal.entries
    }

    /// Why Verification could not start now.
    pub fn obstacle(&self) -> Result<Option<crate::cause::Cause>> {
        Ok(Checks::load(&self.project)?.obstacle())
    }

    pub fn decide(&mut self, decision: Decision, to: Option<Stage>) -> Result<()> {
        if decision == Decision::Rework && self.awaits_landing() {
            // An illegal rework must not cost the go.
            self.state_for_rework()?.apply(&Input::Decide { decision, to, fingerprint: String::new() })?;
            self.reopen()?;
        }
        // No-go needs no fingerprint, so that a run whose worktree is gone can still be given up.
        let needs_none = decision == Decision::NoGo || self.state.has_ended();
        let fingerprint = if needs_none { String::new() } else { self.fingerprint()? };
        let input = Input::Decide { decision, to, fingerprint };
        if self.state.apply(&input)?.phase == Phase::Done {
            let worktree = self.worktree();
            self.require_consent(&worktree.tree()?)?;
            // An earlier go may have left its patch, or the note that stands for one.
            files::remove_if_present(&self.approved_patch())?;
            files::remove_if_present(&self.approved_patch().with_extension(worktree::NOTE_EXTENSION))?;
            worktree.keep_change(&self.approved_patch(), &self.start.base, &worktree.tree()?)?;
        }
        self.transition(Step::Decided, &input)
    }

    /// Changes the executor, its command or the time limit for the rest of the run. `None` keeps a setting.
    pub fn amend(&mut self, executor: Option<&str>, command: Option<&str>, timeout_seconds: Option<u32>) -> Result<()> {
        command.map(require_no_secret).transpose()?;
        let old = self.order.clone();
        let order = Order {
            executor: executor.map_or(old.executor, str::to_owned),
            command: command.map(str::to_owned).or(old.command),
            timeout_seconds: timeout_seconds.or(old.timeout_seconds),
            ..old
        };
        if order != self.order {
            Executor::new(&self.project, &order.executor, order.command.as_deref(), None)?;
            self.record(Step::Amended, json!(order), Value::Null, "ok")?;
            self.order = order;
        }
        Ok(())
    }

    /// Lifts a block, and goes back to Verification if the evidence is stale.
    pub fn resume(&mut self) -> Result<()> {
        if self.state.phase == Phase::Done && !self.edits_after_go()?.is_empty() {
            self.reopen()?;
        }
        if self.state.has_ended() {
            return Ok(());
        }
        let input = Input::Resume { fingerprint: self.fingerprint()? };
        if self.state.apply(&input)? == self.state { Ok(()) } else { self.transition(Step::Resumed, &input) }
    }

    /// Whether the run has had its last go, and has not landed.
    pub fn awaits_landing(&self) -> bool {
        self.state.phase == Phase::Done && self.last(Step::Landed).is_none()
    }

    /// Until a change has landed, rework is still possible, and withdraws the go.
    pub(crate) fn state_for_rework(&self) -> Result<State> {
        Ok(if self.awaits_landing() { self.state.apply(&Input::Reopen)? } else { self.state.clone() })
    }

    /// Withdraws the last go.
    fn reopen(&mut self) -> Result<()> {
        ensure!(self.landed_unrecorded()?.is_none(), Error::conflict(format!("the run {} has landed", self.id)));
        if let Some(kept) = self.kept_for_worktree() {
            let tree = git::run(&self.start.root, &["rev-parse", &format!("{kept}^{{tree}}")])?;
            self.put_worktree_at(&self.start.base, tree.trim(), worktree::Undone::Interrupted)?;
        } else if self.is_mid_landing() || self.is_closed() || !self.worktree().exists() {
            self.return_to_approved(worktree::Undone::Interrupted)?;
        }
        self.transition(Step::Reopened, &Input::Reopen)
    }

    fn fingerprint(&self) -> Result<String> {
        self.fingerprint_at(&self.worktree().tree()?)
    }

    pub(crate) fn fingerprint_at(&self, tree: &str) -> Result<String> {
        // Checking the diff against the rules is slow, and matters only if there is evidence that could be stale.
        let violations = if self.state.verified.is_some() { self.violations()? } else { Vec::new() };
        Checks::load(&self.project)?.fingerprint(tree, &violations)
    }

    pub(crate) fn violations(&self) -> Result<Vec<String>> {
        let broken_rules = evidence::violations(&self.project, &self.worktree(), &self.start.base)?;
        Ok([landing::left_in(self)?, broken_rules].concat())
    }

    /// The checks that were run last, for Verification or for a landing.
    pub(crate) fn last_check_runs(&self) -> Result<Vec<CheckRun>> {
        let ran_checks = |entry: &&Entry| {
            entry.step == Step::LandingVerified
                || (entry.step, entry.stage) == (Step::ContextBuilt, Stage::Verification)
        };
        match self.entries().iter().rfind(ran_checks) {
            Some(entry) => entry.read(&entry.output["check_runs"]),
            None => Ok(Vec::new()),
        }
    }

    /// The layers that `stage` may change in this run.
    pub(crate) fn layers_of(&self, stage: Stage) -> Vec<Layer> {
        let mut layers = stage.contract().layers.to_vec();
        // Implementation may change governance files only if Route said beforehand that the request is about them.
        if stage == Stage::Implementation
            && let Some(route) = self.latest(Step::ResultSubmitted, Stage::Route)
            && let Some(expected) = route.output["answer"]["layers"].as_array()
            && expected.contains(&json!(Layer::L4))
        {
            layers.push(Layer::L4);
        }
        layers
    }

    /// Feeds `input` to the state machine, and records the state that it leads to.
    pub(crate) fn transition(&mut self, step: Step, input: &Input) -> Result<()> {
        let next = self.state.apply(input)?;
        let decided = if let Input::Decide { decision, .. } = input { format!("{decision}: ") } else { String::new() };
        self.record(
            step,
            json!(input),
            json!(next),
            &format!("{decided}{} at {}", next.phase.run_state(), next.stage),
        )?;
        self.state = next;
        Ok(())
    }

    pub(crate) fn record(&mut self, step: Step, input: Value, output: Value, result: &str) -> Result<()> {
        ensure!(self.lock.is_some(), "the run was opened for reading");
        // Building the contract is the first step of a new attempt.
        let attempt = self.attempt() + u32::from(step == Step::ContractBuilt);
        self.journal.append(Entry {
            at: clock::now(),
            step,
            stage: self.state.stage,
            attempt,
            input,
            output,
            result: result.into(),
        })
    }

    /// The number of the latest attempt, or 0 before the first.
    pub(crate) fn attempt(&self) -> u32 {
        self.entries().last().map_or(0, |entry| entry.attempt)
    }

    pub(crate) fn latest(&self, step: Step, stage: Stage) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.step == step && entry.stage == stage)
    }

    pub(crate) fn last(&self, step: Step) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.step == step)
    }

    /// The document that the stage wrote last.
    pub fn artefact(&self, stage: Stage) -> Result<String> {
        let file = self.folder.join(stage.contract().artefact);
        ensure!(file.exists(), Error::not_found(format!("{stage} has written nothing in the run {}", self.id)));
        files::read_text(&file)
    }

    pub(crate) fn attempt_folder(&self, attempt: u32, stage: Stage) -> PathBuf {
        self.folder.join("attempts").join(format!("{attempt:02}-{stage}"))
    }

    pub(crate) fn worktree(&self) -> Worktree {
        Worktree { folder: self.project.home.path(InHome::Worktrees).join(&self.id), run_folder: self.folder.clone() }
    }

    /// The file that holds the change once a person has accepted it, unless the change has a secret in it.
    pub(crate) fn approved_patch(&self) -> PathBuf {
        self.folder.join("change.patch")
    }

    /// The two sides of the accepted change, if only the repository has it.
    pub(crate) fn approved_in_git(&self) -> Result<Option<(String, String)>> {
        if self.state.phase == Phase::Done { worktree::sides_kept_for(&self.approved_patch()) } else { Ok(None) }
    }
}

/// `None` on a detached head.
pub(crate) fn current_branch(root: &Path) -> Option<String> {
    let head = git::run(root, &["symbolic-ref", "--quiet", "HEAD"]).ok()?;
    head.trim().strip_prefix("refs/heads/").map(str::to_owned)
}

fn validate_request(request: &str) -> Result<(), Error> {
    if request.trim().is_empty() {
        return Err(Error::invalid("the request is empty").hint("Say what is to be built or changed."));
    }
    if request.len() > MAX_REQUEST_BYTES {
        return Err(Error::invalid("a request may have at most 64 KiB").hint("Put the rest in a file, and name it."));
    }
    Ok(())
}

/// For an executor's command or a check, which is stored to be run later. With a mask in it, it would be another command.
pub fn require_no_secret(command: &str) -> Result<(), Error> {
    let masked = redact(command);
    if masked == command {
        return Ok(());
    }
    let cause = format!("the command would be stored, and holds a secret: {}", one_line(&masked, 200));
    Err(Error::invalid(cause).hint("Export the secret in your shell, whose environment the command gets."))
}

/// The first three words of the request and a unique suffix, such as `add-a-version-3fa9c1`.
fn new_id(request: &str) -> String {
    let request = request.replace(MASK, " ");
    let words = request.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut parts: Vec<&str> = words.take(3).map(|word| clip(word, 12)).collect();
    let unique = digest(&format!("{} {} {request}", clock::now(), std::process::id()));
    parts.push(&unique[..6]);
    parts.join("-").to_lowercase()
}
