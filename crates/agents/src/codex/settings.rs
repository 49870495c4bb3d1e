//! Codex's settings. `hooks.json` has the hooks. `config.toml` has the MCP server.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, Item, Table, value};
use twiceshy_core::event::Agent;

use super::hooks;
use crate::byte_order_mark;
use crate::settings::hooks_file::HooksFile;
use crate::settings::json_file::Dialect;
use crate::settings::{OWN_KEY, Purpose, Settings, hook_command};

const HOOKS_FILE: HooksFile = HooksFile { events: hooks::EVENTS, timeout: 10, dialect: Dialect::Strict };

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
