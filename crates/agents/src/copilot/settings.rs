//! Copilot CLI's settings. It reads every file in its folder of hooks, so twiceshy has a file of its own there.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};
use twiceshy_core::event::Agent;

use super::hooks::EVENTS;
use crate::settings::json_file::{self, Dialect};
use crate::settings::{Purpose, Settings, hook_command, plugin_file};

const SERVERS: &[&str] = &["mcpServers"];

pub(super) fn hooks_file(folder: &Path) -> PathBuf {
    folder.join("hooks/twiceshy.json")
}

pub(super) fn servers_file(folder: &Path) -> PathBuf {
    folder.join("mcp-config.json")
}

pub(super) fn files(folder: &Path) -> Vec<Settings> {
    let servers =
        Settings { purpose: Purpose::Mcp, path: servers_file(folder), install: add_server, uninstall: remove_server };
    vec![plugin_file::settings(hooks_file(folder), |_, binary| Ok(hooks(binary))), servers]
}

/// The client denies a call whose hook fails in any way, as it does if the binary is missing.
pub(super) fn command_line(binary: &Path) -> String {
    hook_command::never_failing(Agent::Copilot, binary)
}

/// The client gives `command` to Bash, or on Windows to PowerShell.
fn hooks(binary: &Path) -> String {
    let list = json!([{ "type": "command", "command": command_line(binary), "timeoutSec": 10 }]);
    let hooks: Map<String, Value> = EVENTS.iter().map(|&event| (event.to_owned(), list.clone())).collect();
    format!("{:#}\n", json!({ "version": 1, "hooks": hooks }))
}

fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    let server = json!({ "type": "local", "command": binary, "args": ["mcp"], "tools": ["*"] });
    json_file::edit(text, Dialect::WithComments, |root| json_file::add_server(root, SERVERS, &server))
}

/// An empty `mcpServers` stays, because the client refuses a file without it.
fn remove_server(text: &str) -> Result<Option<String>> {
    let edited = json_file::edit(Some(text), Dialect::WithComments, |root| {
        root.object_value(SERVERS[0]).inspect(|servers| _ = json_file::remove_own_entry(servers, &[]));
        Ok(())
    });
    edited.map(Some)
}
