//! One run: its folder, its journal, and the state that the journal leads to.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::text::{clip, digest};
use twiceshy_store::{InHome, InProject, Project, clock, files, git};

use crate::evidence::{self, Checks};
use crate::executor::Executor;
use crate::journal::{self, Entry, Journal, Step};
use crate::machine::{Decision, Input, Phase, State};
use crate::stage::{Stage, names};
use crate::worktree::Worktree;

const MAX_REQUEST_BYTES: usize = 64 << 10;
pub(crate) const PATCH: &str = "change.patch";

/// What the user asked for.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub request: String,
    pub executor: String,
    pub command: Option<String>,
    pub timeout_seconds: Option<u32>,
    pub skills: BTreeMap<Stage, Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    /// The user's checkout, whose checks and rules hold.
    pub root: PathBuf,
    pub base: String,
    pub branch: String,
}

pub struct Run {
    pub id: String,
    pub folder: PathBuf,
    pub order: Order,
    pub state: State,
    pub(crate) project: Project,
    pub(crate) start: Start,
    pub(crate) journal: Journal,
    /// Only its holder writes to the journal.
    lock: Option<File>,
}

impl Run {
    pub fn start(project: &Project, order: Order) -> Result<Self> {
        ensure!(!order.request.trim().is_empty(), "the request is empty. Say what is to be built or changed.");
        ensure!(
            order.request.len() <= MAX_REQUEST_BYTES,
            "a request may have at most 64 KiB. Put the rest in a file, and name it."
        );
        ensure!(project.is_git(), "{} is not in a git repository, and a run needs a worktree.", project.root.display());
        let base =
            git::commit(&project.root, "HEAD").context("the repository has no commit to start from. Commit first.")?;
        Executor::new(project, &order.executor, order.command.as_deref(), None)?;

        let words = order.request.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mark = digest(&format!("{} {} {}", clock::now(), std::process::id(), order.request));
        let id =
            words.take(3).map(|word| clip(word, 12)).chain([&mark[..6]]).collect::<Vec<_>>().join("-").to_lowercase();
        let folder = project.path(InProject::Runs).join(&id);
        project.create()?;
        project.home.create(&folder)?;
        let start = Start { root: project.root.clone(), base, branch: format!("twiceshy/{id}") };
        let (journal, lock) = (Journal::open(&folder)?, Some(files::lock(&folder.join("lock"))?));
        let mut run =
            Self { id, folder, order, state: State::default(), project: project.clone(), start, journal, lock };
        run.worktree().create(&project.root, &run.start.branch, &run.start.base)?;
        files::replace(&run.folder.join("request.md"), run.order.request.as_bytes())?;
        run.record(Step::Started, json!(run.order), json!(run.start), "ok")?;
        Ok(run)
    }

    /// The latest first.
    pub fn ids(project: &Project) -> Vec<String> {
        let written = |folder: PathBuf| {
            let journal = folder.join(journal::FILE_NAME).metadata().ok().filter(|journal| journal.len() > 0)?;
            Some((journal.modified().ok()?, folder.file_name()?.to_string_lossy().into_owned()))
        };
        let mut runs: Vec<_> = files::entries(&project.path(InProject::Runs)).into_iter().filter_map(written).collect();
        runs.sort();
        runs.into_iter().rev().map(|(_, id)| id).collect()
    }

    /// For reading. `name` is an id or its beginning, and `None` is the latest run.
    pub fn open(project: &Project, name: Option<&str>) -> Result<Self> {
        let ids = Self::ids(project);
        let fitting: Vec<&String> = ids.iter().filter(|id| name.is_none_or(|name| id.starts_with(name))).collect();
        match (name, &fitting[..]) {
            (None, []) => bail!("this project has no run yet. Begin one with `twiceshy flow start \"REQUEST\"`."),
            (Some(name), []) => bail!("this project has no run `{name}`. `twiceshy flow list` shows them."),
            (None, [id, ..]) | (_, [id]) => Self::load(project, id),
            (Some(name), _) => bail!("`{name}` could be any of: {}", names(fitting)),
        }
    }

    pub(crate) fn load(project: &Project, id: &str) -> Result<Self> {
        let folder = project.path(InProject::Runs).join(id);
        let journal = Journal::open(&folder)?;
        let first = journal.entries.first().with_context(|| format!("the run {id} never began"))?;
        let ordered = journal.entries.iter().rfind(|entry| entry.step == Step::Amended).unwrap_or(first);
        let (order, start): (Order, Start) = (ordered.read(&ordered.input)?, first.read(&first.output)?);
        let mut transitions = journal.entries.iter().filter(|entry| entry.step.is_transition());
        let state = transitions.try_fold(State::default(), |state, entry| state.apply(&entry.read(&entry.input)?))?;
        // The caller may stand in the run's own worktree, whose config an agent could have written.
        let project = Project::find(&project.home, &start.root, None).with_id(&project.id);
        Ok(Self { id: id.to_owned(), folder, order, state, project, start, journal, lock: None })
    }

    /// For changing. It is this process's alone until it is dropped.
    pub fn acquire(project: &Project, name: Option<&str>) -> Result<Self> {
        let Self { id, folder, .. } = Self::open(project, name)?;
        let lock = files::open_for_append(&folder.join("lock"))?;
        // A reader holds the lock for an instant, to see whether anybody else does.
        let is_taken =
            (0..10).any(|_| lock.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok());
        ensure!(
            is_taken,
            "another process is driving the run {id}. Watch it with `twiceshy flow status {id}`, or end that process first: a killed run can be resumed."
        );
        Ok(Self { lock: Some(lock), ..Self::load(project, &id)? })
    }

    pub(crate) fn is_driven_elsewhere(&self) -> bool {
        self.lock.is_none() && File::open(self.folder.join("lock")).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.journal.entries
    }

    /// Why Verification could not start now.
    pub fn obstacle(&self) -> Result<Option<&'static str>> {
        Ok(Checks::load(&self.project)?.obstacle())
    }

    pub fn decide(&mut self, decision: Decision, to: Option<Stage>) -> Result<()> {
        // A run whose worktree is gone can still be given up.
        let seal = if decision == Decision::NoGo { String::new() } else { self.seal()? };
        let input = Input::Decide { decision, to, seal };
        if self.state.apply(&input)?.phase == Phase::Done {
            let worktree = self.worktree();
            files::replace(&self.folder.join(PATCH), &worktree.patch(&self.start.base, &worktree.tree()?)?)?;
        }
        self.transition(Step::Decided, &input)
    }

    /// Changes whichever of these are given, for the rest of the run.
    pub fn amend(&mut self, executor: Option<&str>, command: Option<&str>, timeout_seconds: Option<u32>) -> Result<()> {
        let own = self.order.clone();
        let order = Order {
            executor: executor.map_or(own.executor, str::to_owned),
            command: command.map(str::to_owned).or(own.command),
            timeout_seconds: timeout_seconds.or(own.timeout_seconds),
            ..own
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
        if self.state.has_ended() {
            return Ok(());
        }
        let input = Input::Resume { seal: self.seal()? };
        if self.state.apply(&input)? == self.state { Ok(()) } else { self.transition(Step::Resumed, &input) }
    }

    pub(crate) fn seal(&self) -> Result<String> {
        self.seal_at(&self.worktree().tree()?)
    }

    pub(crate) fn seal_at(&self, tree: &str) -> Result<String> {
        // The rules are held against the diff again only where that could make evidence stale.
        let violations = if self.state.verified.is_some() { evidence::violations(self)? } else { Vec::new() };
        Checks::load(&self.project)?.seal(tree, &violations)
    }

    pub(crate) fn transition(&mut self, step: Step, input: &Input) -> Result<()> {
        let next = self.state.apply(input)?;
        let decided = if let Input::Decide { decision, .. } = input { format!("{decision}: ") } else { String::new() };
        self.record(step, json!(input), json!(next), &format!("{decided}{} at {}", next.phase.word(), next.stage))?;
        self.state = next;
        Ok(())
    }

    pub(crate) fn record(&mut self, step: Step, input: Value, output: Value, result: &str) -> Result<()> {
        ensure!(self.lock.is_some(), "the run was opened for reading");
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

    pub(crate) fn attempt(&self) -> u32 {
        self.entries().last().map_or(0, |entry| entry.attempt)
    }

    pub(crate) fn latest(&self, step: Step, stage: Stage) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.step == step && entry.stage == stage)
    }

    pub(crate) fn attempt_folder(&self, attempt: u32, stage: Stage) -> PathBuf {
        self.folder.join("attempts").join(format!("{attempt:02}-{stage}"))
    }

    pub(crate) fn worktree(&self) -> Worktree {
        Worktree { folder: self.project.home.path(InHome::Worktrees).join(&self.id), run_folder: self.folder.clone() }
    }

    /// All that differs from the commit that the run began at.
    pub fn diff(&self) -> Result<String> {
        let worktree = self.worktree();
        match files::read_if_present(&self.folder.join(PATCH))?.filter(|_| self.state.phase == Phase::Done) {
            Some(approved) => Ok(String::from_utf8_lossy(&approved).into_owned()),
            None => worktree.diff(&self.start.base, &worktree.tree()?),
        }
    }
}
