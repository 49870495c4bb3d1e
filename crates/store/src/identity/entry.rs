//! Writes a checkout that has been recognised into the register.

use anyhow::Result;

use super::marks::Marks;
use super::recognise::{Kinship, Newcomer};
use super::register::{Register, Seen};
use super::{follow_root, link};
use crate::{Home, clock};

impl Register {
    pub(super) fn enter(&mut self, home: &Home, newcomer: &Newcomer, id: &str, kinship: Kinship) -> Result<()> {
        let marks = &newcomer.marks;
        let departure = self.left_by(newcomer, id).map(|seen| self.departure_of(seen));
        for (position, seen) in self.checkouts.clone().iter().enumerate() {
            let is_replaced = seen.marks.path == marks.path || newcomer.was_moved_from(seen);
            if is_replaced && seen.until.is_none() && kinship != Kinship::Same(position) {
                self.retire(home, position, marks)?;
            }
        }
        let position = match kinship {
            Kinship::Same(known) => known,
            Kinship::CloneOf(_) | Kinship::Stranger => {
                let joined = (kinship != Kinship::Stranger).then(clock::now);
                self.checkouts.push(Seen { project: id.to_owned(), joined, departure, ..Seen::default() });
                self.checkouts.len() - 1
            }
        };
        let old = self.checkouts[position].clone();
        let has_same_commits = marks.reflog.is_some() && marks.reflog == old.marks.reflog;
        let commits = if has_same_commits { old.commits.clone() } else { newcomer.commits().to_vec() };
        self.checkouts[position] = Seen { marks: marks.clone(), commits, until: None, moved_to: None, ..old.clone() };
        if kinship == Kinship::Same(position) && old.marks.path != marks.path {
            // If this is a copy, the original may yet turn up somewhere else.
            let serial = old.marks.serial.filter(|serial| Some(serial) != marks.serial.as_ref());
            let left = Marks { path: old.marks.path, serial, is_git: old.marks.is_git, ..Marks::default() };
            let (until, moved_to) = (old.until.or(Some(clock::now())), Some(marks.path.clone()));
            self.checkouts.push(Seen { marks: left, commits: Vec::new(), until, moved_to, ..old });
            // The link at the old path would be believed if the checkout came back.
            link::distrust(home, id)?;
        }
        // A checkout that is cloned anew for each job would otherwise leave an entry each time.
        self.checkouts.retain(|seen| seen.until.is_none() || seen.project != id || seen.marks.path != marks.path);
        follow_root(home, self, id)
    }

    /// Notes that a checkout is no longer the project's at its path, since `successor` has taken its place.
    pub(super) fn retire(&mut self, home: &Home, position: usize, successor: &Marks) -> Result<()> {
        self.checkouts[position].until = Some(clock::now());
        let id = self.checkouts[position].project.clone();
        let has_other_checkouts = self.of(&id).any(|seen| seen.now().is_some());
        let marks = &mut self.checkouts[position].marks;
        if marks.is_same_folder(successor) {
            // The folder itself has become another project. If it is moved, it must not be taken for this one.
            marks.serial = None;
            if has_other_checkouts {
                // Those say what the project's remote is.
                marks.addresses.clear();
            }
        }
        link::distrust(home, &id)?;
        follow_root(home, self, &id)
    }
}
