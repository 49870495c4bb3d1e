//! The form of settings file that several clients share. Its `hooks` object has a list of groups for each event, and
//! each group has a list of hooks. Its `mcpServers` object lists the MCP servers.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::{Value, json};

use super::hook_command;
use super::json_file::{self, Dialect, remove_if_empty, to_input, value_of};

pub(crate) struct HooksFile {
    /// The events that twiceshy hooks into.
    pub events: &'static [&'static str],
    /// Ten seconds, in the client's unit.
    pub timeout: u32,
    pub dialect: Dialect,
}

impl HooksFile {
    /// `command` is one string for a shell, because older clients drop a hook's `args`.
    pub(crate) fn add_hooks(&self, text: Option<&str>, command: &str) -> Result<String> {
        json_file::edit(text, self.dialect, |settings| {
            let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
            for event in self.events {
                let groups = hooks.array_value_or_create(event);
                self.add_hook(&groups.with_context(|| format!("its `hooks.{event}` is not a list"))?, command)?;
            }
            Ok(())
        })
    }

    /// A new hook goes last, because a client may tie the user's trust in a hook to the hook's place in the list.
    fn add_hook(&self, groups: &CstArray, command: &str) -> Result<()> {
        match own_hooks(groups).as_slice() {
            [current] if value_of(current)["command"] == command => {}
            [outdated] => {
                let property = outdated.as_object().and_then(|hook| hook.get("command"));
                property.context("a hook has no command")?.set_value(to_input(&json!(command)));
            }
            _ => {
                remove_own_hooks(groups);
                let hook = json!({ "type": "command", "command": command, "timeout": self.timeout });
                groups.append(to_input(&json!({ "hooks": [hook] })));
            }
        }
        Ok(())
    }

    pub(crate) fn remove_hooks(&self, text: &str) -> Result<String> {
        json_file::edit(Some(text), self.dialect, |settings| {
            let Some(hooks) = settings.object_value("hooks") else { return Ok(()) };
            for event in self.events {
                if hooks.array_value(event).is_some_and(|groups| remove_own_hooks(&groups)) {
                    remove_if_empty(&hooks, event);
                    remove_if_empty(settings, "hooks");
                }
            }
            Ok(())
        })
    }

    pub(crate) fn add_server(&self, text: Option<&str>, binary: &Path) -> Result<String> {
        let server = json!({ "command": binary, "args": ["mcp"] });
        json_file::edit(text, self.dialect, |root| json_file::add_server(root, &["mcpServers"], &server))
    }

    pub(crate) fn remove_server(&self, text: &str) -> Result<String> {
        json_file::edit(Some(text), self.dialect, |root| {
            json_file::remove_own_entry(root, &["mcpServers"]);
            Ok(())
        })
    }
}

/// The payload that such a client sends before a shell call. Clients differ in the names of the event and the tool.
pub(crate) fn shell_payload(event: &str, tool: &str, command: &str, cwd: &Path) -> Value {
    json!({
        "hook_event_name": event,
        "session_id": "probe",
        "cwd": cwd.to_string_lossy(),
        "tool_name": tool,
        "tool_input": { "command": command },
    })
}

fn own_hooks(groups: &CstArray) -> Vec<CstNode> {
    hooks_where(groups, hook_command::is_own_entry)
}

fn remove_own_hooks(groups: &CstArray) -> bool {
    remove_hooks_where(groups, hook_command::is_own_entry)
}

pub(crate) fn hooks_where(groups: &CstArray, is_own: fn(&Value) -> bool) -> Vec<CstNode> {
    groups
        .elements()
        .iter()
        .filter_map(|group| group.as_object()?.array_value("hooks"))
        .flat_map(|hooks| hooks.elements())
        .filter(|hook| is_own(&value_of(hook)))
        .collect()
}

/// Returns whether there was anything to remove. A group stays if the user has put other hooks into it.
pub(crate) fn remove_hooks_where(groups: &CstArray, is_own: fn(&Value) -> bool) -> bool {
    let own = hooks_where(groups, is_own);
    for hook in &own {
        let is_alone = hook.parent().is_some_and(|hooks| hooks.children_exclude_trivia_and_tokens().len() == 1);
        // Above a hook are its list, the property `hooks`, and then the group.
        match hook.ancestors().nth(2) {
            Some(group) if is_alone => group.remove(),
            _ => hook.clone().remove(),
        }
    }
    !own.is_empty()
}
