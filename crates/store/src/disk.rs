//! The real project, as the judge sees it. Whatever costs time is fetched only when a rule asks.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use twiceshy_core::event::Agent;
use twiceshy_core::record::Record;
use twiceshy_judge::{FileState, MAX_FILE_BYTES, Uncommitted, World};

use crate::log::Log;
use crate::{Project, clock, git};

pub struct Disk<'a> {
    project: &'a Project,
    agent: Option<Agent>,
    log: Option<&'a Log>,
    records: OnceCell<Vec<Record>>,
    uncommitted: OnceCell<Vec<Uncommitted>>,
}

impl<'a> Disk<'a> {
    pub fn new(project: &'a Project, agent: Option<Agent>, log: Option<&'a Log>) -> Self {
        Self { project, agent, log, records: OnceCell::new(), uncommitted: OnceCell::new() }
    }

    /// For judging a diff, which has to stand on its own.
    pub fn without_working_tree(self) -> Self {
        Self { uncommitted: Vec::new().into(), ..self }
    }
}

pub(crate) fn read_file(path: &Path) -> FileState {
    match fs::metadata(path) {
        Err(_) => FileState::Missing,
        // Reading a pipe or a device could wait for ever.
        Ok(metadata) if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES as u64 => FileState::Opaque,
        Ok(_) => fs::read(path).map_or(FileState::Opaque, FileState::from_bytes),
    }
}

impl World for Disk<'_> {
    fn root(&self) -> &Path {
        &self.project.root
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let below = |root: &Path, path: &Path| Some(path.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/"));
        if let Some(relative) = below(&self.project.root, path).filter(|relative| !relative.contains("worktree")) {
            return Some(relative);
        }
        // Another worktree of this repository, or this one reached through a symlink.
        let existing = path.ancestors().find(|folder| folder.is_dir())?;
        let real = fs::canonicalize(existing).ok()?.join(path.strip_prefix(existing).ok()?);
        let owner = Project::find(&self.project.home, &real, None);
        below(&owner.root, &real).filter(|_| owner.id == self.project.id).or_else(|| below(&self.project.root, path))
    }

    fn home(&self) -> Option<&Path> {
        self.project.home.user.as_deref()
    }

    fn own_folder(&self) -> Option<&Path> {
        Some(&self.project.home.folder)
    }

    fn read(&self, path: &Path) -> FileState {
        read_file(path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn is_on_branch(&self, fits: &dyn Fn(&str) -> bool) -> bool {
        self.project.branch().is_some_and(|branch| fits(&branch))
    }

    fn is_among(&self, agents: &[Agent]) -> bool {
        self.agent.is_some_and(|agent| agents.contains(&agent))
    }

    fn records(&self) -> &[Record] {
        self.records.get_or_init(|| self.log.map(Log::recent).unwrap_or_default())
    }

    fn uncommitted(&self) -> &[Uncommitted] {
        self.uncommitted.get_or_init(|| {
            let paths = git::Status::start(self.project)
                .and_then(git::Status::finish)
                .map(|tree| tree.dirty)
                .unwrap_or_default();
            let describe = |name: String| {
                let path = self.project.root.join(name);
                Uncommitted {
                    modified: fs::metadata(&path).and_then(|metadata| metadata.modified()).ok().map(clock::millis),
                    path,
                }
            };
            paths.into_iter().map(describe).collect()
        })
    }
}
