//! Hermes Agent. twiceshy installs a plugin, because the client's terminal interface never runs shell hooks.

mod config_file;
mod hooks;
mod messages;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::environment::{Environment, Workplace};
use crate::recording::TranscriptFormat;
use crate::settings::layers::{Layers, is_on, switched_off_by, switched_off_by_variable};
use crate::settings::{OWN_KEY, Purpose, Settings, hooks_file, plugin_file};

const FOLDER_VARIABLE: &str = "HERMES_HOME";
const MANAGED_VARIABLE: &str = "HERMES_MANAGED_DIR";
const SAFE_MODE_VARIABLE: &str = "HERMES_SAFE_MODE";
const WINDOWS_DATA_VARIABLE: &str = "LOCALAPPDATA";
const ENABLED: &str = "plugins.enabled";
const DISABLED: &str = "plugins.disabled";
const PLUGIN: &str = include_str!("plugin.py");
const MANIFEST: &str = "name: twiceshy\ndescription: Stops the mistakes that you have corrected before.\n";
/// The client reads only the first of these that it finds.
const INSTRUCTION_FILES: [&str; 4] = [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md"];

pub(crate) struct Hermes;

impl Hermes {
    fn config_path(&self, environment: &Environment) -> PathBuf {
        self.folder(environment).join("config.yaml")
    }

    fn layers(&self, environment: &Environment) -> Layers {
        Layers::read([self.config_path(environment)].into_iter().chain(managed_file(environment)), config_file::read)
    }
}

/// Each key in it overrides the user's.
fn managed_file(environment: &Environment) -> Option<PathBuf> {
    let usual = || environment.system_path("etc/hermes", "etc/hermes", "etc\\hermes");
    Some(environment.path(MANAGED_VARIABLE).or_else(usual)?.join("config.yaml"))
}

impl Adapter for Hermes {
    fn agent(&self) -> Agent {
        Agent::Hermes
    }

    fn title(&self) -> &'static str {
        "Hermes"
    }

    fn starts_at_a_prompt(&self) -> bool {
        true
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: true, notifies: false, reopens_turns: true, serves_chats: true }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[FOLDER_VARIABLE, MANAGED_VARIABLE, SAFE_MODE_VARIABLE, WINDOWS_DATA_VARIABLE]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        if cfg!(windows) {
            let usual = || environment.folder(WINDOWS_DATA_VARIABLE, r"AppData\Local").join("hermes");
            return environment.path(FOLDER_VARIABLE).unwrap_or_else(usual);
        }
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
        let (layers, own_file) = (self.layers(environment), self.config_path(environment));
        let is_up_to_the_user = layers.get(ENABLED).is_none_or(|(file, _)| file == own_file);
        if !is_up_to_the_user || layers.listing(ENABLED, OWN_KEY).is_some() {
            return Vec::new();
        }
        vec!["Run `hermes plugins enable twiceshy`. It needs no right to override tools.".to_owned()]
    }

    fn switched_off(&self, environment: &Environment, _: &Workplace) -> Vec<String> {
        let (layers, managed) = (self.layers(environment), managed_file(environment));
        let by = |key, file| switched_off_by(key, file, managed.as_slice());
        let mut found = Vec::from_iter(layers.listing(DISABLED, OWN_KEY).map(|file| by(DISABLED, file)));
        if let Some((file, _)) = layers.get(ENABLED).filter(|(file, _)| Some(*file) == managed.as_deref())
            && layers.listing(ENABLED, OWN_KEY).is_none()
        {
            found.push(by(ENABLED, file));
        }
        found.extend(
            environment
                .get(SAFE_MODE_VARIABLE)
                .is_some_and(is_on)
                .then(|| switched_off_by_variable(SAFE_MODE_VARIABLE)),
        );
        found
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
