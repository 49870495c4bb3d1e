//! Codex's `config.toml`: twiceshy's MCP server, and the user's trust in the hooks, which is only ever read.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::{hooks_file, json_file};

fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<String> {
    let toml = text.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = toml.parse().map_err(|error| anyhow!("it is not valid TOML: {error}"))?;
    let before = document.to_string();
    change(&mut document)?;
    Ok(match document.to_string() {
        after if after == before => text.to_owned(),
        after if text.contains("\r\n") => {
            format!("{}{}", &text[..text.len() - toml.len()], after.replace("\r\n", "\n").replace('\n', "\r\n"))
        }
        after => format!("{}{after}", &text[..text.len() - toml.len()]),
    })
}

pub(super) fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    edit(text.unwrap_or_default(), |document| {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit));
        let servers = servers.as_table_like_mut().context("its `mcp_servers` is not a table")?;
        let command = binary.to_string_lossy();
        if servers.get("twiceshy").and_then(|server| server.get("command")?.as_str()) != Some(&command) {
            let mut server = servers.get("twiceshy").and_then(|old| old.clone().into_table().ok()).unwrap_or_default();
            server["command"] = value(command.as_ref());
            server["args"] = value(Array::from_iter(["mcp"]));
            // The client starts a server with few of its own variables.
            server["env_vars"] = value(Array::from_iter(["TWICESHY_HOME", "TWICESHY_LEARN_UNATTENDED"]));
            servers.insert("twiceshy", Item::Table(server));
        }
        Ok(())
    })
}

pub(super) fn remove_server(text: &str) -> Result<Option<String>> {
    let remove = |document: &mut DocumentMut| {
        document
            .get_mut("mcp_servers")
            .and_then(Item::as_table_like_mut)
            .and_then(|servers| servers.remove("twiceshy"));
        Ok(())
    };
    edit(text, remove).map(Some)
}

pub(super) fn remaining_steps(folder: &Path) -> Vec<String> {
    let config: DocumentMut =
        std::fs::read_to_string(folder.join("config.toml")).unwrap_or_default().parse().unwrap_or_default();
    let (file, states) = (folder.join("hooks.json"), config.get("hooks").and_then(|hooks| hooks.get("state")));
    let hooks = json_file::read(&file);
    let is_trusted = |event: &&str| {
        let name: String = event
            .chars()
            .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()))
            .skip(1)
            .collect();
        let groups = hooks["hooks"][event].as_array().into_iter().flatten().enumerate();
        let mut places = groups.filter_map(|(group, own)| {
            Some((group, own["hooks"].as_array()?.iter().position(|hook| hooks_file::is_own(&hook["command"]))?))
        });
        let state =
            places.next().and_then(|(group, at)| states?.get(format!("{}:{name}:{group}:{at}", file.display())));
        state.is_some_and(|state| {
            state.get("trusted_hash").is_some() && state.get("enabled").and_then(Item::as_bool) != Some(false)
        })
    };
    let is_off = config.get("features").and_then(|features| features.get("hooks")?.as_bool()) == Some(false);
    let steps = [
        (
            !super::HOOKS.events.iter().all(is_trusted),
            "Start `codex`, and trust twiceshy's hooks when it says \"Hooks need review\". Until then it skips them without a word.",
        ),
        (is_off, "Remove `features.hooks = false` from Codex's config.toml."),
    ];
    steps.iter().filter(|step| step.0).map(|step| step.1.to_owned()).collect()
}
