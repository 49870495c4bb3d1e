//! Claude Code's settings. twiceshy gets into them through `init`, or as a plugin from the client's marketplace.

use std::path::PathBuf;

use twiceshy_core::event::Agent;

use super::{hooks, improve_command, waking};
use crate::environment::Environment;
use crate::settings::hooks_file::HooksFile;
use crate::settings::json_file::{self, Dialect};
use crate::settings::{OWN_KEY, Purpose, Settings, hook_command, read_text};

pub(super) const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// What the plugin runs for each event.
pub(super) const PLUGIN_COMMAND: &str = "twiceshy hook claude-code --plugin";

const HOOKS_FILE: HooksFile = HooksFile { events: hooks::EVENTS, timeout: 10, dialect: Dialect::Strict };

pub(super) fn folder(environment: &Environment) -> PathBuf {
    environment.folder(FOLDER_VARIABLE, ".claude")
}

/// These are the user's settings, because the client ignores a repository's when it starts in a subdirectory.
pub(super) fn settings_file(environment: &Environment) -> PathBuf {
    folder(environment).join("settings.json")
}

fn servers_file(environment: &Environment) -> PathBuf {
    environment.home(FOLDER_VARIABLE).join(".claude.json")
}

pub(super) fn files(environment: &Environment) -> Vec<Settings> {
    vec![
        Settings {
            purpose: Purpose::Command,
            path: folder(environment).join("commands/improve.md"),
            install: improve_command::install,
            uninstall: improve_command::uninstall,
        },
        Settings {
            purpose: Purpose::Hooks,
            path: settings_file(environment),
            install: |text, binary| {
                waking::add(&HOOKS_FILE.add_hooks(text, &hook_command::plain(Agent::ClaudeCode, binary))?, binary)
            },
            uninstall: |text| HOOKS_FILE.remove_hooks(&waking::remove(text)?).map(Some),
        },
        Settings {
            purpose: Purpose::Mcp,
            path: servers_file(environment),
            install: |text, binary| HOOKS_FILE.add_server(text, binary),
            uninstall: |text| HOOKS_FILE.remove_server(text).map(Some),
        },
    ]
}

/// Whether `init` has installed the hooks or the MCP server, so that the plugin's would be a second set.
pub(super) fn has_own(purpose: Purpose, environment: &Environment) -> bool {
    match purpose {
        Purpose::Hooks => hook_command::find_in_json(&read_text(&settings_file(environment))).is_some(),
        Purpose::Mcp => json_file::read(&servers_file(environment))["mcpServers"][OWN_KEY].is_object(),
        Purpose::Command | Purpose::Skill => false,
    }
}

/// Whether the user has enabled twiceshy's plugin, from whichever marketplace.
fn has_plugin(environment: &Environment) -> bool {
    let settings = json_file::read(&settings_file(environment));
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(name, is_enabled)| name.starts_with("twiceshy@") && *is_enabled == true)
}

/// The plugin always has the hook that wakes. Hooks that an earlier `init` installed may lack it.
pub(super) fn can_be_woken(environment: &Environment) -> bool {
    waking::is_in(&json_file::read(&settings_file(environment)))
        || has_plugin(environment) && !has_own(Purpose::Hooks, environment)
}
