//! Codex CLI.

mod headless;
mod hooks;
mod instructions;
mod settings;
mod switches;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::environment::{Environment, Workplace};
use crate::headless::Headless;
use crate::recording::TranscriptFormat;
use crate::settings::{Settings, hooks_file};
use crate::skill::STARTED_BY_INIT;

const FOLDER_VARIABLE: &str = "CODEX_HOME";

pub(crate) struct Codex;

impl Adapter for Codex {
    fn agent(&self) -> Agent {
        Agent::Codex
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: true, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[FOLDER_VARIABLE]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder(FOLDER_VARIABLE, ".codex")
    }

    fn decode(&self, payload: &[u8], _: &Environment) -> Result<Option<Event>> {
        hooks::decode(&serde_json::from_slice(payload)?)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks::encode(event, reply)
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::shell_payload("PreToolUse", "Bash", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        settings::files(&self.folder(environment))
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        switches::remaining_steps(&self.folder(environment))
    }

    fn switched_off(&self, environment: &Environment, place: &Workplace) -> Vec<String> {
        switches::switched_off(environment, &self.folder(environment), place)
    }

    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions {
        Instructions { files: instructions::loaded_files(&self.folder(environment), root, cwd), follows_imports: false }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        instructions::file_in(root)
    }

    fn shared_skills_folder(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.user_home.join(".agents/skills"))
    }

    fn skill_prompt(&self) -> &'static str {
        "$twiceshy"
    }

    fn start_on_skill(&self) -> Option<Command> {
        let mut command = Command::new("codex");
        command.arg(format!("[twiceshy] Follow the skill $twiceshy now. {STARTED_BY_INIT}"));
        Some(command)
    }

    fn mcp_client_name(&self) -> Option<&'static str> {
        Some("codex-mcp-client")
    }

    /// The client cuts the middle out of a result. The limit depends on the model, and is 12,000 bytes for some.
    fn max_result_bytes(&self) -> usize {
        11_500
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        let folder = self.folder(environment);
        vec![folder.join("sessions"), folder.join("archived_sessions")]
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }

    fn headless(&self) -> Option<&'static dyn Headless> {
        Some(&headless::ExecMode)
    }
}
