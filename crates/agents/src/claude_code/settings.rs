//! Enters and leaves Claude Code's settings.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::json;

use crate::hook_command;
use crate::json_file::{self, input, remove_if_empty, value_of};
use twiceshy_core::event::Agent;

const EVENTS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "PreCompact",
    "SessionEnd",
];
const ARGUMENTS: &str = " hook claude-code";
const SERVER: &str = "twiceshy";
const TIMEOUT_SECONDS: u32 = 10;

pub(super) fn add_hooks(text: Option<&str>, binary: &Path) -> Result<String> {
    // One string for a shell, because older clients drop `args`.
    let command = hook_command(Agent::ClaudeCode, binary);
    json_file::edit(text, |settings| {
        let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
        for event in EVENTS {
            let groups =
                hooks.array_value_or_create(event).with_context(|| format!("its `hooks.{event}` is not a list"))?;
            if !matches!(own_hooks(&groups).as_slice(), [only] if value_of(only)["command"] == command.as_str()) {
                remove_own(&groups);
                groups.append(input(
                    &json!({ "hooks": [{ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS }] }),
                ));
            }
        }
        Ok(())
    })
}

pub(super) fn remove_hooks(text: &str) -> Result<Option<String>> {
    let edited = json_file::edit(Some(text), |settings| {
        let Some(hooks) = settings.object_value("hooks") else { return Ok(()) };
        for event in EVENTS {
            if hooks.array_value(event).is_some_and(|groups| remove_own(&groups)) {
                remove_if_empty(&hooks, event);
                remove_if_empty(settings, "hooks");
            }
        }
        Ok(())
    });
    edited.map(Some)
}

pub(super) fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    json_file::edit(text, |state| {
        let servers = state.object_value_or_create("mcpServers").context("its `mcpServers` is not an object")?;
        let server = json!({ "type": "stdio", "command": binary, "args": ["mcp"] });
        match servers.get(SERVER) {
            Some(known) if known.value().is_some_and(|value| value_of(&value)["command"] == server["command"]) => {}
            Some(known) => known.set_value(input(&server)),
            None => drop(servers.append(SERVER, input(&server))),
        }
        Ok(())
    })
}

pub(super) fn remove_server(text: &str) -> Result<Option<String>> {
    let edited = json_file::edit(Some(text), |state| {
        if let Some(server) = state.object_value("mcpServers").and_then(|servers| servers.get(SERVER)) {
            server.remove();
            remove_if_empty(state, "mcpServers");
        }
        Ok(())
    });
    edited.map(Some)
}

fn own_hooks(groups: &CstArray) -> Vec<CstNode> {
    let is_own = |hook: &CstNode| {
        value_of(hook)["command"]
            .as_str()
            .is_some_and(|command| command.ends_with(ARGUMENTS) && command.contains("twiceshy"))
    };
    groups
        .elements()
        .iter()
        .filter_map(|group| group.as_object()?.array_value("hooks"))
        .flat_map(|hooks| hooks.elements())
        .filter(is_own)
        .collect()
}

/// A group that the user has put other hooks into stays. Returns whether there was anything to remove.
fn remove_own(groups: &CstArray) -> bool {
    let own = own_hooks(groups);
    for hook in &own {
        let is_alone = hook.parent().is_some_and(|hooks| hooks.children_exclude_trivia_and_tokens().len() == 1);
        match hook.ancestors().nth(2).filter(|_| is_alone) {
            Some(group) => group.remove(),
            None => hook.clone().remove(),
        }
    }
    !own.is_empty()
}
