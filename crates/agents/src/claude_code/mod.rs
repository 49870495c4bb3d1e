//! Claude Code.

mod headless;
mod hooks;
mod improve_command;
mod instructions;
mod memory;
mod settings;
mod switches;
mod tools;
mod transcript;
mod transcript_line;
mod waking;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::adapter::{Abilities, Adapter, Instructions};
use crate::encoding::hook_output;
use crate::environment::{Environment, Workplace};
use crate::headless::Headless;
use crate::recording::TranscriptFormat;
use crate::settings::{Purpose, Settings, hooks_file};
use crate::skill::{self, STARTED_BY_INIT};

const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// The client sets this to 0 in a headless run.
const ATTENDED_VARIABLE: &str = "CLAUDE_CODE_SESSION_ATTENDED";

pub(crate) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn agent(&self) -> Agent {
        Agent::ClaudeCode
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: true, advises_calls: true, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn variables(&self) -> &'static [&'static str] {
        &[settings::FOLDER_VARIABLE, PROJECT_VARIABLE, ATTENDED_VARIABLE, switches::BARE_MODE, switches::SAFE_MODE]
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        settings::folder(environment)
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        hooks::decode(payload, environment.get(ATTENDED_VARIABLE) != Some("0"))
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        hook_output::encode(event, reply)
    }

    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.path(PROJECT_VARIABLE)
    }

    fn can_be_woken(&self, environment: &Environment) -> bool {
        settings::can_be_woken(environment)
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::shell_payload("PreToolUse", "Bash", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        settings::files(environment)
    }

    fn remaining_steps(&self, _: &Environment, _: &Path) -> Vec<String> {
        Vec::new()
    }

    fn switched_off(&self, environment: &Environment, place: &Workplace) -> Vec<String> {
        place.here_or_at_the_top(|start| switches::switched_off(environment, place, start))
    }

    fn marketplace_hook_command(&self, environment: &Environment, place: &Workplace) -> Option<&'static str> {
        (switches::names_plugin(environment, place) && !settings::has_own(Purpose::Hooks, environment))
            .then_some(settings::PLUGIN_COMMAND)
    }

    fn marketplace_plugin_is_redundant(&self, purpose: Purpose, environment: &Environment) -> bool {
        settings::has_own(purpose, environment)
    }

    fn instructions(&self, environment: &Environment, _: &Path, cwd: &Path) -> Instructions {
        let launch_folder = self.launch_folder(environment);
        let files = instructions::loaded_files(&self.folder(environment), launch_folder.as_deref().unwrap_or(cwd));
        Instructions { files, follows_imports: true }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        instructions::file_to_compile_into(root)
    }

    fn file_in_rules_folder(&self, root: &Path) -> Option<PathBuf> {
        Some(root.join(instructions::FILE_IN_RULES_FOLDER))
    }

    fn shared_user_instructions(&self, environment: &Environment) -> Option<PathBuf> {
        Some(instructions::user_file(&self.folder(environment)))
    }

    fn memory_folder(&self, environment: &Environment, root: &Path) -> Option<PathBuf> {
        Some(memory::folder(environment, root))
    }

    fn start_on_skill(&self) -> Option<Command> {
        let mut command = Command::new("claude");
        // The user's answers to the proposals take several turns, and the flag holds for all of them.
        command.args([&format!("/twiceshy {STARTED_BY_INIT}"), "--allowedTools", skill::allowed_tools()]);
        Some(command)
    }

    fn mcp_client_name(&self) -> Option<&'static str> {
        Some("claude-code")
    }

    /// The client puts a result of over 50,000 characters into a file, and refuses one of over 25,000 tokens.
    fn max_result_bytes(&self) -> usize {
        40_000
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![self.folder(environment).join("projects")]
    }

    fn transcript_format(&self) -> &'static dyn TranscriptFormat {
        &transcript::Format
    }

    fn headless(&self) -> Option<&'static dyn Headless> {
        Some(&headless::PrintMode)
    }
}
