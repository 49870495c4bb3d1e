//! Proposes, installs and archives skills. Nothing is deleted for good, and a skill that the user wrote is never
//! touched.

mod drafting;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use twiceshy_core::correction::SkillState;
use twiceshy_core::terms::jaccard;
use twiceshy_core::{DAY, Error, Millis};
use twiceshy_store::history::{History, Procedure, Skill};
use twiceshy_store::{Home, InHome, Project, clock, files};

use self::drafting::{MARK, STEPS_HEADING};

pub use drafting::draft;

/// A procedure is proposed as a skill once it has been carried out this often.
const RECURS_AT: u32 = 3;
/// Two procedures with this share of their steps in common are the same skill.
const SAME_SKILL_LIKENESS: f64 = 0.75;
const UNUSED_FOR: Millis = 90 * DAY;

/// Drafts a skill for each procedure that recurs, and archives skills that have gone unused. Returns what to announce.
pub(crate) fn curate(history: &History, project: &Project, now: Millis) -> Result<Vec<String>> {
    let mut announcements = Vec::new();
    for times in history.procedures(&project.id, RECURS_AT, 20)? {
        if with_same_steps(history, project, &times[0])?.is_none() {
            let skill = draft(history, project, &times, None)?;
            history.save_skill(&skill)?;
            announcements.push(format!(
                "You have done the same steps {RECURS_AT} times. To keep them as a skill: twiceshy skill accept {}",
                skill.name
            ));
        }
    }
    for skill in history.skills()? {
        if skill.state == SkillState::Installed && now - skill.active_at > UNUSED_FOR {
            announcements.push(format!(
                "Skill {0} was unused for 90 days, and is archived. Undo: twiceshy skill accept {0}",
                skill.name
            ));
            archive(history, &project.home, skill)?;
        }
    }
    Ok(announcements)
}

/// The skill with nearly the same steps. Archived skills count too, so that one the user removed is not offered again.
pub fn with_same_steps(history: &History, project: &Project, procedure: &Procedure) -> Result<Option<Skill>> {
    let steps = |shape: &str| shape.lines().map(str::to_owned).collect::<HashSet<_>>();
    Ok(history.skills()?.into_iter().find(|skill| {
        skill.project == project.id && jaccard(&steps(&skill.shape), &steps(&procedure.shape)) >= SAME_SKILL_LIKENESS
    }))
}

pub fn find(history: &History, name: &str) -> Result<Skill> {
    match history.skills()?.into_iter().find(|skill| skill.name == name) {
        Some(skill) => Ok(skill),
        None => {
            bail!(Error::not_found(format!("there is no skill `{name}`")).hint("`twiceshy skill list` shows them."))
        }
    }
}

/// `folders` are where the agents look for skills.
pub fn install(history: &History, mut skill: Skill, folders: &[PathBuf]) -> Result<Skill> {
    if folders.is_empty() {
        bail!(Error::not_found("no coding agent was found to install it for").hint("Run `twiceshy init` first."));
    }
    skill.files = folders.iter().map(|folder| folder.join(&skill.name).join("SKILL.md")).collect();
    if let Some(file) = skill.files.iter().find(|file| file.exists() && !is_generated(file)) {
        let error = Error::conflict(format!("{} is a skill of your own, and was left alone", file.display()));
        bail!(error.hint("Use `twiceshy skill create NAME` for another name."));
    }
    for file in skill.files.iter().filter(|file| !file.exists()) {
        files::replace(file, skill.body.as_bytes())?;
    }
    skill.state = SkillState::Installed;
    skill.active_at = clock::now();
    history.save_skill(&skill)?;
    Ok(skill)
}

fn is_generated(file: &Path) -> bool {
    files::read_text(file).is_ok_and(|text| text.contains(MARK))
}

/// Removes a skill from the agents' folders. Its text, with any edits, is kept in the history and in the archive.
pub fn archive(history: &History, home: &Home, mut skill: Skill) -> Result<()> {
    for file in std::mem::take(&mut skill.files).iter().filter(|file| is_generated(file)) {
        skill.body = files::read_text(file)?;
        files::replace(&home.path(InHome::ArchivedSkills).join(format!("{}.md", skill.name)), skill.body.as_bytes())?;
        std::fs::remove_file(file)?;
        // The skill's folder stays if the user has put other files there.
        let _ = file.parent().map(std::fs::remove_dir);
    }
    history.save_skill(&Skill { state: SkillState::Archived, ..skill })
}

/// Adds a lesson to a skill, and to its installed copies.
pub(crate) fn add_lesson(history: &History, name: &str, lesson: &str) -> Result<()> {
    let mut skill = find(history, name)?;
    let with_lesson = |text: &str| text.replacen(STEPS_HEADING, &format!("{STEPS_HEADING}Throughout: {lesson}\n\n"), 1);
    for file in skill.files.iter().filter(|file| is_generated(file)) {
        files::replace(file, with_lesson(&files::read_text(file)?).as_bytes())?;
    }
    skill.body = with_lesson(&skill.body);
    history.save_skill(&skill)
}
