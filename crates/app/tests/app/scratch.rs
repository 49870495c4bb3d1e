use std::cell::Cell;
use std::path::PathBuf;

use twiceshy_agents::adapter;
use twiceshy_app::{App, Host};
use twiceshy_core::event::{Agent, Event, EventKind, Reply};
use twiceshy_core::rule::Scope;
use twiceshy_store::{Home, Project, files};
use twiceshy_system::folders::RealPath;

/// A home and one project in a temporary folder.
///
/// The project is no git repository. In one, a prompt forks to note the state of the working tree, which a process with
/// several threads must not do. Tests that need git drive the binary.
pub(crate) struct Scratch {
    pub project: Project,
    /// The conversation that events belong to, unless they name another.
    pub session: String,
    /// How many tool calls have been tried.
    pub calls: Cell<usize>,
    folder: tempfile::TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir_in(std::env::temp_dir().real_path().unwrap()).unwrap();
        let home = Home { folder: folder.path().join("home/.twiceshy"), user: Some(folder.path().join("home")) };
        let project = project_at(&home, folder.path().join("app"));
        let scratch = Self { project, session: "first".into(), calls: Cell::new(0), folder };
        scratch.configure("");
        scratch
    }

    pub(crate) fn configure(&self, settings: &str) {
        // The learner would be a new process of the test binary.
        let settings = format!("[learn]\nautomatic = false\n{settings}");
        files::replace_cache(&self.project.home.folder.join("config.toml"), settings.as_bytes()).unwrap();
    }

    /// Writes a file of the project.
    pub(crate) fn write(&self, path: &str, content: &str) {
        files::replace_cache(&self.project.root.join(path), content.as_bytes()).unwrap();
    }

    /// A team rule with no check.
    pub(crate) fn advice(&self, id: &str, text: &str) {
        self.write(&format!(".twiceshy/rules/{id}.md"), text);
    }

    /// A new request, as each command and each hook makes one.
    pub(crate) fn app(&self) -> App {
        App::new(self.project.clone(), self.project.root.clone(), Host::SEALED)
    }

    pub(crate) fn app_in_another_project(&self) -> App {
        let project = project_at(&self.project.home, self.folder.path().join("other"));
        App::new(project.clone(), project.root, Host::SEALED)
    }

    /// Writes a rule's file as a person would.
    pub(crate) fn write_rule(&self, scope: Scope, id: &str, front_matter: &str) -> PathBuf {
        let file = self.project.rules_folder(scope).join(format!("{id}.md"));
        files::replace_cache(&file, format!("---\n{front_matter}\n---\nFollow {id}.\n").as_bytes()).unwrap();
        file
    }

    pub(crate) fn hook(&self, agent: Agent, session: &str, kind: EventKind) -> Reply {
        let mut event = Event {
            session: session.into(),
            cwd: self.project.root.clone(),
            transcript: None,
            took: None,
            subagent: None,
            kind,
        };
        self.app().without_catching_up().respond(adapter(agent), &mut event).unwrap()
    }

    /// The rules in force, as `scope:id`.
    pub(crate) fn in_force(&self) -> Vec<String> {
        self.app().rulebook().in_force().map(|source| source.key().to_string()).collect()
    }
}

fn project_at(home: &Home, root: PathBuf) -> Project {
    std::fs::create_dir_all(&root).unwrap();
    Project::find(home, &root, None)
}
