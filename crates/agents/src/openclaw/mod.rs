//! OpenClaw, through a plugin: its hooks are JavaScript in its own process.

mod events;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub(crate) use events::{SCHEMA, event};
use serde_json::json;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::json_file::{self, Dialect};
use crate::{Abilities, Adapter, Environment, Instructions, Purpose, Settings, plugin_file, with_binary};

const PACKAGE: &str = "{ \"name\": \"twiceshy\", \"version\": \"1.0.0\", \"type\": \"module\", \"openclaw\": { \"extensions\": [\"./index.js\"] } }\n";
const MANIFEST: &str =
    "{ \"id\": \"twiceshy\", \"activation\": { \"onStartup\": true }, \"configSchema\": { \"type\": \"object\" } }\n";

pub(crate) struct OpenClaw;

impl OpenClaw {
    fn config_file(&self, environment: &Environment) -> PathBuf {
        environment
            .get("OPENCLAW_CONFIG_PATH")
            .map_or_else(|| self.folder(environment).join("openclaw.json"), PathBuf::from)
    }
}

impl Adapter for OpenClaw {
    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: false, notifies: false, reopens_turns: false, serves_chats: true }
    }

    fn agent(&self) -> Agent {
        Agent::OpenClaw
    }

    fn title(&self) -> &'static str {
        "OpenClaw"
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        wire::decode(&serde_json::from_slice(payload)?, &environment.senders)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        wire::encode(event, reply)
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment
            .get("OPENCLAW_STATE_DIR")
            .map_or_else(|| environment.folder("OPENCLAW_HOME", "").join(".openclaw"), PathBuf::from)
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        let agents = std::fs::read_dir(self.folder(environment).join("agents")).into_iter().flatten().flatten();
        agents
            .flat_map(|agent| ["agent/openclaw-agent.sqlite", "sessions"].map(|name| agent.path().join(name)))
            .collect()
    }

    fn instructions(&self, _: &Environment, _: &Path, cwd: &Path) -> Instructions {
        Instructions { files: vec![cwd.join("AGENTS.md")], follows_imports: false }
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        let plugins = &json_file::read(&self.config_file(environment))["plugins"];
        let entry = &plugins["entries"]["twiceshy"];
        let is_excluded =
            plugins["allow"].as_array().is_some_and(|names| !names.is_empty() && !names.contains(&json!("twiceshy")));
        let steps = [
            (
                entry["enabled"] != true || is_excluded,
                "Run `openclaw plugins enable twiceshy`, and restart the gateway.",
            ),
            (
                entry["hooks"]["allowConversationAccess"] != true,
                "To let twiceshy see prompts and replies, run `openclaw config set plugins.entries.twiceshy.hooks.allowConversationAccess true`. Without that it learns nothing.",
            ),
        ];
        steps.iter().filter(|step| step.0).map(|step| step.1.to_owned()).collect()
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        json!({ "hook": "before_tool_call", "event": { "toolName": "exec", "params": { "command": command } }, "ctx": { "sessionId": "probe", "workspaceDir": cwd.to_string_lossy() } })
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        let plugin = self.folder(environment).join("extensions/twiceshy");
        vec![
            plugin_file(plugin.join("index.js"), |_, binary| with_binary(include_str!("plugin.js"), binary)),
            plugin_file(plugin.join("package.json"), |_, _| Ok(PACKAGE.into())),
            plugin_file(plugin.join("openclaw.plugin.json"), |_, _| Ok(MANIFEST.into())),
            Settings {
                purpose: Purpose::Mcp,
                path: self.config_file(environment),
                install: add_server,
                uninstall: remove_entries,
            },
        ]
    }
}

fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    let server = json!({ "command": binary, "args": ["mcp", "--agent", "openclaw"] });
    json_file::edit(text, Dialect::Json5, |root| json_file::add_server(root, &["mcp", "servers"], &server))
}

/// An entry for a plugin that is gone leaves a warning that never clears.
fn remove_entries(text: &str) -> Result<Option<String>> {
    let edited = json_file::edit(Some(text), Dialect::Json5, |root| {
        json_file::remove_entry(root, &["mcp", "servers"]);
        json_file::remove_entry(root, &["plugins", "entries"]);
        Ok(())
    });
    edited.map(Some)
}
