//! The plugin's file, twiceshy's server in `opencode.json`, and the settings that switch the plugin off.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::decoding::loose_json::items_of;
use crate::environment::{Environment, Workplace};
use crate::settings::json_file::{self, Dialect};
use crate::settings::layers::{Layers, is_on, switched_off_by, switched_off_by_variable};
use crate::settings::{OWN_KEY, Purpose, Settings, plugin_file};

pub(super) const NO_PLUGINS_VARIABLE: &str = "OPENCODE_PURE";
const PLUGIN: &str = include_str!("plugin.js");
/// Version 1 adds this key to a file that lacks it, and the file would then count as edited by the user.
const NEW_CONFIG: &str = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n";

pub(super) fn files(folder: &Path) -> Vec<Settings> {
    let plugin = folder.join("plugins/twiceshy.js");
    vec![
        plugin_file::settings(plugin, |_, binary| plugin_file::with_binary(PLUGIN, binary)),
        Settings { purpose: Purpose::Mcp, path: config_in(folder), install: add_server, uninstall: remove_server },
    ]
}

/// The file that has twiceshy's server, or else the first that exists.
fn config_in(folder: &Path) -> PathBuf {
    let files = config_files(folder);
    let has_server = |file: &&PathBuf| !json_file::read(file)["mcp"][OWN_KEY].is_null();
    files.iter().find(has_server).or_else(|| files.iter().find(|file| file.exists())).unwrap_or(&files[0]).clone()
}

/// Version 2 keeps its own servers under `mcp.servers`, and reads this older form beside them.
fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    let server = json!({ "type": "local", "command": [binary, "mcp"] });
    json_file::edit(text.or(Some(NEW_CONFIG)), Dialect::Jsonc, |root| json_file::add_server(root, &["mcp"], &server))
}

fn remove_server(text: &str) -> Result<Option<String>> {
    let without = json_file::edit(Some(text), Dialect::Jsonc, |root| {
        json_file::remove_own_entry(root, &["mcp"]);
        Ok(())
    });
    without.map(Some)
}

/// The client reads both, in this order.
pub(super) fn config_files(folder: &Path) -> [PathBuf; 2] {
    ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name))
}

pub(super) fn switched_off(environment: &Environment, folder: &Path, place: &Workplace) -> Vec<String> {
    let system =
        environment.system_path("etc/opencode", "Library/Application Support/opencode", "ProgramData/opencode");
    let managed = Vec::from_iter(system);
    let mut found = place.here_or_at_the_top(|cwd| {
        let mut folders: Vec<PathBuf> = cwd.ancestors().flat_map(|own| [own.join(".opencode"), own.into()]).collect();
        folders.push(folder.into());
        folders.extend_from_slice(&managed);
        let layers = Layers::read(folders.iter().rev().flat_map(|own| config_files(own)), json_file::read);
        Vec::from_iter(
            removal_in(&layers).map(|(file, entry)| switched_off_by(&format!("plugins: {entry}"), file, &managed)),
        )
    });
    if environment.get(NO_PLUGINS_VARIABLE).is_some_and(is_on) {
        found.push(switched_off_by_variable(NO_PLUGINS_VARIABLE));
    }
    found
}

/// Version 2 goes through the `plugins` of every file. An id with a `-` in front removes a plugin, and one without
/// brings it back.
fn removal_in(layers: &Layers) -> Option<(&Path, &str)> {
    let lists = layers.all("plugins");
    let mut entries =
        lists.flat_map(|(file, list)| items_of(list).iter().filter_map(move |own| Some((file, own.as_str()?))));
    let last = entries.rfind(|(_, entry)| [OWN_KEY, "*"].contains(&entry.trim_start_matches('-')));
    last.filter(|(_, entry)| entry.starts_with('-'))
}
