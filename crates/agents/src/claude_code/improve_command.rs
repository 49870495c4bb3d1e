//! The `/improve` command. If the user has a command of that name, it is left alone.

use std::path::Path;

use anyhow::Result;

use crate::settings::hook_command::binary_as_shell_word;

const MARK: &str = "<!-- Installed by twiceshy; `twiceshy uninstall` removes it. -->";

pub(super) fn install(text: Option<&str>, binary: &Path) -> Result<String> {
    if let Some(users_own) = text.filter(|text| !text.contains(MARK)) {
        return Ok(users_own.to_owned());
    }
    let program = binary_as_shell_word(binary);
    Ok(format!(
        "---
description: Show whether the agent is improving
argument-hint: \"[review | scores | skills | effects | memory | revert ID]\"
disable-model-invocation: true
---
{MARK}
The user asked for: \"$ARGUMENTS\". Run the one command that fits, and show its output as it is.

- nothing: `{program} stats`
- review: `{program} review --list`
- scores: `{program} stats scores`
- skills: `{program} skill list`
- effects: `{program} stats effects`
- memory: `{program} memory list`
- revert ID: `{program} rule revert ID`
"
    ))
}

pub(super) fn uninstall(text: &str) -> Result<Option<String>> {
    Ok(if text.contains(MARK) { None } else { Some(text.to_owned()) })
}
