//! OpenClaw. twiceshy installs a plugin, because the client's hooks are JavaScript in its own process.

mod hooks;
mod settings;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::environment::{Environment, Workplace};
use crate::recording::TranscriptFormat;
use crate::settings::Settings;

const HOME_VARIABLE: &str = "OPENCLAW_HOME";
const FOLDER_VARIABLE: &str = "OPENCLAW_STATE_DIR";
const CONFIG_VARIABLE: &str = "OPENCLAW_CONFIG_PATH";

pub(crate) struct OpenClaw;

impl OpenClaw {
    fn config_path(&self, environment: &Environment) -> PathBuf {
        environment.path(CONFIG_VARIABLE).unwrap_or_else(|| self.folder(environment).join("openclaw.json"))
    }
}

impl Adapter for OpenClaw {
    fn agent(&self) -> Agent {
        Agent::OpenClaw
    }

    fn title(&self) -> &'static str {
        "OpenClaw"
    }

    fn starts_at_a_prompt(&self) -> bool {
        true
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: false, notifies: false, reopens_turns: false, serves_chats: true }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[HOME_VARIABLE, FOLDER_VARIABLE, CONFIG_VARIABLE]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.path(FOLDER_VARIABLE).unwrap_or_else(|| environment.home(HOME_VARIABLE).join(".openclaw"))
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        hooks::decode(&serde_json::from_slice(payload)?, &environment.senders)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks::encode(event, reply)
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        json!({
            "hook": "before_tool_call",
            "event": { "toolName": "exec", "params": { "command": command } },
            "ctx": { "sessionId": "probe", "workspaceDir": cwd.to_string_lossy() },
        })
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        settings::files(&self.folder(environment), self.config_path(environment))
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        settings::remaining_steps(&self.config_path(environment))
    }

    fn switched_off(&self, environment: &Environment, _: &Workplace) -> Vec<String> {
        settings::switched_off(&self.config_path(environment))
    }

    fn instructions(&self, _: &Environment, _: &Path, cwd: &Path) -> Instructions {
        Instructions { files: vec![cwd.join("AGENTS.md")], follows_imports: false }
    }

    fn shared_skills_folder(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.user_home.join(".agents/skills"))
    }

    /// The client cuts a result at 16,000 characters, after it has wrapped it in JSON of its own.
    fn max_result_bytes(&self) -> usize {
        11_500
    }

    /// Each of the client's agents has a database, and may have a folder of files from older releases.
    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        let agents = std::fs::read_dir(self.folder(environment).join("agents")).into_iter().flatten().flatten();
        let places =
            |agent: PathBuf| [agent.join("agent").join(transcript::DATABASE.file_name), agent.join("sessions")];
        agents.flat_map(|agent| places(agent.path())).collect()
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }
}
