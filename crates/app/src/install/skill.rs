//! Where each agent gets twiceshy's skill from. People link their agents' folders of skills to each other, so one file
//! may serve several agents.

use std::fs;
use std::path::{Path, PathBuf};

use twiceshy_agents::{Adapter, Environment, Purpose, skill};
use twiceshy_system::folders::RealPath;

use super::files::InstallEdit;
use crate::{App, Result};

pub(crate) enum SkillState {
    Current,
    /// The edit would write it, or bring it up to date.
    Due(InstallEdit),
    /// The user wrote or edited this file.
    UsersOwn(PathBuf),
}

/// The folder from which the client loads the skill, or would. `coming` are real paths that are about to hold it.
pub(super) fn folder_for(adapter: &dyn Adapter, environment: &Environment, coming: &[PathBuf]) -> PathBuf {
    let own = adapter.skills_folder(environment);
    let has_it = |folder: &PathBuf| skill::file_in(folder).exists() || coming.contains(&real_file_in(folder));
    adapter.shared_skills_folder(environment).filter(|shared| !has_it(&own) && has_it(shared)).unwrap_or(own)
}

/// The skill's path with every link resolved, also if the file does not exist yet.
pub(super) fn real_file_in(folder: &Path) -> PathBuf {
    let file = skill::file_in(folder);
    let resolved = |start: &Path| Some(start.real_path().ok()?.join(file.strip_prefix(start).ok()?));
    file.ancestors().find_map(resolved).map_or_else(|| file.clone(), |path| path.components().collect())
}

fn state_in(folder: &Path) -> SkillState {
    // The skill does not name the binary. A file that cannot be read as text is not one that twiceshy wrote.
    match InstallEdit::plan(skill::settings(folder), Path::new("")) {
        Ok(edit) if edit.changes() => SkillState::Due(edit),
        Ok(edit) if edit.before.as_deref().is_some_and(skill::is_unedited) => SkillState::Current,
        _ => SkillState::UsersOwn(skill::file_in(folder)),
    }
}

/// One state for each file from which these agents would load the skill.
pub(crate) fn skill_states(adapters: &[&dyn Adapter], environment: &Environment) -> Vec<SkillState> {
    // An agent whose own folder is the shared one goes first, so that the others find the skill there.
    let shared: Vec<PathBuf> =
        adapters.iter().filter_map(|own| Some(real_file_in(&own.shared_skills_folder(environment)?))).collect();
    let mut adapters = adapters.to_vec();
    adapters.sort_by_key(|adapter| !shared.contains(&real_file_in(&adapter.skills_folder(environment))));
    let (mut files, mut states) = (Vec::new(), Vec::new());
    for adapter in adapters {
        let folder = folder_for(adapter, environment, &files);
        if !files.contains(&real_file_in(&folder)) {
            files.push(real_file_in(&folder));
            states.push(state_in(&folder));
        }
    }
    states
}

pub(super) fn has_hooks(adapter: &dyn Adapter, environment: &Environment) -> bool {
    let files = adapter.settings(environment).into_iter().filter(|settings| settings.purpose == Purpose::Hooks);
    files.filter_map(|own| fs::read_to_string(own.path).ok()).any(|text| adapter.installed_command(&text).is_some())
}

impl App {
    /// Replaces the skill that an earlier version installed. One that the user has deleted does not come back.
    pub(crate) fn refresh_own_skill(&self) -> Result<()> {
        for state in skill_states(&self.agents_in_use(), &self.environment()) {
            if let SkillState::Due(edit) = state
                && edit.before.is_some()
            {
                edit.apply(self)?;
            }
        }
        Ok(())
    }
}
