//! Gemini CLI.

mod hooks;
mod messages;
mod settings;
mod switches;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::environment::{Environment, Workplace};
use crate::recording::TranscriptFormat;
use crate::settings::{Settings, hooks_file};
use crate::skill::STARTED_BY_INIT;

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const PROJECT_VARIABLE: &str = "GEMINI_PROJECT_DIR";

pub(crate) struct Gemini;

impl Adapter for Gemini {
    fn agent(&self) -> Agent {
        Agent::Gemini
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    /// The client has an answer that asks the user, but that answer hangs a headless run.
    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: false, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[
            HOME_VARIABLE,
            PROJECT_VARIABLE,
            switches::SYSTEM_FILE,
            switches::DEFAULTS_FILE,
            switches::TRUST_FILE,
            switches::TRUST,
            switches::RESTRICTED,
        ]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.home(HOME_VARIABLE).join(".gemini")
    }

    fn decode(&self, payload: &[u8], _: &Environment) -> Result<Option<Event>> {
        hooks::decode(&serde_json::from_slice(payload)?)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks::encode(event, reply)
    }

    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.path(PROJECT_VARIABLE)
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::shell_payload("BeforeTool", "run_shell_command", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        settings::files(&self.folder(environment))
    }

    fn remaining_steps(&self, environment: &Environment, cwd: &Path) -> Vec<String> {
        switches::remaining_steps(environment, &self.folder(environment), cwd)
    }

    fn switched_off(&self, environment: &Environment, place: &Workplace) -> Vec<String> {
        place.here_or_at_the_top(|start| switches::switched_off(environment, &self.folder(environment), start))
    }

    fn hook_command(&self, binary: &Path) -> String {
        settings::command_line(binary)
    }

    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions {
        let client_folder = self.folder(environment);
        let names = settings::instruction_file_names(&client_folder);
        let folders = cwd.ancestors().take_while(|folder| folder.starts_with(root)).chain([client_folder.as_path()]);
        let files = folders.flat_map(|folder| names.iter().map(|name| folder.join(name))).collect();
        Instructions { files, follows_imports: true }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        root.join(settings::DEFAULT_INSTRUCTION_FILE)
    }

    fn shared_skills_folder(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.home(HOME_VARIABLE).join(".agents/skills"))
    }

    fn skill_prompt(&self) -> &'static str {
        "Use the twiceshy skill"
    }

    fn start_on_skill(&self) -> Option<Command> {
        let mut command = Command::new("gemini");
        command.args(["--prompt-interactive", &format!("[twiceshy] Use the twiceshy skill. {STARTED_BY_INIT}")]);
        Some(command)
    }

    fn mcp_client_name(&self) -> Option<&'static str> {
        Some("gemini-cli-mcp-client")
    }

    /// The client cuts a result at 40,000 characters.
    fn max_result_bytes(&self) -> usize {
        36_000
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        let projects = std::fs::read_dir(self.folder(environment).join("tmp")).into_iter().flatten().flatten();
        projects.map(|project| project.path().join("chats")).collect()
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }
}
