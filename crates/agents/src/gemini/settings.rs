//! Gemini CLI's settings. One file holds both the hooks and the MCP server.

use std::path::{Path, PathBuf};

use twiceshy_core::event::Agent;

use super::hooks;
use crate::decoding::loose_json::text_of;
use crate::settings::hooks_file::HooksFile;
use crate::settings::json_file::{self, Dialect};
use crate::settings::{Purpose, Settings, hook_command};

pub(super) const DEFAULT_INSTRUCTION_FILE: &str = "GEMINI.md";

const HOOKS_FILE: HooksFile = HooksFile { events: hooks::EVENTS, timeout: 10_000, dialect: Dialect::WithComments };

pub(super) fn settings_file(folder: &Path) -> PathBuf {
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
