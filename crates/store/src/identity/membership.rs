//! Changes which project a checkout belongs to, at the user's word.

use anyhow::{Context, Result};

use super::marks::Marks;
use super::register::{Register, Seen};
use super::{follow_root, link};
use crate::{Project, clock};

impl Project {
    /// The project that this checkout would be on its own.
    pub fn on_its_own(&self) -> Self {
        let mut register = Register::load(&self.home);
        register.checkouts.push(Seen { project: self.id.clone(), ..Seen::default() });
        self.with_id(&register.free_id(&self.home, self.main_checkout()))
    }

    /// Makes this checkout a new project, which what was taught in it is to follow: see [`super::Split`].
    pub fn separate(&self) -> Result<Self> {
        self.record(Some(&self.id))?;
        let (home, path) = (&self.home, super::storable(self.main_checkout()));
        let (id, lock) = Register::change(home, |register| {
            let id = register.free_id(home, self.main_checkout());
            let position = register.checkouts.iter().rposition(|seen| seen.until.is_none() && seen.marks.path == path);
            let position = position.context("this checkout has gone")?;
            let Seen { marks, commits, .. } = register.checkouts[position].clone();
            let departure = Some(register.departure_of(&register.checkouts[position]));
            register.retire(home, position, &marks)?;
            let apart = Seen { project: id.clone(), marks, commits, is_apart: true, departure, ..Seen::default() };
            register.checkouts.push(apart);
            register.declined.push([id.clone(), self.id.clone()]);
            Ok(id)
        })?;
        drop(lock);
        let own = self.with_id(&id);
        own.create()?;
        Ok(own)
    }

    /// Notes that `other` is not this project, so that neither is offered to the other again.
    pub fn decline(&self, other: &Project) -> Result<()> {
        self.create()?;
        let change = |register: &mut Register| {
            if !register.has_declined(&self.id, &other.id) {
                register.declined.push([self.id.clone(), other.id.clone()]);
            }
            Ok(())
        };
        Register::change(&self.home, change).map(drop)
    }

    /// Has the checkouts of `source`, and the paths that it had, belong to this project.
    pub(super) fn take_checkouts_of(&self, source: &Project) -> Result<()> {
        self.record(Some(&self.id))?;
        let is_known = |seen: &Seen| seen.project == source.id || seen.merged_from.contains(&source.id);
        if !Register::load(&self.home).checkouts.iter().any(is_known) {
            source.record(Some(&source.id))?;
        }
        let change = |register: &mut Register| {
            link::distrust(&self.home, &source.id)?;
            if !register.checkouts.iter().any(is_known) {
                let marks = Marks { path: source.root.clone(), is_git: self.is_git(), ..Marks::default() };
                let until = Some(clock::now());
                register.checkouts.push(Seen { project: source.id.clone(), marks, until, ..Seen::default() });
            }
            for seen in register.checkouts.iter_mut().filter(|seen| seen.project == source.id) {
                seen.merged_from.push(std::mem::replace(&mut seen.project, self.id.clone()));
            }
            Ok(())
        };
        Register::change(&self.home, change).map(drop)
    }

    pub(super) fn return_checkouts_to(&self, source: &Project) -> Result<()> {
        let change = |register: &mut Register| {
            link::distrust(&self.home, &self.id)?;
            for seen in &mut register.checkouts {
                if let Some(former) = seen.merged_from.pop_if(|former| *former == source.id) {
                    seen.project = former;
                }
            }
            // A project that was known only by its path is so again.
            register.checkouts.retain(|seen| seen.project != source.id || !seen.is_only_a_path());
            follow_root(&self.home, register, &self.id)?;
            follow_root(&self.home, register, &source.id)
        };
        Register::change(&self.home, change).map(drop)
    }
}
