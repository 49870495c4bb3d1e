//! What the environment says, read once and handed to the libraries as values.

use std::env;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use twiceshy_agents::{ADAPTERS, Adapter, Environment};
use twiceshy_store::history::{self, History};
use twiceshy_store::rules::Rulebook;
use twiceshy_store::{Home, Project};

use crate::commands::Changing;

pub(crate) struct Context {
    pub project: Project,
    pub cwd: PathBuf,
}

impl Context {
    pub(crate) fn new() -> Result<Self> {
        let cwd = env::current_dir().context("cannot find the current directory")?;
        Ok(Self { project: Project::find(&home()?, &cwd, None), cwd })
    }

    pub(crate) fn home(&self) -> &Home {
        &self.project.home
    }

    /// The history, with everything that the hooks have logged so far.
    pub(crate) fn history(&self) -> Result<History> {
        let history = History::open(self.home())?;
        crate::worker::catch_up(&history, &self.project)?;
        Ok(history)
    }

    /// A dry run reads the history if there is one, and creates none.
    pub(crate) fn history_for(&self, mode: Changing) -> Result<History> {
        if mode.dry_run && !self.home().join(history::FILE_NAME).exists() {
            History::in_memory()
        } else {
            History::open(self.home())
        }
    }

    /// `None` without one, and with a warning if it cannot be used.
    pub(crate) fn model(&self) -> Result<Option<twiceshy_embed::Model>> {
        let model = twiceshy_recall::model::open(self.home(), &twiceshy_store::config::Config::load(self.home())?);
        Ok(model.inspect_err(|error| crate::ui::warn(&format!("{error:#}"))).unwrap_or_default())
    }

    /// The rules, with a warning for each file that does not load.
    pub(crate) fn rulebook(&self) -> Rulebook {
        let book = Rulebook::load(&self.project);
        book.problems.iter().for_each(|problem| crate::ui::warn(&problem.to_string()));
        book
    }
}

pub(crate) fn home() -> Result<Home> {
    let user = env::home_dir();
    let chosen =
        env::var_os("TWICESHY_HOME").filter(|folder| !folder.is_empty()).map(std::path::absolute).transpose()?;
    let folder = chosen
        .or_else(|| Some(user.as_ref()?.join(".twiceshy")))
        .context("cannot find your home directory; set TWICESHY_HOME")?;
    Ok(Home { folder, user })
}

pub(crate) fn environment(home: &Home) -> Environment {
    let variables = Environment::NAMES.iter().filter_map(|&name| Some((name, env::var(name).ok()?))).collect();
    Environment { user_home: home.user.clone().unwrap_or_default(), variables, senders: Vec::new() }
}

pub(crate) fn agents_in_use(environment: &Environment) -> Vec<&'static dyn Adapter> {
    ADAPTERS.iter().copied().filter(|adapter| adapter.folder(environment).is_dir()).collect()
}

pub(crate) fn hub() -> String {
    env::var("HF_ENDPOINT")
        .ok()
        .filter(|address| !address.is_empty())
        .unwrap_or_else(|| "https://huggingface.co".into())
}

pub(crate) fn learns_unattended() -> bool {
    env::var_os("TWICESHY_LEARN_UNATTENDED").is_some_and(|value| value == "1")
}

pub(crate) fn may_update() -> bool {
    env::var_os("TWICESHY_AUTO_UPDATE").is_none_or(|value| value != "0")
}

pub(crate) fn require_person() -> Result<()> {
    anyhow::ensure!(
        env::var_os(twiceshy_flow::INSIDE_RUN).is_none(),
        "only a person may do this, and it was asked for from inside a workflow's run."
    );
    Ok(())
}

/// Where the agents that are in use look for the user's skills.
pub(crate) fn skills_folders(environment: &Environment) -> Vec<PathBuf> {
    agents_in_use(environment).iter().map(|adapter| adapter.skills_folder(environment)).collect()
}

/// This binary, by its name on `PATH` if it has one: a package manager's link outlives the version that it points to.
pub(crate) fn binary() -> Result<PathBuf> {
    let real =
        env::current_exe().and_then(|path| path.canonicalize()).context("cannot find this program's own path")?;
    let path = env::var_os("PATH").unwrap_or_default();
    let mut named = env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(real.file_name().unwrap_or_default()));
    Ok(named.find(|candidate| candidate.canonicalize().is_ok_and(|target| target == real)).unwrap_or(real))
}
