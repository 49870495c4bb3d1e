//! Hermes Agent. twiceshy installs a plugin, because the client's terminal interface never runs shell hooks.

mod config_file;
mod hooks;
mod messages;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::environment::Environment;
use crate::recording::TranscriptFormat;
use crate::settings::{Purpose, Settings, hooks_file, plugin_file};

const FOLDER_VARIABLE: &str = "HERMES_HOME";
const PLUGIN: &str = include_str!("plugin.py");
const MANIFEST: &str = "name: twiceshy\ndescription: Stops the mistakes that you have corrected before.\n";
/// The client reads only the first of these that it finds.
const INSTRUCTION_FILES: [&str; 4] = [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md"];

pub(crate) struct Hermes;

impl Hermes {
    fn config_path(&self, environment: &Environment) -> PathBuf {
        self.folder(environment).join("config.yaml")
    }
}

impl Adapter for Hermes {
    fn agent(&self) -> Agent {
        Agent::Hermes
    }

    fn title(&self) -> &'static str {
        "Hermes"
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: true, notifies: false, reopens_turns: true, serves_chats: true }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[FOLDER_VARIABLE]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder(FOLDER_VARIABLE, ".hermes")
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        hooks::decode(&serde_json::from_slice(payload)?, &environment.senders)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks::encode(event, reply)
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::shell_payload("pre_tool_call", "terminal", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        let plugin = self.folder(environment).join("plugins/twiceshy");
        vec![
            plugin_file::settings(plugin.join("__init__.py"), |_, binary| plugin_file::with_binary(PLUGIN, binary)),
            plugin_file::settings(plugin.join("plugin.yaml"), |_, _| Ok(MANIFEST.into())),
            Settings {
                purpose: Purpose::Mcp,
                path: self.config_path(environment),
                install: config_file::add_server,
                uninstall: |text| config_file::remove_server(text).map(Some),
            },
        ]
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        if config_file::enables_plugin(&self.config_path(environment)) {
            return Vec::new();
        }
        vec!["Run `hermes plugins enable twiceshy`. It needs no right to override tools.".to_owned()]
    }

    fn instructions(&self, _: &Environment, _: &Path, cwd: &Path) -> Instructions {
        Instructions { files: vec![self.instruction_file(cwd)], follows_imports: false }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        root.join(INSTRUCTION_FILES.into_iter().find(|name| root.join(name).is_file()).unwrap_or("AGENTS.md"))
    }

    /// The client puts a result of over 100,000 characters into a file, and a shorter one for a small model.
    fn max_result_bytes(&self) -> usize {
        30_000
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![self.folder(environment).join(transcript::DATABASE.file_name)]
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }
}
