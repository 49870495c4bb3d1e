//! The plugin's files, and twiceshy's entries in `openclaw.json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::decoding::loose_json::items_of;
use crate::settings::json_file::{self, Dialect};
use crate::settings::layers::switched_off_by;
use crate::settings::{OWN_KEY, Purpose, Settings, plugin_file};

const PLUGIN: &str = include_str!("plugin.js");
const PACKAGE: &str = include_str!("plugin_package.json");
const MANIFEST: &str = include_str!("plugin_manifest.json");
const ACCESS_STEP: &str = "To let twiceshy see prompts and replies, run \
    `openclaw config set plugins.entries.twiceshy.hooks.allowConversationAccess true`. Without that it learns nothing.";

pub(super) fn files(folder: &Path, config_path: PathBuf) -> Vec<Settings> {
    let plugin = folder.join("extensions/twiceshy");
    vec![
        plugin_file::settings(plugin.join("index.js"), |_, binary| plugin_file::with_binary(PLUGIN, binary)),
        plugin_file::settings(plugin.join("package.json"), |_, _| Ok(PACKAGE.into())),
        plugin_file::settings(plugin.join("openclaw.plugin.json"), |_, _| Ok(MANIFEST.into())),
        Settings {
            purpose: Purpose::Mcp,
            path: config_path,
            install: add_server,
            uninstall: |text| remove_entries(text).map(Some),
        },
    ]
}

fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    let server = json!({ "command": binary, "args": ["mcp", "--agent", "openclaw"] });
    json_file::edit(text, Dialect::Json5, |root| json_file::add_server(root, &["mcp", "servers"], &server))
}

/// The plugin's entry goes too, because the client warns for ever about an entry whose plugin is gone.
fn remove_entries(text: &str) -> Result<String> {
    json_file::edit(Some(text), Dialect::Json5, |root| {
        json_file::remove_own_entry(root, &["mcp", "servers"]);
        json_file::remove_own_entry(root, &["plugins", "entries"]);
        Ok(())
    })
}

pub(super) fn remaining_steps(config_path: &Path) -> Vec<String> {
    let plugins = &json_file::read(config_path)["plugins"];
    let entry = &plugins["entries"][OWN_KEY];
    let mut steps = Vec::new();
    if entry["enabled"].is_null() {
        steps.push("Run `openclaw plugins enable twiceshy`, and restart the gateway.".to_owned());
    }
    if entry["hooks"]["allowConversationAccess"] != true {
        steps.push(ACCESS_STEP.to_owned());
    }
    steps
}

pub(super) fn switched_off(config_path: &Path) -> Vec<String> {
    let plugins = &json_file::read(config_path)["plugins"];
    let is_in = |list: &str| items_of(&plugins[list]).iter().any(|name| name == OWN_KEY);
    let switches = [
        ("plugins.enabled: false", plugins["enabled"] == false),
        ("plugins.deny", is_in("deny")),
        ("plugins.allow", !items_of(&plugins["allow"]).is_empty() && !is_in("allow")),
        ("plugins.entries.twiceshy.enabled: false", plugins["entries"][OWN_KEY]["enabled"] == false),
    ];
    switches.into_iter().filter(|(_, is_off)| *is_off).map(|(key, _)| switched_off_by(key, config_path, &[])).collect()
}
