//! The `/improve` command. One of the user's own by that name is left alone.

use std::path::Path;

use anyhow::Result;

const MARK: &str = "<!-- Installed by twiceshy; `twiceshy uninstall` removes it. -->";

pub(super) fn install(text: Option<&str>, binary: &Path) -> Result<String> {
    if let Some(foreign) = text.filter(|text| !text.contains(MARK)) {
        return Ok(foreign.to_owned());
    }
    let program = crate::shell_word(binary);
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
    Ok((!text.contains(MARK)).then(|| text.to_owned()))
}
