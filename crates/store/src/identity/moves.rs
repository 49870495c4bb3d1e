//! Journals, conversations and runs name the paths of their day. This finds where those are now.

use std::fs;
use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_system::folders::RealPath;

use super::register::{Register, Seen};
use crate::{Home, Project, clock};

/// Where each of a project's checkouts has gone.
pub struct Moves {
    home: PathBuf,
    /// A path that a checkout had, and the one that stands for it today. For one that is still there, they are equal.
    places: Vec<(PathBuf, PathBuf)>,
}

impl Moves {
    /// A checkout that was deleted is stood in for by `heir`, or else by the oldest one that is left.
    fn of(home: &Home, id: &str, heir: Option<&Path>) -> Self {
        let register = Register::load(home);
        let present: Vec<PathBuf> = register.of(id).filter_map(Seen::now).map(|marks| marks.path).collect();
        let heir = heir.or(present.first().map(PathBuf::as_path));
        let today = |start: &Seen| {
            let next = |seen: &&Seen| register.of(id).rfind(|next| Some(&next.marks.path) == seen.moved_to.as_ref());
            let mut way = std::iter::successors(Some(start), next).take(register.checkouts.len());
            let end = way.find(|seen| present.contains(&seen.marks.path)).map(|seen| seen.marks.path.as_path());
            Some((start.marks.path.clone(), end.or(heir)?.to_owned()))
        };
        Self { home: home.folder.clone(), places: register.of(id).filter_map(today).collect() }
    }

    pub fn follow(&self, path: &Path) -> PathBuf {
        if path.starts_with(&self.home) {
            return path.to_owned();
        }
        let innermost = |path: &Path| {
            let around = self.places.iter().filter(|(old, _)| path.starts_with(old));
            let (old, new) = around.max_by_key(|(old, _)| old.as_os_str().len())?;
            let inside = path.strip_prefix(old).ok()?;
            (old != new).then(|| new.components().chain(inside.components()).collect())
        };
        innermost(path).or_else(|| innermost(&without_symlinks(path)?)).unwrap_or_else(|| path.to_owned())
    }
}

/// For a path that no longer exists, as far as its folders still do.
pub(super) fn without_symlinks(path: &Path) -> Option<PathBuf> {
    let (existing, real) = path.ancestors().find_map(|folder| Some((folder, folder.real_path().ok()?)))?;
    Some(real.components().chain(path.strip_prefix(existing).ok()?.components()).collect())
}

impl Project {
    pub fn moves(&self) -> Moves {
        let mut moves = Moves::of(&self.home, &self.id, Some(self.main_checkout()).filter(|main| main.is_dir()));
        // Paths are compared as text, so those that lead here have to be spelled as this checkout's own are.
        let real_root = self.root.real_path().ok();
        for (_, new) in moves.places.iter_mut().filter(|(old, new)| old != new && Some(new) == real_root.as_ref()) {
            new.clone_from(&self.root);
        }
        moves
    }

    /// Of any project. This one's own latest move may not be in the register yet.
    pub(crate) fn moves_of(&self, id: &str) -> Moves {
        if id == self.id { self.moves() } else { Moves::of(&self.home, id, None) }
    }

    /// The project with that id, at the checkout that was once at `root`.
    pub fn other_once_at(&self, id: &str, root: &Path) -> Self {
        Self::find(&self.home, &self.moves_of(id).follow(root), None).with_id(id)
    }

    /// This project at the checkout that was once at `root`. If that is gone, this checkout stands in.
    pub fn in_checkout_once_at(&self, root: &Path) -> Self {
        let moved = self.moves().follow(root);
        let root = if moved.is_dir() { &moved } else { self.main_checkout() };
        Self::find(&self.home, root, None).with_id(&self.id)
    }

    /// The project that `cwd` was in at that time. Its `root` is the one of that time too.
    pub fn find_as_of(home: &Home, cwd: &Path, at: Option<Millis>) -> Self {
        let today = Self::find(home, cwd, None);
        let created = |folder: &Path| fs::metadata(folder).and_then(|folder| folder.created()).ok().map(clock::millis);
        if cwd.is_dir() && at.is_none_or(|at| created(&today.root).is_some_and(|created| created <= at)) {
            return today;
        }
        let real = without_symlinks(cwd).unwrap_or_else(|| cwd.to_owned());
        let was_there = |seen: &&Seen| {
            let since = || created(&seen.marks.path).or(seen.until);
            let is_older = || at.zip(since()).is_some_and(|(at, since)| at < since);
            // Either the path is gone, or something else has taken it since.
            !seen.marks.path.exists() || (seen.project != today.id && is_older() && seen.now().is_none())
        };
        let register = Register::load(home);
        let holds_it = |seen: &&Seen| {
            let is_nearer = !today.is_git() || seen.marks.path.starts_with(today.main_checkout());
            is_nearer && if seen.marks.is_git { real.starts_with(&seen.marks.path) } else { real == seen.marks.path }
        };
        let former = register.checkouts.iter().filter(holds_it).filter(was_there);
        let Some(former) = former.max_by_key(|seen| seen.marks.path.as_os_str().len()) else { return today };
        let depth = real.components().count() - former.marks.path.components().count();
        Self::known(home, &former.project, cwd.ancestors().nth(depth).unwrap_or(cwd))
    }
}
