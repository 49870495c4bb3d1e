//! A history and a project in a temporary folder, for this crate's tests.

use std::path::Path;

use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::score::Tally;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::history::{History, Session, SessionName, encode};
use twiceshy_store::{Home, Project, clock};

pub(crate) struct Scratch {
    pub project: Project,
    pub history: History,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("app");
        // This keeps the search for the project's root inside the temporary folder.
        std::fs::create_dir_all(root.join(".git")).unwrap();
        let project = Project::find(&Home { folder: folder.path().join("home"), user: None }, &root, None);
        Self { project, history: History::in_memory().unwrap(), _folder: folder }
    }

    /// Adds a studied conversation in which the agent made these calls, with these results.
    pub(crate) fn add_conversation(&self, days_ago: Millis, tally: &Tally, calls: &[(&str, Status)]) -> Session {
        let mut entries = vec![Entry::Start { transcript: None }];
        for (number, &(command, status)) in calls.iter().enumerate() {
            let (id, cwd, call) = (number.to_string(), self.project.root.clone(), Call::shell(command));
            entries.push(Entry::Call { id: id.clone(), cwd: cwd.clone(), call: call.clone() });
            entries.push(Entry::Result { id, cwd, call, status, excerpt: String::new() });
        }
        let session = self.add_entries(days_ago, entries);
        self.history.save_results(&session, tally, &[]).unwrap();
        session
    }

    /// Adds a conversation that has not been studied.
    pub(crate) fn add_entries(&self, days_ago: Millis, entries: Vec<Entry>) -> Session {
        let at = clock::now() - days_ago * DAY;
        let records: Vec<Record> = entries.into_iter().map(|entry| Record { at, entry }).collect();
        let name = SessionName { agent: "claude", name: &days_ago.to_string(), project: &self.project };
        self.history.add_chunk(&name, Path::new("log"), &records, &encode(&records)).unwrap()
    }
}
