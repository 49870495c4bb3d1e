//! A temporary repository with one commit, and a home for it.

use std::path::PathBuf;

use twiceshy_store::{Home, Project, files, git};

pub(super) struct Scratch {
    pub project: Project,
    pub folder: tempfile::TempDir,
}

impl Scratch {
    pub(super) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("app");
        files::replace(&root.join("README.md"), b"An app.\n").unwrap();
        let commit =
            "-c user.name=dev -c user.email=dev@example.com -c commit.gpgsign=false commit --no-verify -m start";
        for command in ["init", "add --all", commit] {
            git::run(&root, &command.split(' ').collect::<Vec<_>>()).unwrap();
        }
        let home = Home { folder: folder.path().join("home"), user: None };
        Self { project: Project::find(&home, &root, None), folder }
    }

    /// `path` is relative to the repository.
    pub(super) fn write(&self, path: &str, text: &str) -> PathBuf {
        let file = self.project.root.join(path);
        files::replace(&file, text.as_bytes()).unwrap();
        file
    }
}
