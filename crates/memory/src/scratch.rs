//! A home and a project in a temporary folder, for this crate's tests.

use std::fs;
use std::path::PathBuf;

use twiceshy_core::fact::{Fact, Kind};
use twiceshy_core::rule::Scope;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::{Home, Project, clock, files};
use twiceshy_system::folders::RealPath;

use crate::facts::{Memory, Occasion, Remembered};

pub(crate) struct Scratch {
    pub project: Project,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir_in(std::env::temp_dir().real_path().unwrap()).unwrap();
        let root = folder.path().join("app");
        // This keeps the search for the project's root inside the temporary folder.
        fs::create_dir_all(root.join(".git")).unwrap();
        let home = Home { folder: folder.path().join("home"), user: None };
        Self { project: Project::find(&home, &root, None), _folder: folder }
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let file = self.project.root.join(name);
        files::replace_cache(&file, text.as_bytes()).unwrap();
        file
    }

    pub(crate) fn add_advice(&self, scope: Scope, id: &str, text: &str) {
        files::replace_cache(&self.project.rules_folder(scope).join(format!("{id}.md")), text.as_bytes()).unwrap();
    }

    pub(crate) fn memory(&self) -> Memory<'_> {
        Memory::new(&self.project, Scope::Private)
    }

    pub(crate) fn remember(&self, fact: &Fact) -> Option<Remembered> {
        self.memory().remember(fact, Occasion::Now, false).unwrap()
    }
}

/// A fact about the project, said `days_ago`.
pub(crate) fn fact(key: &str, text: &str, days_ago: Millis) -> Fact {
    let at = Some(clock::now() - days_ago * DAY);
    Fact { kind: Kind::Project, key: key.into(), is_key_guessed: false, text: text.into(), at }
}
