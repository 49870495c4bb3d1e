//! The `hooks` table that Claude Code, Codex and Gemini CLI all have.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::json;
use twiceshy_core::event::Agent;

use crate::hook_command;
use crate::json_file::{self, Dialect, input, remove_if_empty, value_of};

pub(crate) struct HooksFile {
    pub agent: Agent,
    pub events: &'static [&'static str],
    /// Ten seconds, in the client's unit.
    pub timeout: u32,
    pub dialect: Dialect,
}

impl HooksFile {
    /// Only ever appends: Codex ties its trust in a hook to the hook's place in the list.
    pub(crate) fn add(&self, text: Option<&str>, binary: &Path) -> Result<String> {
        // One string for a shell, because older clients drop `args`.
        let command = hook_command(self.agent, binary);
        json_file::edit(text, self.dialect, |settings| {
            let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
            for event in self.events {
                let groups =
                    hooks.array_value_or_create(event).with_context(|| format!("its `hooks.{event}` is not a list"))?;
                match own_hooks(&groups).as_slice() {
                    [only] if value_of(only)["command"] == command.as_str() => {}
                    [moved] => moved
                        .as_object()
                        .and_then(|hook| hook.get("command"))
                        .context("a hook has no command")?
                        .set_value(input(&json!(command))),
                    _ => {
                        remove_own(&groups);
                        groups.append(input(
                            &json!({ "hooks": [{ "type": "command", "command": command, "timeout": self.timeout }] }),
                        ));
                    }
                }
            }
            Ok(())
        })
    }

    pub(crate) fn remove(&self, text: &str) -> Result<String> {
        json_file::edit(Some(text), self.dialect, |settings| {
            let Some(hooks) = settings.object_value("hooks") else { return Ok(()) };
            for event in self.events {
                if hooks.array_value(event).is_some_and(|groups| remove_own(&groups)) {
                    remove_if_empty(&hooks, event);
                    remove_if_empty(settings, "hooks");
                }
            }
            Ok(())
        })
    }

    /// With the `mcpServers` table that Claude Code and Gemini CLI share.
    pub(crate) fn add_server(&self, text: Option<&str>, binary: &Path) -> Result<String> {
        let server = json!({ "command": binary, "args": ["mcp"] });
        json_file::edit(text, self.dialect, |root| json_file::add_server(root, &["mcpServers"], &server))
    }

    pub(crate) fn remove_server(&self, text: &str) -> Result<String> {
        json_file::edit(Some(text), self.dialect, |root| {
            json_file::remove_entry(root, &["mcpServers"]);
            Ok(())
        })
    }
}

/// Only the binary and its arguments. A line that also runs something else is the user's.
pub(crate) fn is_own(command: &serde_json::Value) -> bool {
    let command = command.as_str().unwrap_or_default().trim_end_matches(crate::GUARD);
    let is_one_word = |word: &str| {
        !word.contains([' ', ';', '|', '&'])
            || ['\'', '"'].iter().any(|&quote| word.starts_with(quote) && word.ends_with(quote))
    };
    command.rsplit_once(" hook ").is_some_and(|(binary, agent)| {
        binary.contains("twiceshy") && is_one_word(binary) && agent.parse::<Agent>().is_ok()
    })
}

/// A payload in the form that Claude Code and Codex share, and Gemini CLI with other names.
pub(crate) fn probe(event: &str, tool: &str, command: &str, cwd: &Path) -> serde_json::Value {
    json!({ "hook_event_name": event, "session_id": "probe", "cwd": cwd.to_string_lossy(), "tool_name": tool, "tool_input": { "command": command } })
}

fn own_hooks(groups: &CstArray) -> Vec<CstNode> {
    let is_own = |hook: &CstNode| is_own(&value_of(hook)["command"]);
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
