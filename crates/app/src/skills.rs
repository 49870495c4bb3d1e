//! Skills that are made from work that succeeded.

use twiceshy_core::{Error, Mode};
use twiceshy_learn::{jobs, skills};
use twiceshy_store::history::Skill;

use crate::{App, Result};

impl App {
    pub fn skills(&self) -> Result<Vec<Skill>> {
        Ok(self.history()?.skills()?)
    }

    pub fn skill(&self, name: &str) -> Result<Skill> {
        Ok(skills::find(self.history()?, name)?)
    }

    /// Drafts a skill from the project's latest task that ended well. With no name, one with the same steps is reused.
    /// Also returns the id of the job in which a model may write the draft better.
    pub fn create_skill(&self, name: Option<&str>, mode: Mode) -> Result<(Skill, Option<String>)> {
        let (history, project) = (self.history()?, &self.project);
        let times = history.procedures(&project.id, 1, 1)?.pop().ok_or_else(|| {
            Error::not_found(
                "no task in this project has ended well after 5 calls, or 3 kinds of tool, with a command among its \
                 steps",
            )
        })?;
        let skill = match skills::with_same_steps(history, project, &times[0])? {
            Some(twin) if name.is_none() => twin,
            _ => skills::draft(history, project, &times, name)?,
        };
        if mode.is_dry_run() {
            return Ok((skill, None));
        }
        history.save_skill(&skill)?;
        let job = jobs::skill::open_for_draft(project, &skill, times)?;
        Ok((skill, job))
    }

    /// Puts the skill where the user's agents look, with the `edited` text if there is one.
    pub fn install_skill(&self, name: &str, edited: Option<String>, mode: Mode) -> Result<Skill> {
        let mut skill = self.skill(name)?;
        skill.body = edited.unwrap_or(skill.body);
        if mode.is_dry_run() {
            return Ok(skill);
        }
        Ok(skills::install(self.history()?, self.home(), skill, &self.skills_folders())?)
    }

    pub fn archive_skill(&self, name: &str, mode: Mode) -> Result<Skill> {
        skills::archive(self.history()?, self.home(), self.skill(name)?, mode)?;
        self.skill(name)
    }
}
