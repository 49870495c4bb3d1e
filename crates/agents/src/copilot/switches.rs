//! What keeps Copilot CLI from running twiceshy's hooks, its MCP server or its skill.

use std::path::{Path, PathBuf};

use super::settings::hooks_file;
use crate::environment::Environment;
use crate::settings::layers::{Layers, switched_off_by};
use crate::settings::{OWN_KEY, json_file};

const DISABLE_ALL: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";
/// A later one overrides an earlier one. They count once the folder is trusted, as any is that a person works in.
const PROJECT_FILES: [&str; 4] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
];

pub(super) fn remaining_steps(folder: &Path) -> Vec<String> {
    let user = Layers::read([folder.join("settings.json")], json_file::read);
    let step = |key| Some(format!("Take \"twiceshy\" out of `{key}` in {}.", user.listing(key, OWN_KEY)?.display()));
    ["disabledMcpServers", "disabledSkills"].into_iter().filter_map(step).collect()
}

/// In the user's `settings.json`, `disableAllHooks` does not stop the hooks in the user's folder of hooks.
pub(super) fn switched_off(environment: &Environment, folder: &Path, root: &Path) -> Vec<String> {
    let managed_files = Vec::from_iter(managed_file(environment));
    let managed = Layers::read(managed_files.clone(), json_file::read);
    let project = Layers::read(PROJECT_FILES.map(|name| root.join(name)), json_file::read);
    let own = Layers::read([hooks_file(folder)], json_file::read);
    let switches = [
        (DISABLE_ALL, own.setting(DISABLE_ALL, true)),
        (DISABLE_ALL, project.setting(DISABLE_ALL, true)),
        (MANAGED_ONLY, managed.setting(MANAGED_ONLY, true)),
        (PLUGINS_ONLY, managed.setting(PLUGINS_ONLY, true).or(managed.listing(PLUGINS_ONLY, "hooks"))),
    ];
    switches.into_iter().filter_map(|(key, file)| Some(switched_off_by(key, file?, &managed_files))).collect()
}

fn managed_file(environment: &Environment) -> Option<PathBuf> {
    let folder = environment.system_path(
        "etc/github-copilot",
        "Library/Application Support/GitHubCopilot",
        "Program Files\\GitHubCopilot",
    );
    Some(folder?.join("managed-settings.json"))
}
