//! A second hook at the end of a turn. The client does not wait for it, and wakes the agent if it exits with 2.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use twiceshy_core::event::Agent;

use crate::settings::hook_command::{self, WAKE_FLAG};
use crate::settings::hooks_file::{hooks_where, remove_hooks_where};
use crate::settings::json_file::{self, Dialect, to_input, value_of};

const EVENT: &str = "Stop";
/// Longer than the hook waits for a review.
const TIMEOUT_SECONDS: u32 = 240;

pub(super) fn add(text: &str, binary: &Path) -> Result<String> {
    let command = format!("{} {WAKE_FLAG}", hook_command::plain(Agent::ClaudeCode, binary));
    let hook = json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "asyncRewake": true });
    json_file::edit(Some(text), Dialect::Strict, |settings| {
        let groups = settings.object_value("hooks").and_then(|hooks| hooks.array_value(EVENT));
        let groups = groups.context("it has no `hooks.Stop`")?;
        if !matches!(hooks_where(&groups, is_own).as_slice(), [current] if value_of(current)["command"] == command) {
            remove_hooks_where(&groups, is_own);
            groups.append(to_input(&json!({ "hooks": [hook] })));
        }
        Ok(())
    })
}

/// It goes before the other hooks, whose removal then tidies up.
pub(super) fn remove(text: &str) -> Result<String> {
    json_file::edit(Some(text), Dialect::Strict, |settings| {
        if let Some(groups) = settings.object_value("hooks").and_then(|hooks| hooks.array_value(EVENT)) {
            remove_hooks_where(&groups, is_own);
        }
        Ok(())
    })
}

pub(super) fn is_in(settings: &Value) -> bool {
    let groups = settings["hooks"][EVENT].as_array().into_iter().flatten();
    groups.filter_map(|group| group["hooks"].as_array()).flatten().any(is_own)
}

fn is_own(hook: &Value) -> bool {
    let command = hook["command"].as_str().and_then(|command| command.strip_suffix(WAKE_FLAG));
    command.is_some_and(|command| hook_command::is_own(command.trim_end()))
}
