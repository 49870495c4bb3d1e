//! A skill's copies in the agents' folders. The user may edit each of them, and no edit is ever lost.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use twiceshy_core::correction::SkillState;
use twiceshy_core::text::digest;
use twiceshy_core::{Error, Mode};
use twiceshy_store::history::{History, Skill};
use twiceshy_store::{Home, InHome, clock, files};

use super::drafting::{MARK, STEPS_HEADING};
use super::{find, naming};

/// `folders` are where the agents look for skills. A draft that merges into another skill is added to that one, which
/// is then what is returned.
pub fn install(history: &History, home: &Home, mut skill: Skill, folders: &[PathBuf]) -> Result<Skill> {
    if let Some(twin) = &skill.merges_into {
        let twin = find(history, twin)?;
        return history.atomically(|| merge(history, skill, twin));
    }
    naming::require_unreserved(&skill.name)?;
    if folders.is_empty() {
        bail!(Error::not_found("no coding agent was found to install it for").hint("Run `twiceshy init` first."));
    }
    skill.files = folders.iter().map(|folder| folder.join(&skill.name).join("SKILL.md")).collect();
    if let Some(file) = taken_over(&skill) {
        let error = Error::conflict(format!("{} is a skill of your own, and was left alone", file.display()));
        bail!(error.hint("Use `twiceshy skill create NAME` for another name."));
    }
    for file in skill.files.iter().filter(|file| !file.exists()) {
        let own_text = files::read_if_present(&archived_copy(home, &skill, file))?;
        files::replace(file, own_text.as_deref().unwrap_or(skill.body.as_bytes()))?;
    }
    skill.state = SkillState::Installed;
    skill.active_at = clock::now();
    history.save_skill(&skill)?;
    Ok(skill)
}

/// The addition goes at the end of each copy as it is now. It is then archived, so that its task is not offered again.
fn merge(history: &History, addition: Skill, twin: Skill) -> Result<Skill> {
    if twin.state != SkillState::Installed {
        let error =
            Error::conflict(format!("{} adds to the skill {}, which is not installed", addition.name, twin.name));
        bail!(error.hint(format!("Run `twiceshy skill accept {}` first.", twin.name)));
    }
    let added = addition.body.trim();
    let with_addition =
        |text: &str| if text.contains(added) { text.to_owned() } else { format!("{}\n\n{added}\n", text.trim_end()) };
    let twin = amend(history, twin, with_addition)?;
    history.save_skill(&Skill { state: SkillState::Archived, ..addition })?;
    Ok(twin)
}

/// Adds a lesson to a skill, and to its installed copies.
pub(crate) fn add_lesson(history: &History, name: &str, lesson: &str) -> Result<()> {
    let with_lesson = |text: &str| text.replacen(STEPS_HEADING, &format!("{STEPS_HEADING}Throughout: {lesson}\n\n"), 1);
    amend(history, find(history, name)?, with_lesson).map(drop)
}

fn amend(history: &History, mut skill: Skill, change: impl Fn(&str) -> String) -> Result<Skill> {
    require_own(&skill)?;
    for file in skill.files.iter().filter(|file| file.exists()) {
        files::replace_text(file, &change(&files::read_text(file)?))?;
    }
    skill.body = change(&skill.body);
    history.save_skill(&skill)?;
    Ok(skill)
}

/// Removes a skill from the agents' folders. The text of each copy is kept in the archive, and the next `install` puts
/// each back where it was.
pub fn archive(history: &History, home: &Home, mut skill: Skill, mode: Mode) -> Result<()> {
    require_own(&skill)?;
    if mode.is_dry_run() {
        return Ok(());
    }
    skill.body = text_in_use(&skill);
    for file in std::mem::take(&mut skill.files).iter().filter(|file| file.exists()) {
        let (text, own_copy) = (files::read_text(file)?, archived_copy(home, &skill, file));
        if text == skill.body {
            files::replace(&home.path(InHome::ArchivedSkills).join(format!("{}.md", skill.name)), text.as_bytes())?;
            // This one is from an earlier time, when the copies differed.
            let _ = std::fs::remove_file(own_copy);
        } else {
            files::replace(&own_copy, text.as_bytes())?;
        }
        std::fs::remove_file(file)?;
        // The skill's folder stays if the user has put other files there.
        let _ = file.parent().map(std::fs::remove_dir);
    }
    history.save_skill(&Skill { state: SkillState::Archived, ..skill })
}

/// Where the archive keeps an agent's copy that differs from the skill's text.
fn archived_copy(home: &Home, skill: &Skill, file: &Path) -> PathBuf {
    home.path(InHome::ArchivedSkills).join(format!("{}.{}.md", skill.name, &digest(&file.to_string_lossy())[..8]))
}

/// The first copy that the user has edited, or else the text as it was installed.
pub fn text_in_use(skill: &Skill) -> String {
    let mut copies = skill.files.iter().filter_map(|file| files::read_text(file).ok());
    copies.find(|text| *text != skill.body).unwrap_or_else(|| skill.body.clone())
}

/// A copy that is the user's own: it lacks twiceshy's mark, and is not the text that twiceshy stored.
pub(super) fn taken_over(skill: &Skill) -> Option<&Path> {
    let is_generated = |file: &Path| files::read_text(file).is_ok_and(|text| text.contains(MARK) || text == skill.body);
    skill.files.iter().map(PathBuf::as_path).find(|file| file.exists() && !is_generated(file))
}

fn require_own(skill: &Skill) -> Result<()> {
    if let Some(file) = taken_over(skill) {
        let error =
            Error::conflict(format!("{} no longer has twiceshy's mark, so nothing was changed", file.display()));
        bail!(error.hint("It counts as a skill of your own. Move it away, and try again."));
    }
    Ok(())
}
