//! Proposes, installs and archives skills. Nothing is deleted for good, and a skill that the user wrote is never
//! touched.

pub(crate) mod commands;
mod drafting;
mod installed;
pub(crate) mod naming;
pub(crate) mod proof;
pub(crate) mod recurring;
pub(crate) mod written;

use std::collections::HashSet;

use anyhow::{Result, bail};
use twiceshy_core::correction::SkillState;
use twiceshy_core::terms::jaccard;
use twiceshy_core::{DAY, Error, Millis, Mode};
use twiceshy_store::Project;
use twiceshy_store::history::{History, Procedure, Skill};

use self::recurring::RECURS_AT;
use crate::jobs;

pub use drafting::{MARK, draft};
pub(crate) use installed::add_lesson;
pub use installed::{archive, install, text_in_use};

/// A client that shows the user no notices passes them to the agent, so a notice never names a draft.
pub(crate) const SEE_DRAFTS: &str = "A draft of a skill waits for your review: twiceshy skill list";
/// Recurring tasks are looked for among this many of a project's latest procedures.
pub(crate) const LATEST_PROCEDURES: u32 = 500;
/// Two procedures with this share of their steps in common are the same skill.
const SAME_SKILL_LIKENESS: f64 = 0.75;
const UNUSED_FOR: Millis = 90 * DAY;

/// Drafts a skill or opens a job for each task that recurs, and archives skills that have gone unused. Returns what to
/// announce.
pub(crate) fn curate(history: &History, project: &Project, now: Millis) -> Result<Vec<String>> {
    let mut announcements = Vec::new();
    let procedures = history.latest_procedures(&project.id, LATEST_PROCEDURES)?;
    for task in &recurring::tasks(&procedures) {
        let mut skill = with_same_steps(history, project, &task.times[0].procedure)?;
        if skill.is_none() && task.is_uniform {
            history.save_skill(skill.insert(draft(history, project, &task.examples(), None)?))?;
            announcements = vec![format!("You have done the same steps {RECURS_AT} times. {SEE_DRAFTS}")];
        }
        jobs::skill::offer_for_task(project, task, skill.as_ref(), now)?;
    }
    for skill in history.skills()? {
        if skill.state == SkillState::Installed
            && now - skill.active_at > UNUSED_FOR
            && installed::taken_over(&skill).is_none()
        {
            announcements.push(format!(
                "Skill {0} was unused for 90 days, and is archived. Undo: twiceshy skill accept {0}",
                skill.name
            ));
            archive(history, &project.home, skill, Mode::Apply)?;
        }
    }
    Ok(announcements)
}

/// The skill with nearly the same steps. Archived skills count too, so that one the user removed is not offered again.
pub fn with_same_steps(history: &History, project: &Project, procedure: &Procedure) -> Result<Option<Skill>> {
    let steps = |shape: &str| {
        shape
            .lines()
            .map(|step| commands::without_filter(step).trim_end_matches(" _").to_owned())
            .collect::<HashSet<_>>()
    };
    Ok(history.skills()?.into_iter().find(|skill| {
        skill.project == project.id && jaccard(&steps(&skill.shape), &steps(&procedure.shape)) >= SAME_SKILL_LIKENESS
    }))
}

/// How many of a procedure's commands another has too, whatever their arguments.
pub(crate) fn shared_acts(one: &Procedure, other: &Procedure) -> usize {
    let others: Vec<_> = recurring::acts_of(other).collect();
    recurring::acts_of(one).filter(|act| others.contains(act)).count()
}

pub fn find(history: &History, name: &str) -> Result<Skill> {
    match history.skills()?.into_iter().find(|skill| skill.name == name) {
        Some(skill) => Ok(skill),
        None => {
            bail!(Error::not_found(format!("there is no skill `{name}`")).hint("`twiceshy skill list` shows them."))
        }
    }
}
