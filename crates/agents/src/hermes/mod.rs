//! Hermes Agent, through a plugin: its TUI never runs shell hooks.

mod config;
mod messages;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub(crate) use messages::{SCHEMA, exported};
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::{Abilities, Adapter, Environment, Instructions, Purpose, Settings, hooks_file, plugin_file, with_binary};

const MANIFEST: &str = "name: twiceshy\ndescription: Stops the mistakes that you have corrected before.\n";
/// It reads only the first of these that it finds.
const INSTRUCTION_FILES: [&str; 4] = [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md"];

pub(crate) struct Hermes;

impl Adapter for Hermes {
    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: true, notifies: false, reopens_turns: true, serves_chats: true }
    }

    fn agent(&self) -> Agent {
        Agent::Hermes
    }

    fn title(&self) -> &'static str {
        "Hermes"
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        wire::decode(&serde_json::from_slice(payload)?, &environment.senders)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        wire::encode(event, reply)
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder("HERMES_HOME", ".hermes")
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![self.folder(environment).join("state.db")]
    }

    fn instructions(&self, _: &Environment, _: &Path, cwd: &Path) -> Instructions {
        Instructions { files: vec![self.instruction_file(cwd)], follows_imports: false }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        INSTRUCTION_FILES
            .iter()
            .map(|name| root.join(name))
            .find(|file| file.is_file())
            .unwrap_or_else(|| root.join("AGENTS.md"))
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        let is_enabled = config::enables_plugin(&self.folder(environment).join("config.yaml"));
        (!is_enabled)
            .then(|| "Run `hermes plugins enable twiceshy`. It needs no right to override tools.".to_owned())
            .into_iter()
            .collect()
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::probe("pre_tool_call", "terminal", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        let folder = self.folder(environment);
        vec![
            plugin_file(folder.join("plugins/twiceshy/__init__.py"), |_, binary| {
                with_binary(include_str!("plugin.py"), binary)
            }),
            plugin_file(folder.join("plugins/twiceshy/plugin.yaml"), |_, _| Ok(MANIFEST.into())),
            Settings {
                purpose: Purpose::Mcp,
                path: folder.join("config.yaml"),
                install: config::add_server,
                uninstall: |text| config::remove_server(text).map(Some),
            },
        ]
    }
}
