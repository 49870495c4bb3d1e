//! OpenCode, in its versions 1 and 2. twiceshy installs a plugin, because the client's hooks are JavaScript in its own
//! process. The versions share their folders, and the one plugin serves both.

mod hooks;
mod instructions;
mod prompts;
mod settings;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::environment::{Environment, Workplace};
use crate::recording::TranscriptFormat;
use crate::settings::Settings;
use crate::skill::STARTED_BY_INIT;

const FOLDER_VARIABLE: &str = "OPENCODE_CONFIG_DIR";
const DATABASE_VARIABLE: &str = "OPENCODE_DB";
/// The client follows these two on every system.
const CONFIG_HOME_VARIABLE: &str = "XDG_CONFIG_HOME";
const DATA_HOME_VARIABLE: &str = "XDG_DATA_HOME";

pub(crate) struct OpenCode;

impl Adapter for OpenCode {
    fn agent(&self) -> Agent {
        Agent::OpenCode
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn starts_at_a_prompt(&self) -> bool {
        true
    }

    /// Version 2 could ask, but its dialog does not show the reason.
    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: true, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[
            FOLDER_VARIABLE,
            DATABASE_VARIABLE,
            CONFIG_HOME_VARIABLE,
            DATA_HOME_VARIABLE,
            settings::NO_PLUGINS_VARIABLE,
            instructions::VERSION_1_VARIABLE,
            instructions::NO_CLAUDE_VARIABLE,
            instructions::NO_CLAUDE_FILE_VARIABLE,
        ]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        let usual = || environment.folder(CONFIG_HOME_VARIABLE, ".config").join("opencode");
        environment.path(FOLDER_VARIABLE).unwrap_or_else(usual)
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        hooks::decode(&serde_json::from_slice(payload)?, &self.folder(environment))
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks::encode(event, reply)
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        json!({
            "hook": "before",
            "session": "probe",
            "directory": cwd.to_string_lossy(),
            "tool": "bash",
            "tool_input": { "command": command },
        })
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        settings::files(&self.folder(environment))
    }

    fn remaining_steps(&self, _: &Environment, _: &Path) -> Vec<String> {
        Vec::new()
    }

    fn switched_off(&self, environment: &Environment, place: &Workplace) -> Vec<String> {
        settings::switched_off(environment, &self.folder(environment), place)
    }

    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions {
        let files = instructions::loaded_files(environment, &self.folder(environment), root, cwd);
        Instructions { files, follows_imports: false }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        instructions::file_in(root)
    }

    fn shared_skills_folder(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.user_home.join(".agents/skills"))
    }

    fn skill_prompt(&self) -> &'static str {
        "Use the twiceshy skill"
    }

    fn start_on_skill(&self) -> Option<Command> {
        let mut command = Command::new("opencode");
        command.arg("--prompt").arg(format!("[twiceshy] Use the twiceshy skill now. {STARTED_BY_INIT}"));
        Some(command)
    }

    fn mcp_client_name(&self) -> Option<&'static str> {
        Some("opencode")
    }

    /// The client cuts a result at 51,200 bytes or 2,000 lines.
    fn max_result_bytes(&self) -> usize {
        30_000
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        let data = environment.folder(DATA_HOME_VARIABLE, ".local/share").join("opencode");
        vec![data.join(environment.get(DATABASE_VARIABLE).unwrap_or(transcript::FILE_NAME))]
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }
}
