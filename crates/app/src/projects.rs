//! The projects whose lessons `coach --global` compares.

use std::path::Path;

use twiceshy_core::{Error, Mode};
use twiceshy_store::Project;

use crate::{App, Result};

impl App {
    pub fn listed_projects(&self) -> Vec<Project> {
        self.home().projects().into_iter().filter(Project::is_listed).collect()
    }

    /// Puts the project around `folder` on the list, or takes it off.
    pub fn set_project_listed(&self, folder: &Path, is_listed: bool, mode: Mode) -> Result<Project> {
        let folder = self.resolve(folder);
        let project = Project::find(self.home(), &folder, None);
        // A checkout that has been deleted can still be taken off the list.
        let exists = if is_listed { folder.is_dir() } else { project.folder.exists() };
        if !exists {
            let error = Error::not_found(format!("there is no project at {}", folder.display()));
            return Err(error.hint("`twiceshy project list` shows them."));
        }
        if mode == Mode::Apply {
            project.set_listed(is_listed)?;
        }
        Ok(project)
    }
}
