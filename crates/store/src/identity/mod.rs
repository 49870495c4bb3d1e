//! Knows a project by its repository, so that it follows a move and holds in a second clone.
//!
//! A project's id never changes. The *register* says which checkouts belong to it, and a *link* for each checkout
//! repeats the answer, so that the hook need not work it out. Nothing is written into a repository.

mod address;
mod commits;
mod link;
mod marks;
mod recognise;
mod register;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::address::Address;
pub(crate) use self::link::{Link, Reading};
use self::marks::Marks;
pub(crate) use self::recognise::Effort;
use self::recognise::{Kinship, Newcomer};
pub(crate) use self::register::id_at;
use self::register::{Register, Seen};
use crate::{Home, InHome, InProject, Project, clock, files};

/// A checkout that has been recognised, and that the register has not been told of.
#[derive(Clone, Debug)]
pub(crate) struct Unrecorded {
    pub link: Link,
    /// The main checkout as the caller spelled it.
    pub spelled: PathBuf,
}

/// The id of the project at `main`. Nothing is written.
pub(crate) fn recognise(home: &Home, main: &Path, effort: Effort) -> String {
    Newcomer::at(main).recognise(home, &Register::load(home), effort).0
}

impl Home {
    /// Every project that has been seen, at a checkout that is still there if it has one.
    pub fn projects(&self) -> Vec<Project> {
        let register = Register::load(self);
        let known = |folder: PathBuf| {
            let id = folder.file_name()?.to_str()?;
            let stored = stored_root(&folder).filter(|_| !folder.join(InProject::Merged.name()).exists())?;
            // With only one checkout there is nothing to choose.
            let has_choice = register.of(id).any(|seen| seen.marks.path != stored);
            let present = has_choice.then(|| register.of(id).find_map(Seen::now)).flatten();
            Some(Project::known(self, id, &present.map_or(stored, |marks| marks.path)))
        };
        files::entries(&self.path(InHome::Projects)).into_iter().filter_map(known).collect()
    }

    /// Has each project that is known only by its path learn its repository, if its checkout is still there.
    /// It may be called again at any time.
    pub fn identify_projects(&self) -> Result<()> {
        let register = Register::load(self);
        for project in self.projects() {
            if register.of(&project.id).next().is_none() && project.root.is_dir() {
                project.record(Some(&project.id))?;
            }
        }
        Ok(())
    }
}

impl Project {
    /// Says which repository this is, also on another machine: `host/owner/name`, or without such a remote
    /// `commit:` and the first commit. It holds no path and no credentials. `None` if there is neither.
    pub fn repository(&self) -> Option<String> {
        let now = Marks::read(self.main_checkout());
        let register = Register::load(&self.home);
        let addresses = now.addresses.iter().chain(register.of(&self.id).rev().flat_map(|seen| &seen.marks.addresses));
        for address in addresses {
            if let Address::Hosted(address) = address {
                return Some(address.clone());
            }
        }
        let git_dir = marks::git_dir(self.main_checkout()).filter(|git_dir| !marks::is_shallow(git_dir))?;
        Some(format!("commit:{}", commits::first(&git_dir)?))
    }

    /// Records this checkout if it is new or has changed. The id may change, if another process was quicker to record
    /// another clone. If the home cannot be written, each call recognises the checkout again, which is slow but right.
    pub fn settled(mut self) -> Self {
        if self.unrecorded.is_some()
            && let Ok(id) = self.record(None)
        {
            self.unrecorded = None;
            return self.with_id(&id);
        }
        self
    }

    /// Notes the checkout's latest commits, by which it is known after a move to another file system.
    pub fn note_commits(&self) -> Result<()> {
        let now = Marks::read(self.main_checkout());
        let is_noted = Register::load(&self.home).of(&self.id).any(|seen| seen.until.is_none() && seen.marks == now);
        if is_noted { Ok(()) } else { self.record(Some(&self.id)).map(drop) }
    }

    /// Writes the checkout into the register, and returns its project's id. With `only_as`, nothing is written if the
    /// checkout turns out to belong to another project than that.
    pub(crate) fn record(&self, only_as: Option<&str>) -> Result<String> {
        let (home, main) = (&self.home, self.main_checkout());
        if !main.is_dir() {
            return Ok(self.id.clone());
        }
        let newcomer = Newcomer::at(main);
        let ((id, is_wanted), _lock) = Register::change(home, |register| {
            let (mut id, mut kinship) = newcomer.recognise(home, register, Effort::Full);
            // A project with no checkout in the register has its first one here.
            if let Some(wanted) = only_as
                && register.of(wanted).next().is_none()
                && !matches!(kinship, Kinship::Same(_))
            {
                (id, kinship) = (wanted.to_owned(), Kinship::Stranger);
            }
            let is_wanted = only_as.is_none_or(|wanted| wanted == id);
            if is_wanted {
                enter(home, register, &newcomer, &id, kinship)?;
            }
            Ok((id, is_wanted))
        })?;
        if let Some(Unrecorded { link, spelled }) = self.unrecorded.as_deref().filter(|_| is_wanted) {
            link.write(home, &id, Some(main).filter(|main| main != spelled))?;
        }
        Ok(id)
    }
}

fn enter(home: &Home, register: &mut Register, newcomer: &Newcomer, id: &str, kinship: Kinship) -> Result<()> {
    let (marks, now) = (newcomer.marks.clone(), clock::now());
    let mut entry = match kinship {
        Kinship::Same(known) => register.checkouts[known].clone(),
        Kinship::CloneOf(_) => Seen { project: id.to_owned(), joined: Some(now), ..Seen::default() },
        Kinship::Stranger => Seen { project: id.to_owned(), ..Seen::default() },
    };
    if marks.reflog != entry.marks.reflog || marks.reflog.is_none() {
        entry.commits = newcomer.commits().to_vec();
    }
    let is_replaced = |seen: &Seen| seen.marks.path == marks.path || newcomer.was_moved_from(seen);
    let mut former = Vec::new();
    for (position, seen) in register.checkouts.iter_mut().enumerate() {
        if kinship == Kinship::Same(position) {
            if seen.marks.path != marks.path {
                let left = Marks { path: seen.marks.path.clone(), ..Marks::default() };
                let (until, moved_to) = (seen.until.or(Some(now)), Some(marks.path.clone()));
                former.push(Seen { marks: left, commits: Vec::new(), until, moved_to, ..seen.clone() });
            }
        } else if seen.until.is_none() && is_replaced(seen) {
            seen.until = Some(now);
            if seen.marks.is_same_folder(&marks) {
                // The folder has become another project, and must not be taken for this one if it is moved.
                seen.marks.serial = None;
            }
            link::distrust(home, &seen.project)?;
        }
    }
    entry = Seen { marks, until: None, ..entry };
    let path = entry.marks.path.clone();
    match kinship {
        Kinship::Same(known) => register.checkouts[known] = entry,
        _ => register.checkouts.push(entry),
    }
    if !former.is_empty() {
        // The link at the old path would be believed if the checkout came back.
        link::distrust(home, id)?;
    }
    register.checkouts.extend(former);
    // A checkout that is cloned anew for each job would otherwise leave an entry each time.
    register.checkouts.retain(|seen| seen.until.is_none() || seen.project != id || seen.marks.path != path);
    follow_root(home, register, id)
}

/// Keeps the path in the project's folder at its oldest checkout that is still there.
fn follow_root(home: &Home, register: &Register, id: &str) -> Result<()> {
    let folder = home.path(InHome::Projects).join(id);
    match (stored_root(&folder), register.of(id).find_map(Seen::now)) {
        (Some(stored), Some(present)) if stored != present.path => {
            files::replace(&folder.join(InProject::Root.name()), present.path.to_string_lossy().as_bytes())
        }
        _ => Ok(()),
    }
}

fn stored_root(project_folder: &Path) -> Option<PathBuf> {
    fs::read_to_string(project_folder.join(InProject::Root.name())).ok().map(PathBuf::from)
}

/// JSON cannot hold a path that is not Unicode.
fn storable(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

/// Whether `text` can name a project's folder, and no other.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
