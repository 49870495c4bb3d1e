//! GitHub Copilot CLI.

mod headless;
mod hooks;
mod session;
mod settings;
mod switches;
mod tools;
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
use crate::skill::{self, STARTED_BY_INIT};

const FOLDER_VARIABLE: &str = "COPILOT_HOME";
const PROJECT_VARIABLE: &str = "COPILOT_PROJECT_DIR";
/// The client reads all of these, in each folder from the project's root down to where it was started.
const INSTRUCTION_FILES: [&str; 4] = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];

pub(crate) struct Copilot;

impl Adapter for Copilot {
    fn agent(&self) -> Agent {
        Agent::Copilot
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: true, advises_calls: true, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[FOLDER_VARIABLE, PROJECT_VARIABLE]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder(FOLDER_VARIABLE, ".copilot")
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        hooks::decode(&serde_json::from_slice(payload)?, &self.folder(environment))
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hooks::encode(event, reply)
    }

    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.path(PROJECT_VARIABLE)
    }

    fn is_silent_after_compaction(&self) -> bool {
        true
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
        switches::switched_off(environment, &self.folder(environment), place.root)
    }

    fn hook_command(&self, binary: &Path) -> String {
        settings::command_line(binary)
    }

    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions {
        let launch_folder = self.launch_folder(environment);
        let folders = launch_folder.as_deref().unwrap_or(cwd).ancestors().take_while(|folder| folder.starts_with(root));
        let mut files: Vec<PathBuf> =
            folders.flat_map(|folder| INSTRUCTION_FILES.map(|name| folder.join(name))).collect();
        files.push(self.folder(environment).join("copilot-instructions.md"));
        Instructions { files, follows_imports: true }
    }

    /// A client whose folder has been moved reads only the skills in that folder.
    fn shared_skills_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.get(FOLDER_VARIABLE).is_none().then(|| environment.user_home.join(".agents/skills"))
    }

    fn start_on_skill(&self) -> Option<Command> {
        let mut command = Command::new("copilot");
        command.args(["--interactive", &format!("/twiceshy {STARTED_BY_INIT}")]);
        let tools = skill::allowed_tools().split(", ").filter_map(|tool| tool.strip_prefix("mcp__twiceshy__"));
        command.args(tools.map(|tool| format!("--allow-tool=twiceshy({tool})")));
        Some(command)
    }

    fn mcp_client_name(&self) -> Option<&'static str> {
        Some("copilot-cli")
    }

    /// The client puts a result of over 20,480 bytes into a file.
    fn max_result_bytes(&self) -> usize {
        19_000
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![self.folder(environment).join(session::SESSIONS_FOLDER)]
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }

    fn headless(&self) -> Option<&'static dyn Headless> {
        Some(&headless::PromptMode)
    }
}
