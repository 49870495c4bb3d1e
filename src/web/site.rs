//! The data that the pages are made from.
//!
//! Work that grows with the rules or the history is done when they change, so that no request waits for it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use twiceshy_agents::Environment;
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_learn::review::{self, Item};
use twiceshy_learn::story::{Story, stories};
use twiceshy_learn::trends::Trends;
use twiceshy_store::config::Config;
use twiceshy_store::history::History;
use twiceshy_store::rules::Rulebook;
use twiceshy_store::rules::cache::{self, Check, Compiled};
use twiceshy_store::{Project, files, log};

use crate::{ui, upkeep, worker};

const REFRESH: Duration = Duration::from_secs(2);

pub(crate) struct Site {
    /// The project that the dashboard was started in.
    pub(super) project: Project,
    pub(super) cwd: PathBuf,
    pub(super) environment: Environment,
    /// The connection that tells when the history has changed. Its lock allows one refresh at a time.
    watcher: Mutex<History>,
    activity: Mutex<Option<Arc<Activity>>>,
    shelves: Mutex<HashMap<String, Arc<Shelf>>>,
    message: Mutex<Option<String>>,
}

/// The history's stamp and today's date. Cached figures are outdated when either changes.
type Edition = ((i64, u64), jiff::civil::Date);

pub(super) struct Activity {
    pub trends: Arc<Trends>,
    pub projects: Vec<Project>,
    pub last_calls: Vec<(Agent, Option<Millis>)>,
    edition: Edition,
}

/// One project's rules.
pub(super) struct Shelf {
    pub book: Arc<Rulebook>,
    pub stories: HashMap<String, Story>,
    /// Each rule's index in the book and its searchable text. The rules that fire most come first.
    pub ranked: Vec<(usize, String)>,
    pub in_force: usize,
    pub waiting: Vec<Item>,
    project: Project,
    edition: Edition,
    folders: u64,
    files: u64,
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl Site {
    pub(crate) fn new(project: Project, cwd: PathBuf, environment: Environment) -> Result<Self> {
        let watcher = Mutex::new(History::open(&project.home)?);
        let (activity, shelves, message) = Default::default();
        let site = Self { project, cwd, environment, watcher, activity, shelves, message };
        site.refresh(&site.project)?;
        Ok(site)
    }

    pub(super) fn keep_current(self: &Arc<Self>) {
        let site = Arc::clone(self);
        std::thread::spawn(move || {
            let mut last_error = None;
            loop {
                std::thread::sleep(REFRESH);
                let projects: Vec<Project> = held(&site.shelves).values().map(|shelf| shelf.project.clone()).collect();
                let error =
                    projects.iter().find_map(|project| site.refresh(project).err()).map(|error| format!("{error:#}"));
                if error != last_error
                    && let Some(error) = &error
                {
                    ui::warn(error);
                }
                last_error = error;
            }
        });
    }

    pub(super) fn activity(&self) -> Arc<Activity> {
        held(&self.activity).clone().expect("it is refreshed when the site is made")
    }

    /// A file that was added or replaced shows at once, and one that was written in place at the next refresh.
    pub(super) fn shelf(&self, project: &Project) -> Result<Arc<Shelf>> {
        let known = held(&self.shelves).get(&project.id).cloned();
        known
            .filter(|shelf| shelf.folders == cache::stamp(project, Check::Folders))
            .map_or_else(|| self.refresh(project), Ok)
    }

    /// Refreshes everything after a form has changed something. The next page shows the message, once.
    pub(super) fn changed(&self, project: &Project, message: String) {
        let compiled = twiceshy_recall::compile::refresh(project)
            .map(|files| files.iter().map(|file| upkeep::refreshed(file)).collect());
        let notes: Vec<String> = self.refresh(project).and(compiled).unwrap_or_else(|error| vec![format!("{error:#}")]);
        *held(&self.message) = Some([vec![message], notes].concat().join(" "));
    }

    pub(super) fn take_message(&self) -> Option<String> {
        held(&self.message).take()
    }

    fn refresh(&self, project: &Project) -> Result<Arc<Shelf>> {
        let (history, home) = (held(&self.watcher), &project.home);
        worker::catch_up(&history, &self.project)?;
        let edition = (history.stamp()?, files::local_date(files::now()));
        let known = held(&self.activity).clone().filter(|activity| activity.edition == edition);
        let trends = match known {
            Some(activity) => Arc::clone(&activity.trends),
            None => Arc::new(Trends::load(&history, Config::load(home)?.score)?),
        };
        let last_calls =
            Agent::ALL.iter().map(|&agent| (agent, log::latest_activity(home, agent).map(|(_, at)| at))).collect();
        *held(&self.activity) = Some(Arc::new(Activity { trends, projects: home.projects(), last_calls, edition }));

        let (folders, files) =
            (cache::stamp(project, Check::Folders), Compiled::open(project, Check::EveryFile).notes.files);
        let known = held(&self.shelves)
            .get(&project.id)
            .cloned()
            .filter(|shelf| (shelf.folders, shelf.files) == (folders, files));
        if let Some(shelf) = known.as_ref().filter(|shelf| shelf.edition == edition) {
            return Ok(Arc::clone(shelf));
        }
        let book = known.map_or_else(|| Arc::new(Rulebook::load(project)), |shelf| Arc::clone(&shelf.book));
        let (stories, waiting) = (stories(&history, project, &book)?, review::waiting(&history, project, &book)?);
        let rules = book.rules.iter().map(|listed| &listed.source.rule);
        let mut ranked: Vec<_> = rules
            .map(|rule| format!("{} {} {}", rule.id, rule.text, rule.details).to_lowercase())
            .enumerate()
            .collect();
        ranked.sort_by_cached_key(|(at, _)| {
            std::cmp::Reverse((book.rules[*at].in_force(), stories[&book.rules[*at].source.rule.id].incidents.len()))
        });
        let in_force = book.in_force().count();
        let shelf = Arc::new(Shelf {
            book,
            stories,
            ranked,
            in_force,
            waiting,
            project: project.clone(),
            edition,
            folders,
            files,
        });
        held(&self.shelves).insert(project.id.clone(), Arc::clone(&shelf));
        Ok(shelf)
    }
}
