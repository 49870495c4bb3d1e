//! Claude Code.

mod improve;
mod instructions;
mod tools;
mod transcript;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use instructions::memory_folder;
pub(crate) use transcript::line;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::hooks_file::{self, HooksFile};
use crate::json_file::{self, Dialect};
use crate::{Abilities, Adapter, Environment, Instructions, Purpose, Settings, hooks_output};

const HOOKS: HooksFile = HooksFile {
    agent: Agent::ClaudeCode,
    events: &[
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "PreCompact",
        "SessionEnd",
    ],
    timeout: 10,
    dialect: Dialect::Strict,
};

pub struct ClaudeCode;

/// Whether `init` has installed the hooks or the MCP server, so that the plugin's would be a second set.
pub fn has_own(purpose: Purpose, environment: &Environment) -> bool {
    let mut files = ClaudeCode.settings(environment).into_iter().filter(|settings| settings.purpose == purpose);
    files.any(|Settings { path, .. }| match purpose {
        Purpose::Mcp => json_file::read(&path)["mcpServers"]["twiceshy"].is_object(),
        _ => {
            std::fs::read_to_string(path).is_ok_and(|text| crate::installed_command(Agent::ClaudeCode, &text).is_some())
        }
    })
}

pub fn has_plugin(environment: &Environment) -> bool {
    let settings = json_file::read(&ClaudeCode.folder(environment).join("settings.json"));
    settings["enabledPlugins"]
        .as_object()
        .into_iter()
        .flatten()
        .any(|(name, is_on)| name.starts_with("twiceshy@") && *is_on == true)
}

/// What the plugin runs for each event.
pub const PLUGIN_COMMAND: &str = "twiceshy hook claude-code --plugin";

impl Adapter for ClaudeCode {
    fn abilities(&self) -> Abilities {
        Abilities { asks: true, advises_calls: true, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn agent(&self) -> Agent {
        Agent::ClaudeCode
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        wire::decode(payload, environment.get("CLAUDE_CODE_SESSION_ATTENDED") != Some("0"))
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks_output::encode(event, reply)
    }

    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.get("CLAUDE_PROJECT_DIR").map(PathBuf::from)
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![self.folder(environment).join("projects")]
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        let settings = self.folder(environment).join("settings.json");
        let is_off = json_file::read(&settings)["disableAllHooks"] == true;
        is_off.then(|| format!("Remove `disableAllHooks` from {}.", settings.display())).into_iter().collect()
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::probe("PreToolUse", "Bash", command, cwd)
    }

    fn instructions(&self, environment: &Environment, _: &Path, cwd: &Path) -> Instructions {
        let launched = self.launch_folder(environment);
        Instructions {
            files: instructions::loaded(&self.folder(environment), launched.as_deref().unwrap_or(cwd)),
            follows_imports: true,
        }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        instructions::target(root)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        // The user's own settings, because the client ignores a repository's when it starts in a subdirectory.
        vec![
            Settings {
                purpose: Purpose::Command,
                path: self.folder(environment).join("commands/improve.md"),
                install: improve::install,
                uninstall: improve::uninstall,
            },
            Settings {
                purpose: Purpose::Hooks,
                path: self.folder(environment).join("settings.json"),
                install: |text, binary| HOOKS.add(text, binary),
                uninstall: |text| HOOKS.remove(text).map(Some),
            },
            Settings {
                purpose: Purpose::Mcp,
                path: environment.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                install: |text, binary| HOOKS.add_server(text, binary),
                uninstall: |text| HOOKS.remove_server(text).map(Some),
            },
        ]
    }
}
