//! The settings with which a user, a project or an administrator keeps Claude Code from running twiceshy's hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings;
use crate::environment::{Environment, Workplace};
use crate::settings::layers::{Layers, is_on, switched_off_by, switched_off_by_variable};
use crate::settings::{Purpose, hook_command, read_text};

/// The variables behind `--bare` and `--safe-mode`.
pub(super) const BARE_MODE: &str = "CLAUDE_CODE_SIMPLE";
pub(super) const SAFE_MODE: &str = "CLAUDE_CODE_SAFE_MODE";
const DISABLE_ALL: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

/// `start` is the folder in which the client is started.
pub(super) fn switched_off(environment: &Environment, place: &Workplace, start: &Path) -> Vec<String> {
    let (all, managed_files) = (all_layers(environment, place, start), managed_files(environment));
    let managed = Layers::read(managed_files.clone(), read);
    let by = |setting: &str, file: &Path| switched_off_by(setting, file, &managed_files);
    if let Some(file) = managed.setting(DISABLE_ALL, true) {
        return vec![by(DISABLE_ALL, file)];
    }
    // Nothing else stops the hooks or the plugin that an administrator has set up.
    let has_managed_hook =
        managed.all("hooks").any(|(_, hooks)| hook_command::find_in_json(&hooks.to_string()).is_some());
    if has_managed_hook || plugin_switches(&managed).iter().any(|(_, _, is_enabled)| *is_enabled) {
        return Vec::new();
    }

    let mut found = Vec::new();
    found.extend(all.setting(DISABLE_ALL, true).map(|file| by(DISABLE_ALL, file)));
    found.extend(managed.setting(MANAGED_ONLY, true).map(|file| by(MANAGED_ONLY, file)));
    let plugins = plugin_switches(&all);
    if settings::has_own(Purpose::Hooks, environment) || plugins.is_empty() {
        let locking = managed.setting(PLUGINS_ONLY, true).or(managed.listing(PLUGINS_ONLY, "hooks"));
        let way_out = "twiceshy's plugin would still run, once you have run `twiceshy uninstall --agent claude-code`.";
        found.extend(locking.map(|file| format!("{} {way_out}", by(PLUGINS_ONLY, file))));
    } else if plugins.iter().all(|(_, _, is_enabled)| !is_enabled) {
        found.extend(plugins.iter().map(|(name, file, _)| by(&format!("enabledPlugins.{name}: false"), file)));
    }
    // The client ignores these variables in a project's settings.
    let trusted = Layers::read([vec![settings::settings_file(environment)], managed_files.clone()].concat(), read);
    for variable in [BARE_MODE, SAFE_MODE] {
        let key = format!("env.{variable}");
        match trusted.get(&key) {
            Some((file, value)) => found.extend(value.as_str().is_some_and(is_on).then(|| by(&key, file))),
            None => {
                found.extend(environment.get(variable).is_some_and(is_on).then(|| switched_off_by_variable(variable)))
            }
        }
    }
    found
}

/// Whether any of the settings enables or disables twiceshy's plugin.
pub(super) fn names_plugin(environment: &Environment, place: &Workplace) -> bool {
    [place.cwd, place.root].iter().any(|start| !plugin_switches(&all_layers(environment, place, start)).is_empty())
}

/// The plugin's name in each marketplace, with the file that decides whether it is enabled.
fn plugin_switches(layers: &Layers) -> Vec<(&str, &Path, bool)> {
    let mut switches: Vec<(&str, &Path, bool)> = Vec::new();
    for (file, plugins) in layers.all("enabledPlugins") {
        for (name, value) in plugins.as_object().into_iter().flatten().filter(|(name, _)| name.starts_with("twiceshy@"))
        {
            switches.retain(|(other, _, _)| other != name);
            switches.push((name, file, *value != false));
        }
    }
    switches
}

fn all_layers(environment: &Environment, place: &Workplace, start: &Path) -> Layers {
    let (user, shared) = (settings::settings_file(environment), start.join(".claude/settings.json"));
    let local = [start, place.root, place.main_checkout].map(|folder| folder.join(".claude/settings.local.json"));
    let files = [user, shared].into_iter().chain(local).chain(managed_files(environment));
    let mut layers = Layers::read(files, read);
    // A committed file can switch the hooks off, but not on again.
    if let Some(shared) = layers.0[1].1.as_object_mut().filter(|shared| shared.get(DISABLE_ALL) == Some(&false.into()))
    {
        shared.remove(DISABLE_ALL);
    }
    layers
}

/// The main file, and then the drop-ins by name.
fn managed_files(environment: &Environment) -> Vec<PathBuf> {
    let folder = environment.system_path(
        "etc/claude-code",
        "Library/Application Support/ClaudeCode",
        "Program Files\\ClaudeCode",
    );
    let Some(folder) = folder else { return Vec::new() };
    let entries = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let is_read = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let mut files: Vec<PathBuf> =
        entries.filter(|entry| is_read(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

/// The client ignores a file that has comments or trailing commas.
fn read(file: &Path) -> Value {
    serde_json::from_str(&read_text(file)).unwrap_or_default()
}
