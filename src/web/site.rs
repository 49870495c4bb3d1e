//! What all requests share: where the dashboard was started, and the latest snapshots.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::Result;
use twiceshy_agents::Adapter;
use twiceshy_app::audit::Audits;
use twiceshy_app::replays::Replays;
use twiceshy_app::snapshot::Snapshots;
use twiceshy_app::{App, Host};
use twiceshy_rules::Rulebook;
use twiceshy_store::{Home, Project};

use super::notices::Notices;
use super::waiting::Counts;
use crate::ui;

const REFRESH: Duration = Duration::from_secs(2);
/// Counting in every project takes at most one part in this many of the time.
const REST_AFTER_COUNTING: u32 = 10;
/// The branch and the instruction files have a small part in the room for memory, and no stamp.
const ROOM_HOLDS_FOR: Duration = Duration::from_secs(10);

/// The site, which cannot be opened while `config.toml` is broken. The server runs all the same, to say so.
pub(super) struct Server {
    pub home: Home,
    state: Mutex<(App, Option<Arc<Site>>)>,
}

impl Server {
    pub(super) fn new(app: App) -> Self {
        Self { home: app.home().clone(), state: Mutex::new((app, None)) }
    }

    pub(super) fn site(&self) -> Result<Arc<Site>> {
        let (app, opened) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        app.config()?;
        if let Some(site) = opened {
            return Ok(Arc::clone(site));
        }
        let site = Arc::new(Site::new(app.for_a_new_request())?);
        site.counts.refresh_all(&site);
        site.keep_current();
        Ok(Arc::clone(opened.insert(site)))
    }
}

pub(super) struct Site {
    /// The project that the dashboard was started in.
    pub project: Project,
    cwd: PathBuf,
    host: Host,
    pub snapshots: Snapshots,
    pub audits: Audits,
    pub replays: Replays,
    pub notices: Notices,
    pub counts: Counts,
    /// By project id and agent.
    rooms: Mutex<HashMap<(String, &'static str), Room>>,
}

struct Room {
    units: usize,
    book: Weak<Rulebook>,
    since: Instant,
}

impl Site {
    pub(super) fn new(app: App) -> Result<Self> {
        let (project, cwd, host) = (app.project.clone(), app.cwd.clone(), app.host);
        let (audits, replays, notices, counts, rooms) = Default::default();
        Ok(Self { project, cwd, host, snapshots: Snapshots::new(app)?, audits, replays, notices, counts, rooms })
    }

    /// For one request about `project`. The pages show problems themselves, so no warning goes to the terminal.
    pub(super) fn app(&self, project: &Project) -> App {
        let cwd = if project.id == self.project.id { &self.cwd } else { &project.root };
        App::new(project.clone(), cwd.clone(), Host { warn: |_| {}, ..self.host }).without_catching_up()
    }

    /// The room that the rules leave for the memory. It is kept, because working it out takes every rule.
    pub(super) fn room_for_memory(&self, app: &App, adapter: &dyn Adapter, book: &Arc<Rulebook>) -> Result<usize> {
        let mut rooms = self.rooms.lock().unwrap_or_else(PoisonError::into_inner);
        let (key, latest) = ((app.project.id.clone(), adapter.agent().as_str()), Arc::downgrade(book));
        if let Some(room) =
            rooms.get(&key).filter(|room| room.book.ptr_eq(&latest) && room.since.elapsed() < ROOM_HOLDS_FOR)
        {
            return Ok(room.units);
        }
        let units = app.room_for_memory(adapter, book)?;
        rooms.insert(key, Room { units, book: latest, since: Instant::now() });
        Ok(units)
    }

    fn keep_current(self: &Arc<Self>) {
        let site = Arc::clone(self);
        std::thread::spawn(move || {
            loop {
                let began = Instant::now();
                site.counts.refresh_all(&site);
                site.notices.drop_expired();
                std::thread::sleep(REFRESH.max(began.elapsed() * REST_AFTER_COUNTING));
            }
        });
        let site = Arc::clone(self);
        std::thread::spawn(move || {
            let mut last_error = None;
            loop {
                std::thread::sleep(REFRESH);
                let error = site.snapshots.refresh_all().err().map(|error| error.to_string());
                if error != last_error
                    && let Some(error) = &error
                {
                    ui::warn(error);
                }
                last_error = error;
            }
        });
    }
}
