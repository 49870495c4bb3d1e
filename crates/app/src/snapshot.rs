//! Sums over the rules and the history that are worked out when those change, so that a reader need not wait for them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::verdict::RuleKey;
use twiceshy_learn::review::{self, Item};
use twiceshy_reports::story::{Story, stories};
use twiceshy_reports::trends::Trends;
use twiceshy_rules::Rulebook;
use twiceshy_rules::cache::{self, Check, Compiled};
use twiceshy_store::{Project, clock, log};

use crate::explain::SetAsideIndex;
use crate::{App, Result};

/// The history's stamp and today's date. Figures are outdated when either changes.
type HistoryEdition = ((i64, u64), jiff::civil::Date);

/// What has gone on in all projects.
pub struct Activity {
    pub trends: Arc<Trends>,
    pub projects: Vec<Project>,
    /// When each agent last called the hook.
    pub last_calls: Vec<(Agent, Option<Millis>)>,
    edition: HistoryEdition,
}

pub struct ProjectRules {
    pub book: Arc<Rulebook>,
    pub set_aside: Arc<SetAsideIndex>,
    /// The ids that the book has, in any scope.
    pub ids: HashSet<String>,
    pub stories: HashMap<RuleKey, Story>,
    /// Each rule's index in the book and its searchable text. The rules that fire most come first.
    pub ranked: Vec<(usize, String)>,
    pub in_force: usize,
    pub waiting: Vec<Item>,
    project: Project,
    edition: HistoryEdition,
    folders_stamp: u64,
    files_stamp: u64,
}

/// Keeps the latest snapshots, for any number of threads.
pub struct Snapshots {
    /// Its connection tells when the history has changed, and its lock allows one refresh at a time.
    watcher: Mutex<App>,
    activity: Mutex<Arc<Activity>>,
    /// By project id.
    rules: Mutex<HashMap<String, Arc<ProjectRules>>>,
}

/// A snapshot is replaced whole, so a thread that panicked cannot have left one half made.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl Snapshots {
    pub fn new(app: App) -> Result<Self> {
        let project = app.project.clone();
        let activity = Mutex::new(Arc::new(app.activity(None)?));
        let snapshots = Self { watcher: Mutex::new(app), activity, rules: Mutex::default() };
        snapshots.refresh(&project)?;
        Ok(snapshots)
    }

    pub fn activity(&self) -> Arc<Activity> {
        lock(&self.activity).clone()
    }

    /// A file that was added or replaced shows at once, and one that was written in place after the next refresh.
    pub fn rules(&self, project: &Project) -> Result<Arc<ProjectRules>> {
        let known = lock(&self.rules).get(&project.id).cloned();
        match known {
            Some(known) if known.folders_stamp == cache::stamp(project, Check::Folders) => Ok(known),
            _ => self.refresh(project),
        }
    }

    /// Refreshes every project that has been asked for.
    pub fn refresh_all(&self) -> Result<()> {
        let projects: Vec<Project> = lock(&self.rules).values().map(|rules| rules.project.clone()).collect();
        projects.iter().try_for_each(|project| self.refresh(project).map(drop))
    }

    pub fn refresh(&self, project: &Project) -> Result<Arc<ProjectRules>> {
        let app = lock(&self.watcher);
        let activity = Arc::new(app.activity(Some(&self.activity()))?);
        let edition = activity.edition;
        *lock(&self.activity) = activity;

        let folders_stamp = cache::stamp(project, Check::Folders);
        let files_stamp = Compiled::open(project, Check::EveryFile).notes.files;
        let has_same_files =
            |known: &Arc<ProjectRules>| (known.folders_stamp, known.files_stamp) == (folders_stamp, files_stamp);
        let known = lock(&self.rules).get(&project.id).cloned().filter(has_same_files);
        let (book, set_aside) = match known {
            Some(known) if known.edition == edition => return Ok(known),
            Some(known) => (Arc::clone(&known.book), Arc::clone(&known.set_aside)),
            None => {
                let book = Arc::new(Rulebook::load(project));
                (Arc::clone(&book), Arc::new(SetAsideIndex::of(&book)))
            }
        };
        let history = app.stored_history()?;
        let stories = stories(history, project, &book)?;
        let rules = Arc::new(ProjectRules {
            ranked: ranked(&book, &stories),
            in_force: book.in_force().count(),
            waiting: review::waiting(history, project, &book)?,
            project: project.clone(),
            ids: book.rules.iter().map(|listed| listed.source.rule.id.clone()).collect(),
            set_aside,
            book,
            stories,
            edition,
            folders_stamp,
            files_stamp,
        });
        lock(&self.rules).insert(project.id.clone(), Arc::clone(&rules));
        Ok(rules)
    }
}

impl App {
    /// The trends of `known` are kept if the history has not changed since.
    fn activity(&self, known: Option<&Activity>) -> Result<Activity> {
        self.catch_up()?;
        let history = self.stored_history()?;
        let edition = (history.stamp()?, clock::local_date(clock::now()));
        let earlier = known.map(|known| &*known.trends);
        // While the settings have a mistake, the weights stay as they were.
        let weights =
            self.config().map(|config| config.score).or_else(|error| earlier.map(|own| own.weights).ok_or(error))?;
        let trends = match known {
            Some(known) if known.edition == edition && known.trends.weights == weights => Arc::clone(&known.trends),
            _ => Arc::new(Trends::load(history, weights, earlier)?),
        };
        let last_call = |&agent: &Agent| (agent, log::latest_activity(self.home(), agent).map(|(_, at)| at));
        let last_calls = Agent::ALL.iter().map(last_call).collect();
        Ok(Activity { trends, projects: self.home().projects(), last_calls, edition })
    }
}

fn ranked(book: &Rulebook, stories: &HashMap<RuleKey, Story>) -> Vec<(usize, String)> {
    let rules = book.rules.iter().map(|listed| &listed.source.rule);
    let searchable = rules.map(|rule| format!("{} {} {}", rule.id, rule.text, rule.details).to_lowercase());
    let mut ranked: Vec<_> = searchable.enumerate().collect();
    ranked.sort_by_cached_key(|(index, _)| {
        let listed = &book.rules[*index];
        std::cmp::Reverse((listed.in_force(), stories[&listed.source.key()].incidents.len()))
    });
    ranked
}
