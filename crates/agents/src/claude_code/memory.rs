//! Where Claude Code keeps its own memory of a project.

use std::path::{Path, PathBuf};

use super::settings;
use crate::environment::Environment;
use crate::settings::{json_file, project_entries};

/// The setting `autoMemoryDirectory` moves the folder. A project's settings come before the user's.
pub(super) fn folder(environment: &Environment, root: &Path) -> PathBuf {
    let client_folder = settings::folder(environment);
    let files = [
        Some(root.join(".claude/settings.local.json")),
        is_trusted(environment, root).then(|| root.join(".claude/settings.json")),
        Some(client_folder.join("settings.json")),
    ];
    files.iter().flatten().find_map(|file| folder_named_in(file, environment)).unwrap_or_else(|| {
        let name = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        client_folder.join("projects").join(name).join("memory")
    })
}

/// The client takes only a path that is absolute or starts with `~/`.
fn folder_named_in(settings: &Path, environment: &Environment) -> Option<PathBuf> {
    let settings = json_file::read(settings);
    let path = settings["autoMemoryDirectory"].as_str()?;
    let folder = path.strip_prefix("~/").map_or_else(|| path.into(), |rest| environment.user_home.join(rest));
    folder.is_absolute().then_some(folder)
}

/// The client heeds a repository's committed settings only once the user has trusted it, or a folder above it.
fn is_trusted(environment: &Environment, root: &Path) -> bool {
    let state = json_file::read(&environment.home(settings::FOLDER_VARIABLE).join(".claude.json"));
    let mut entries = root.ancestors().flat_map(|folder| project_entries(&state["projects"], folder));
    entries.any(|entry| entry["hasTrustDialogAccepted"] == true)
}
