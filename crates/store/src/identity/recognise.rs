//! Decides which project a checkout belongs to, when it is new or has changed.
//!
//! Shared commits alone prove nothing, since repositories from one template have them. A shared remote alone proves
//! nothing either, since anybody can write one into a config. git is asked only once the files suggest a match.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use twiceshy_system::folders::RealPath;

use super::address::Address;
use super::commits;
use super::marks::{self, Marks};
use super::register::{Register, Seen, id_at};
use crate::{Home, InHome};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// For a place that a call only touches. The other checkouts' remotes are taken to be as they were last seen.
    Glance,
    Full,
}

/// A number is a position in the register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kinship {
    /// It is that checkout, which may have been moved.
    Same(usize),
    /// It is another clone of that checkout's repository.
    CloneOf(usize),
    Stranger,
}

pub(super) struct Newcomer {
    pub marks: Marks,
    main: PathBuf,
    git_dir: Option<PathBuf>,
    commits: OnceCell<Vec<String>>,
}

impl Newcomer {
    pub(super) fn at(main: &Path) -> Self {
        let marks = Marks::read(main);
        let git_dir = marks.is_git.then(|| marks::git_dir(main)).flatten();
        Self { marks, main: main.to_owned(), git_dir, commits: OnceCell::new() }
    }

    pub(super) fn commits(&self) -> &[String] {
        self.commits.get_or_init(|| self.git_dir.as_deref().map(commits::visited).unwrap_or_default())
    }

    /// The id of its project, and why.
    pub(super) fn recognise(&self, home: &Home, register: &Register, effort: Effort) -> (String, Kinship) {
        let kinship = self.kinship(home, register, effort);
        let id = match kinship {
            Kinship::Same(known) | Kinship::CloneOf(known) => register.checkouts[known].project.clone(),
            Kinship::Stranger => register.free_id(home, &self.main),
        };
        (id, kinship)
    }

    fn kinship(&self, home: &Home, register: &Register, effort: Effort) -> Kinship {
        let all = &register.checkouts;
        let is_here = |seen: &Seen| seen.marks.path == self.marks.path;
        if !self.main.is_dir() {
            return all.iter().rposition(is_here).map_or(Kinship::Stranger, Kinship::Same);
        }
        let current = |seen: &Seen| seen.until.is_none();
        let found = (all.iter().rposition(|seen| current(seen) && is_here(seen) && self.is_folder_of(seen)))
            .or_else(|| all.iter().rposition(|seen| self.was_moved_from(seen)))
            .or_else(|| all.iter().rposition(|seen| current(seen) && self.is_copy_in_place_of(seen)));
        if let Some(known) = found.filter(|&known| self.stays(&all[known], register)) {
            return Kinship::Same(known);
        }
        // A project that has not yet learnt its repository is known by its path.
        let by_path = id_at(&self.main, 0);
        if home.path(InHome::Projects).join(&by_path).exists() && register.free_id(home, &self.main) == by_path {
            return Kinship::Stranger;
        }
        // A checkout that the user has set apart is the last to attract new clones.
        let mut others: Vec<usize> = (0..all.len()).filter(|&other| Some(other) != found).collect();
        others.sort_by_key(|&other| (all[other].until.is_some(), all[other].is_apart));
        let source = others.into_iter().find(|&other| self.is_clone_of(&all[other], effort));
        source.map_or(Kinship::Stranger, Kinship::CloneOf)
    }

    /// For a checkout that was seen at this very path.
    fn is_folder_of(&self, seen: &Seen) -> bool {
        let (old, new) = (&seen.marks, &self.marks);
        let cannot_tell = old.serial.is_none() && (old.birth.is_none() || !new.is_git);
        old.is_same_folder(new) || cannot_tell || (old.is_same_clone(new) && old.origin() == new.origin())
    }

    pub(super) fn was_moved_from(&self, seen: &Seen) -> bool {
        let (old, new) = (&seen.marks, &self.marks);
        // On Windows, two folders that were made in one instant have one serial.
        let has_left = || marks::serial(&old.path) != old.serial || self.is_reached_by(&old.path);
        old.path != new.path && old.is_same_folder(new) && has_left()
    }

    /// A symlink may have been left at an old path, or only the case of its letters has changed.
    fn is_reached_by(&self, path: &Path) -> bool {
        path.real_path().is_ok_and(|real| real == self.main)
    }

    /// A move to another file system, or a restore from a backup, makes a copy. The original has to be gone.
    fn is_copy_in_place_of(&self, seen: &Seen) -> bool {
        let (old, new) = (&seen.marks, &self.marks);
        let is_here = old.path == new.path;
        if !old.is_git {
            return is_here && !new.is_git;
        }
        let is_copy = old.is_same_clone(new) && old.origin() == new.origin();
        // A repository without a remote may also be cloned back from a copy that was kept elsewhere.
        let is_restored = is_here && old.origin().is_none() && seen.commits.len() > 1;
        (is_copy || is_restored)
            && (is_here || (seen.now().is_none() && !old.was_renamed()) || self.is_reached_by(&old.path))
            && self.has_any(seen.commits.get(..1).unwrap_or_default()) == Some(true)
    }

    /// Whether a checkout that is known still belongs to its project.
    fn stays(&self, seen: &Seen, register: &Register) -> bool {
        let (old, new) = (seen.marks.origin(), self.marks.origin());
        if old.is_some() && old == new {
            return true;
        }
        let has_new_history = (seen.marks.birth.is_some() || !seen.commits.is_empty())
            && !seen.marks.is_same_clone(&self.marks)
            && (!self.marks.is_git || self.has_any(&seen.commits) == Some(false));
        let is_another_clone = || self.git_dir.as_deref().and_then(marks::cloned_from).is_some();
        if has_new_history && is_another_clone() {
            return false;
        }
        // A clone that is soon pointed elsewhere was made from a template. One that has been in use has been renamed.
        let keeps_its_name = old.map(Address::name) == new.map(Address::name);
        if !seen.is_on_trial() || (keeps_its_name && !has_new_history) {
            return true;
        }
        let others = register.of(&seen.project).filter(|other| *other != seen).filter_map(Seen::now);
        let others: Vec<Marks> = others.filter(|other| other.path != self.marks.path).collect();
        others.is_empty() || others.iter().any(|other| self.shares_a_remote(other))
    }

    pub(super) fn is_clone_of(&self, seen: &Seen, effort: Effort) -> bool {
        // One folder may be mounted in two places.
        if seen.until.is_none() && seen.marks.path != self.marks.path && seen.marks.is_same_folder(&self.marks) {
            return true;
        }
        if !self.marks.is_git {
            return false;
        }
        if (effort == Effort::Glance || self.marks.addresses.is_empty()) && !self.names(&seen.marks) {
            return false;
        }
        // Its remote may have been added or changed since it was seen.
        let now = seen.now();
        self.names(now.as_ref().unwrap_or(&seen.marks)) && self.shares_history(seen, now.as_ref())
    }

    /// Whether `seen` is this very folder, and no other repository has been cloned into it since.
    pub(super) fn has_grown_out_of(&self, seen: &Seen) -> bool {
        let (old, new) = (&seen.marks, &self.marks);
        let is_the_folder = old.is_same_folder(new) || (old.serial.is_none() && old.path == new.path);
        is_the_folder && (old.is_same_clone(new) || self.git_dir.as_deref().and_then(marks::cloned_from).is_none())
    }

    /// Whether `seen` is this very clone, as it was in a project that it is no longer part of.
    pub(super) fn has_left(&self, seen: &Seen) -> bool {
        seen.until.is_some() && seen.marks.path == self.marks.path && seen.marks.is_same_clone(&self.marks)
    }

    /// Whether the two have one remote, or one is the remote of the other.
    pub(super) fn names(&self, other: &Marks) -> bool {
        let is_made_from = |clone: &Marks, source: &Marks| clone.origin() == Some(&Address::Local(source.path.clone()));
        self.shares_a_remote(other) || is_made_from(&self.marks, other) || is_made_from(other, &self.marks)
    }

    fn shares_a_remote(&self, other: &Marks) -> bool {
        self.marks.addresses.iter().any(|own| other.addresses.iter().any(|theirs| own.resembles(theirs)))
    }

    fn shares_history(&self, seen: &Seen, now: Option<&Marks>) -> bool {
        if self.has_any(&seen.commits) == Some(true) {
            return true;
        }
        let theirs = now.and_then(|now| marks::git_dir(&now.path));
        let their_commits = theirs.as_deref().map_or_else(|| seen.commits.clone(), commits::sample);
        if self.has_any(&their_commits) == Some(true)
            || theirs.as_deref().is_some_and(|theirs| commits::has_any(theirs, self.commits()) == Some(true))
        {
            return true;
        }
        // What follows has no commit to go by, so the remote has to be exactly the same.
        let origin = self.marks.origin();
        if origin != now.unwrap_or(&seen.marks).origin() {
            return false;
        }
        let Some(own) = self.git_dir.as_deref() else { return false };
        let was_cloned_from_it = marks::cloned_from(own).as_ref() == origin;
        let is_cut_short = marks::is_shallow(own) || theirs.as_deref().is_none_or(marks::is_shallow);
        match their_commits.is_empty() {
            true => was_cloned_from_it || self.commits().is_empty(),
            false => was_cloned_from_it && is_cut_short,
        }
    }

    pub(super) fn has_any(&self, commits: &[String]) -> Option<bool> {
        commits::has_any(self.git_dir.as_deref()?, commits)
    }
}
