//! Codex's settings. `hooks.json` has the hooks. `config.toml` has the MCP server, and the user's trust in each hook,
//! which twiceshy only reads.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, value};
use twiceshy_core::event::Agent;

use super::hooks;
use crate::byte_order_mark;
use crate::decoding::loose_json::items_of;
use crate::settings::hooks_file::HooksFile;
use crate::settings::json_file::{self, Dialect};
use crate::settings::{OWN_KEY, Purpose, Settings, hook_command, read_text};

const HOOKS_FILE: HooksFile = HooksFile { events: hooks::EVENTS, timeout: 10, dialect: Dialect::Strict };
const TRUST_STEP: &str = "Start `codex`, and trust twiceshy's hooks when it says \"Hooks need review\". \
    Until then it skips them without a word.";

pub(super) fn files(folder: &Path) -> Vec<Settings> {
    vec![
        Settings {
            purpose: Purpose::Hooks,
            path: folder.join("hooks.json"),
            install: |text, binary| HOOKS_FILE.add_hooks(text, &hook_command::plain(Agent::Codex, binary)),
            uninstall: |text| HOOKS_FILE.remove_hooks(text).map(Some),
        },
        Settings {
            purpose: Purpose::Mcp,
            path: folder.join("config.toml"),
            install: add_server,
            uninstall: |text| remove_server(text).map(Some),
        },
    ]
}

fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    edit_toml(text.unwrap_or_default(), |config| {
        let mut without_header = Table::new();
        without_header.set_implicit(true);
        let servers = config.entry("mcp_servers").or_insert(Item::Table(without_header));
        let servers = servers.as_table_like_mut().context("its `mcp_servers` is not a table")?;
        let command = binary.to_string_lossy();
        let installed = servers.get(OWN_KEY);
        if installed.and_then(|server| server.get("command")?.as_str()) == Some(&command) {
            return Ok(());
        }
        let mut server = installed.and_then(|server| server.clone().into_table().ok()).unwrap_or_default();
        server["command"] = value(command.as_ref());
        server["args"] = value(Array::from_iter(["mcp"]));
        // The client passes few of its own variables on to a server, unless they are named here.
        server["env_vars"] = value(Array::from_iter(["TWICESHY_HOME", "TWICESHY_LEARN_UNATTENDED"]));
        servers.insert(OWN_KEY, Item::Table(server));
        Ok(())
    })
}

fn remove_server(text: &str) -> Result<String> {
    edit_toml(text, |config| {
        if let Some(servers) = config.get_mut("mcp_servers").and_then(Item::as_table_like_mut) {
            servers.remove(OWN_KEY);
        }
        Ok(())
    })
}

/// toml_edit keeps comments and layout, but not line endings, so those are put back here.
fn edit_toml(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<String> {
    byte_order_mark::keep_around(text, |toml| {
        let mut document: DocumentMut = toml.parse().map_err(|error| anyhow!("it is not valid TOML: {error}"))?;
        let before = document.to_string();
        change(&mut document)?;
        let after = document.to_string();
        Ok(if after == before {
            toml.to_owned()
        } else if toml.contains("\r\n") {
            after.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            after
        })
    })
}

pub(super) fn remaining_steps(folder: &Path) -> Vec<String> {
    let config: DocumentMut = read_text(&folder.join("config.toml")).parse().unwrap_or_default();
    let mut steps = Vec::new();
    if !trusts_all_hooks(&config, &folder.join("hooks.json")) {
        steps.push(TRUST_STEP.to_owned());
    }
    if config.get("features").and_then(|features| features.get("hooks")?.as_bool()) == Some(false) {
        steps.push("Remove `features.hooks = false` from Codex's config.toml.".to_owned());
    }
    steps
}

/// The client records its trust under a key that names the hook's file, event, group and place in the group.
fn trusts_all_hooks(config: &DocumentMut, hooks_file: &Path) -> bool {
    let Some(states) = config.get("hooks").and_then(|hooks| hooks.get("state")) else { return false };
    let installed = json_file::read(hooks_file);
    hooks::EVENTS.iter().all(|event| {
        let Some((group, place)) = position_of_own_hook(&installed["hooks"][event]) else { return false };
        let key = format!("{}:{}:{group}:{place}", hooks_file.display(), snake_case(event));
        states.get(key).is_some_and(|state| {
            state.get("trusted_hash").is_some() && state.get("enabled").and_then(Item::as_bool) != Some(false)
        })
    })
}

fn position_of_own_hook(groups: &Value) -> Option<(usize, usize)> {
    items_of(groups).iter().enumerate().find_map(|(number, group)| {
        Some((number, items_of(&group["hooks"]).iter().position(hook_command::is_own_entry)?))
    })
}

fn snake_case(camel_case: &str) -> String {
    let mut name = String::new();
    for letter in camel_case.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
