//! Knows a project by its repository, so that it follows a move and holds in a second clone.
//!
//! A project's id never changes. The *register* says which checkouts belong to it, and a *link* for each checkout
//! repeats the answer, so that the hook need not work it out. Nothing is written into a repository.

mod address;
mod commits;
mod entry;
mod link;
mod marks;
mod membership;
mod merge;
mod moves;
mod recognise;
mod register;
mod relatives;
mod split;
mod taught;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::address::Address;
pub(crate) use self::link::{Link, Reading};
use self::marks::Marks;
pub use self::merge::{Merge, MergeState, MovedFact, UNDO_DAYS};
pub use self::moves::Moves;
pub(crate) use self::recognise::Effort;
use self::recognise::{Kinship, Newcomer};
pub(crate) use self::register::id_at;
use self::register::{Register, Seen};
pub use self::relatives::{KnownCheckout, Likeness, Neighbours};
pub use self::split::Split;
pub use self::taught::{Claim, Taught, Teaching};
use crate::history::History;
use crate::{Home, InHome, InProject, Project, files};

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
            // The home may be a folder in which another program has projects too.
            let id = folder.file_name()?.to_str().filter(|name| register::is_id(name))?;
            let stored = stored_root(&folder).filter(|_| !is_merged(&folder))?;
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
            if register.of(&project.id).all(|seen| seen.until.is_none() && seen.commits.is_empty()) {
                project.record(Some(&project.id))?;
            }
        }
        if !History::exists(self) {
            return Ok(());
        }
        // `learn` files conversations under a checkout without making a folder for it, and that may be a second clone.
        let history = History::open(self)?;
        for (id, root) in history.projects()? {
            let is_by_path = register.of(&id).next().is_none() && !self.path(InHome::Projects).join(&id).exists();
            let found = is_by_path.then(|| Project::find(self, &root, None));
            if let Some(project) = found.filter(|found| found.is_git() && id_at(found.main_checkout(), 0) == id) {
                let project = project.settled();
                if project.id != id {
                    history.atomically(|| history.move_rows(&history.rows_of(&id)?, &id, &project.id))?;
                }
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
        self.records = true;
        if self.unrecorded.is_some()
            && let Ok(id) = self.record(None)
        {
            (self.unrecorded, self.was_just_recorded) = (None, true);
            return self.with_id(&id);
        }
        self
    }

    /// Whether `settled` found the checkout new or changed.
    pub fn has_just_changed(&self) -> bool {
        self.was_just_recorded
    }

    /// For a process that stays open: the checkout may have been merged into another project, or separated.
    pub fn as_it_is_now(&self) -> Self {
        let now = Self::find(&self.home, &self.root, None);
        let was_here = || Register::load(&self.home).of(&self.id).any(|seen| seen.marks.path == now.main_checkout());
        let has_changed = now.id != self.id && now.root == self.root && self.root.is_dir();
        if has_changed && (!self.folder.exists() || is_merged(&self.folder) || was_here()) { now } else { self.clone() }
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
                register.enter(home, &newcomer, &id, kinship)?;
            }
            Ok((id, is_wanted))
        })?;
        if let Some(Unrecorded { link, spelled }) = self.unrecorded.as_deref().filter(|_| is_wanted) {
            link.write(home, &id, Some(main).filter(|main| main != spelled), crate::case::of_folder(main))?;
        }
        Ok(id)
    }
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

fn is_merged(project_folder: &Path) -> bool {
    project_folder.join(InProject::Merged.name()).exists()
}

/// JSON cannot hold a path that is not Unicode.
fn storable(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

/// Whether `text` can name a project's folder, and no other.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
