//! The real project, as the judge sees it. Whatever costs time is fetched only when a rule asks.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use twiceshy_core::event::Agent;
use twiceshy_core::record::Record;
use twiceshy_judge::paths::with_slashes;
use twiceshy_judge::{Branch, Case, FileState, Uncommitted, World};
use twiceshy_system::folders::RealPath;

use crate::checkout::Checkout;
use crate::conversation::turn_changes::TurnChanges;
use crate::conversation::windows::Windows;
use crate::log::Log;
use crate::{Project, case, files, git};

pub struct Disk<'a> {
    project: &'a Project,
    /// The conversation is in another project, and only this call reaches into this one.
    is_visited: bool,
    agent: Option<Agent>,
    log: Option<&'a Log>,
    case: OnceCell<Case>,
    records: OnceCell<Vec<Record>>,
    status: OnceCell<Option<Vec<git::Checkout>>>,
    uncommitted: OnceCell<Vec<Uncommitted>>,
    turn_changes: OnceCell<Option<TurnChanges>>,
    changed_by_scripts: OnceCell<Vec<Uncommitted>>,
}

impl<'a> Disk<'a> {
    pub fn new(project: &'a Project, agent: Option<Agent>, log: Option<&'a Log>) -> Self {
        let (records, status, uncommitted, turn_changes, changed_by_scripts) = Default::default();
        let case = project.known_case.map_or_else(OnceCell::new, OnceCell::from);
        Self {
            project,
            is_visited: false,
            agent,
            log,
            case,
            records,
            status,
            uncommitted,
            turn_changes,
            changed_by_scripts,
        }
    }

    /// What has changed in the working tree during this turn. `None`, without running git, if no call of the turn
    /// could have changed a file unseen.
    pub fn turn_changes(&self) -> Option<&TurnChanges> {
        let find = || {
            let log = self.log.filter(|_| self.project.is_git())?;
            let windows = Windows::of_this_turn(log, self)?;
            Some(TurnChanges::find(self.project, log, &windows, self.status(), self))
        };
        self.turn_changes.get_or_init(find).as_ref()
    }

    fn status(&self) -> Option<&[git::Checkout]> {
        let ask = || self.project.is_git().then(|| git::status(&self.project.root, git::Untracked::EachFile))?;
        self.status.get_or_init(ask).as_deref()
    }

    fn with_its_time(&self, name: &str) -> Uncommitted {
        let path = self.project.root.join(name);
        Uncommitted { modified: files::modified(&path), path }
    }

    /// The same conversation's view of another project.
    pub fn visiting<'p>(&self, project: &'p Project) -> Disk<'p>
    where
        'a: 'p,
    {
        // A passing visit is not worth a look at the file system.
        let case = project.known_case.unwrap_or_else(|| self.case()).into();
        Disk { is_visited: true, case, ..Disk::new(project, self.agent, self.log) }
    }

    /// For judging a diff, which has to stand on its own.
    pub fn without_working_tree(self) -> Self {
        Self { uncommitted: Vec::new().into(), ..self }
    }
}

impl World for Disk<'_> {
    fn root(&self) -> &Path {
        &self.project.root
    }

    fn case(&self) -> Case {
        *self.case.get_or_init(|| case::of_folder(&self.project.root))
    }

    fn inside<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let case = self.case();
        case.below(&self.project.root, path).or_else(|| case.below(self.project.real_root()?, path))
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let as_spelt = self.case().below(&self.project.root, path).map(with_slashes);
        if as_spelt.as_ref().is_some_and(|relative| !relative.contains("worktree")) {
            return as_spelt;
        }
        // The path may be in another worktree of this repository, or reach this one through a symlink.
        let existing = path.ancestors().find(|folder| folder.is_dir())?;
        let real = existing.real_path().ok()?.join(path.strip_prefix(existing).ok()?);
        let owner = Project::touched(&self.project.home, &real);
        if owner.id == self.project.id
            && let Some(relative) = self.case().below(&owner.root, &real)
        {
            return Some(with_slashes(relative));
        }
        as_spelt.or_else(|| self.inside(&real).map(with_slashes))
    }

    fn home(&self) -> Option<&Path> {
        self.project.home.user.as_deref()
    }

    fn own_folder(&self) -> Option<&Path> {
        Some(&self.project.home.folder)
    }

    fn read(&self, path: &Path) -> FileState {
        files::read_state(path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn entries(&self, folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn answers_for(&self, folder: Option<&Path>) -> bool {
        folder.and_then(|folder| self.project.owns(folder)).unwrap_or(!self.is_visited)
    }

    fn checkout(&self, folder: &Path) -> Option<PathBuf> {
        Checkout::around(folder).next().map(|checkout| checkout.root.to_owned())
    }

    fn branch(&self, folder: &Path) -> Branch {
        let branch = Checkout::around(folder).next().and_then(|checkout| checkout.branch());
        branch.map_or(Branch::Unknown, Branch::Named)
    }

    fn is_among(&self, agents: &[Agent]) -> bool {
        self.agent.is_some_and(|agent| agents.contains(&agent))
    }

    fn records(&self) -> &[Record] {
        self.records.get_or_init(|| self.log.map(Log::recent).unwrap_or_default())
    }

    fn uncommitted(&self) -> &[Uncommitted] {
        self.uncommitted.get_or_init(|| {
            let dirty = self.status().into_iter().flatten().flat_map(|checkout| &checkout.dirty);
            dirty.map(|file| self.with_its_time(&file.name)).collect()
        })
    }

    fn committed(&self, on_branch: bool) -> Vec<PathBuf> {
        let Some(first) = self.records().first().filter(|_| self.project.is_git()) else { return Vec::new() };
        let ask = |arguments: &[&str]| git::run(&self.project.root, arguments).ok();
        let since = format!("--since=@{}", first.at / 1000);
        let mut names = ask(&["log", "-z", "--format=", "--name-only", "--no-merges", &since]).unwrap_or_default();
        if on_branch {
            let ranges = ["origin/HEAD...", "main...", "master..."];
            names.extend(ranges.iter().find_map(|range| ask(&["diff", "-z", "--name-only", range, "--"])));
        }
        names.split('\0').filter(|name| !name.is_empty()).map(|name| self.project.root.join(name)).collect()
    }

    fn changed_by_scripts(&self) -> &[Uncommitted] {
        self.changed_by_scripts.get_or_init(|| {
            let names = self.turn_changes().into_iter().flat_map(TurnChanges::files_of_the_agent);
            names.map(|name| self.with_its_time(name)).collect()
        })
    }
}
