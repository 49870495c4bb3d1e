//! What all requests share: where the dashboard was started, and the latest snapshots.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use twiceshy_app::audit::Audits;
use twiceshy_app::replays::Replays;
use twiceshy_app::snapshot::Snapshots;
use twiceshy_app::{App, Host};
use twiceshy_store::Project;

use crate::ui;

const REFRESH: Duration = Duration::from_secs(2);

pub(super) struct Site {
    /// The project that the dashboard was started in.
    pub project: Project,
    cwd: PathBuf,
    host: Host,
    pub snapshots: Snapshots,
    pub audits: Audits,
    pub replays: Replays,
    message: Mutex<Option<String>>,
}

impl Site {
    pub(super) fn new(app: App) -> Result<Self> {
        let (project, cwd, host) = (app.project.clone(), app.cwd.clone(), app.host);
        let (audits, replays, message) = Default::default();
        Ok(Self { project, cwd, host, snapshots: Snapshots::new(app)?, audits, replays, message })
    }

    /// For one request about `project`. The pages show problems themselves, so no warning goes to the terminal.
    pub(super) fn app(&self, project: &Project) -> App {
        let cwd = if project.id == self.project.id { &self.cwd } else { &project.root };
        App::new(project.clone(), cwd.clone(), Host { warn: |_| {}, ..self.host }).without_catching_up()
    }

    pub(super) fn keep_current(self: &Arc<Self>) {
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

    /// Refreshes everything after a form has changed something. The next page shows the message, once.
    pub(super) fn changed(&self, app: &App, message: String) {
        let refreshed = app.refresh_instructions();
        let notes = self.snapshots.refresh(&app.project).and(refreshed).unwrap_or_else(|error| vec![error.to_string()]);
        if let Ok(mut slot) = self.message.lock() {
            *slot = Some([vec![message], notes].concat().join(" "));
        }
    }

    pub(super) fn take_message(&self) -> Option<String> {
        self.message.lock().ok()?.take()
    }
}
