//! Each operation of twiceshy, once. The hook, the commands, the MCP server and the dashboard decode a request, call a
//! method of [`App`], and render its result.
//!
//! Nothing here prints or asks a person. An operation that needs consent comes in two steps: one that returns a plan,
//! and one that applies it.

pub mod adopt;
pub mod allow;
pub mod audit;
mod background;
pub mod check;
pub mod compile;
mod conversation;
pub mod corrections;
pub mod demo;
pub mod doctor;
pub mod explain;
mod findings;
mod host;
mod housekeeping;
pub mod import;
pub mod ingest;
pub mod install;
pub mod jobs;
mod landing;
pub mod learn;
pub mod memory;
pub mod moving;
pub mod packs;
pub mod projects;
pub mod proposals;
pub mod rehearsal;
pub mod replays;
pub mod rules;
pub mod run_checks;
mod search;
mod second_thoughts;
mod settings;
mod share;
mod skills;
pub mod snapshot;
pub mod splits;
mod stats;
pub mod teach;
pub mod team;
mod update;
mod upgrade;
pub mod verify;
pub mod walk;
pub mod workflow;

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

pub use conversation::{LONGEST_WAIT_SECONDS, fault_reply};
pub use host::Host;
use twiceshy_core::{Error, Mode};
use twiceshy_rules::Rulebook;
use twiceshy_store::config::Config;
use twiceshy_store::history::History;
use twiceshy_store::{Home, Project};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Is told how much there is to do, and how much of that is done.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// One request's view of a project. A server makes a new one for each request.
pub struct App {
    pub project: Project,
    pub cwd: PathBuf,
    pub host: Host,
    history: OnceCell<History>,
    /// An empty history, for a dry run that must leave no trace.
    throwaway_history: OnceCell<History>,
    is_caught_up: Cell<bool>,
}

impl App {
    /// For the project around `cwd`.
    pub fn at(home: &Home, cwd: PathBuf, host: Host) -> Self {
        Self::new(Project::find(home, &cwd, None), cwd, host)
    }

    pub fn new(project: Project, cwd: PathBuf, host: Host) -> Self {
        let (history, throwaway_history, is_caught_up) = Default::default();
        Self { project, cwd, host, history, throwaway_history, is_caught_up }
    }

    /// The same project, with nothing of the history read yet.
    pub fn for_a_new_request(&self) -> Self {
        Self::new(self.project.clone(), self.cwd.clone(), self.host)
    }

    /// For a caller that must not wait for the learner: the hook, and a page of the dashboard.
    pub fn without_catching_up(self) -> Self {
        self.is_caught_up.set(true);
        self
    }

    pub fn home(&self) -> &Home {
        &self.project.home
    }

    pub fn config(&self) -> Result<Config> {
        Ok(Config::load(self.home())?)
    }

    /// The rules, with a warning for each file that does not load.
    pub fn rulebook(&self) -> Rulebook {
        let book = Rulebook::load(&self.project);
        book.problems.iter().for_each(|problem| self.warn(problem));
        book
    }

    /// The history, with everything that the hooks have logged so far.
    fn history(&self) -> Result<&History> {
        let history = self.stored_history()?;
        if !self.is_caught_up.replace(true) {
            self.catch_up()?;
        }
        Ok(history)
    }

    /// The history as it is on the disk.
    fn stored_history(&self) -> Result<&History> {
        opened(&self.history, || Ok(History::open(self.home())?.read_from(&self.project)))
    }

    /// A dry run reads the history if there is one, and creates none.
    fn history_to_read(&self, mode: Mode) -> Result<&History> {
        if History::exists(self.home()) { self.stored_history() } else { self.history_to_write(mode) }
    }

    /// A dry run writes into a history that is thrown away.
    fn history_to_write(&self, mode: Mode) -> Result<&History> {
        match mode {
            Mode::Apply => self.stored_history(),
            Mode::DryRun => opened(&self.throwaway_history, History::in_memory),
        }
    }

    /// A path that the user typed.
    fn resolve(&self, path: &Path) -> PathBuf {
        twiceshy_judge::absolute(&self.cwd, path)
    }

    fn warn(&self, problem: impl std::fmt::Display) {
        (self.host.warn)(&format!("{problem:#}"));
    }
}

fn opened(cell: &OnceCell<History>, open: impl FnOnce() -> anyhow::Result<History>) -> Result<&History> {
    if let Some(history) = cell.get() {
        return Ok(history);
    }
    let history = open()?;
    Ok(cell.get_or_init(|| history))
}
