//! Gemini CLI's settings. One file holds both the hooks and the MCP server.

use std::path::{Path, PathBuf};

use serde_json::Value;
use twiceshy_core::event::Agent;

use super::hooks;
use crate::decoding::loose_json::{items_of, text_of};
use crate::settings::hooks_file::HooksFile;
use crate::settings::json_file::{self, Dialect};
use crate::settings::{OWN_KEY, Purpose, Settings, hook_command};

pub(super) const DEFAULT_INSTRUCTION_FILE: &str = "GEMINI.md";

const HOOKS_FILE: HooksFile = HooksFile { events: hooks::EVENTS, timeout: 10_000, dialect: Dialect::WithComments };

fn settings_file(folder: &Path) -> PathBuf {
    folder.join("settings.json")
}

pub(super) fn files(folder: &Path) -> Vec<Settings> {
    vec![Settings {
        purpose: Purpose::Hooks,
        path: settings_file(folder),
        install: |text, binary| {
            let with_hooks = HOOKS_FILE.add_hooks(text, &command_line(binary))?;
            HOOKS_FILE.add_server(Some(&with_hooks), binary)
        },
        uninstall: |text| HOOKS_FILE.remove_server(&HOOKS_FILE.remove_hooks(text)?).map(Some),
    }]
}

/// The client blocks a call when its hook fails with anything on stderr, as a shell does if the binary is missing.
pub(super) fn command_line(binary: &Path) -> String {
    hook_command::never_failing(Agent::Gemini, binary)
}

/// The user can choose one name or several in place of the default.
pub(super) fn instruction_file_names(folder: &Path) -> Vec<String> {
    let chosen = text_of(&json_file::read(&settings_file(folder))["context"]["fileName"]);
    let names = if chosen.is_empty() { DEFAULT_INSTRUCTION_FILE } else { &chosen };
    names.lines().map(str::to_owned).collect()
}

pub(super) fn remaining_steps(folder: &Path, cwd: &Path) -> Vec<String> {
    let settings = json_file::read(&settings_file(folder));
    let hooks = &settings["hooksConfig"];
    let server = Value::from(OWN_KEY);
    let allowed_servers = items_of(&settings["mcp"]["allowed"]);

    let mut steps = Vec::new();
    if settings["security"]["folderTrust"]["enabled"] != false && !is_trusted(folder, cwd) {
        steps.push("Start `gemini` in your project, and trust the folder when it asks.");
    }
    if hooks["enabled"] == false {
        steps.push("Remove `hooksConfig.enabled: false` from Gemini CLI's settings.json.");
    }
    if items_of(&hooks["disabled"]).iter().filter_map(Value::as_str).any(hook_command::is_own) {
        steps.push("Take twiceshy's hook out of `hooksConfig.disabled` in Gemini CLI's settings.json.");
    }
    if !allowed_servers.is_empty() && !allowed_servers.contains(&server) {
        steps.push("Add \"twiceshy\" to `mcp.allowed` in Gemini CLI's settings.json.");
    }
    if items_of(&settings["mcp"]["excluded"]).contains(&server) {
        steps.push("Take \"twiceshy\" out of `mcp.excluded` in Gemini CLI's settings.json.");
    }
    steps.into_iter().map(str::to_owned).collect()
}

fn is_trusted(client_folder: &Path, cwd: &Path) -> bool {
    let levels = json_file::read(&client_folder.join("trustedFolders.json"));
    levels.as_object().into_iter().flatten().any(|(folder, level)| match level.as_str() {
        Some("TRUST_FOLDER") => cwd.starts_with(folder),
        Some("TRUST_PARENT") => Path::new(folder).parent().is_some_and(|parent| cwd.starts_with(parent)),
        _ => false,
    })
}
