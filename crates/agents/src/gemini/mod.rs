//! Gemini CLI.

mod chat;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub(crate) use chat::{line, project_of};
use serde_json::Value;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::hooks_file::{self, HooksFile};
use crate::json_file::{self, Dialect, OWN_KEY};
use crate::tool_input::text_of;
use crate::{Abilities, Adapter, Environment, Instructions, Purpose, Settings};

/// Not `PreCompress`, which fires before every request.
const HOOKS: HooksFile = HooksFile {
    agent: Agent::Gemini,
    events: &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
    timeout: 10_000,
    dialect: Dialect::WithComments,
};

pub(crate) struct Gemini;

impl Gemini {
    fn own_settings(&self, environment: &Environment) -> Value {
        json_file::read(&self.folder(environment).join("settings.json"))
    }
}

impl Adapter for Gemini {
    /// Its own `ask` hangs a headless run.
    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: false, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn agent(&self) -> Agent {
        Agent::Gemini
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn decode(&self, payload: &[u8], _: &Environment) -> Result<Option<Event>> {
        wire::decode(&serde_json::from_slice(payload)?)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        wire::encode(event, reply)
    }

    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.get("GEMINI_PROJECT_DIR").map(PathBuf::from)
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        let projects = std::fs::read_dir(self.folder(environment).join("tmp")).into_iter().flatten().flatten();
        projects.map(|project| project.path().join("chats")).collect()
    }

    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions {
        let chosen = text_of(&self.own_settings(environment)["context"]["fileName"]);
        let names = if chosen.is_empty() { "GEMINI.md" } else { &chosen };
        let own = self.folder(environment);
        let folders = cwd.ancestors().take_while(|folder| folder.starts_with(root)).chain([own.as_path()]);
        Instructions {
            files: folders.flat_map(|folder| names.lines().map(|name| folder.join(name))).collect(),
            follows_imports: true,
        }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        root.join("GEMINI.md")
    }

    fn remaining_steps(&self, environment: &Environment, cwd: &Path) -> Vec<String> {
        let (settings, folders) =
            (self.own_settings(environment), json_file::read(&self.folder(environment).join("trustedFolders.json")));
        let covers = |(folder, level): (&String, &Value)| match level.as_str() {
            Some("TRUST_FOLDER") => cwd.starts_with(folder),
            Some("TRUST_PARENT") => Path::new(folder).parent().is_some_and(|parent| cwd.starts_with(parent)),
            _ => false,
        };
        let is_trusted = settings["security"]["folderTrust"]["enabled"] == false
            || folders.as_object().into_iter().flatten().any(covers);
        let entries = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let (allowed, server) = (entries(&settings["mcp"]["allowed"]), Value::from(OWN_KEY));
        let steps = [
            (!is_trusted, "Start `gemini` in your project, and trust the folder when it asks."),
            (
                settings["hooksConfig"]["enabled"] == false,
                "Remove `hooksConfig.enabled: false` from Gemini CLI's settings.json.",
            ),
            (
                entries(&settings["hooksConfig"]["disabled"]).iter().any(hooks_file::is_own),
                "Take twiceshy's hook out of `hooksConfig.disabled` in Gemini CLI's settings.json.",
            ),
            (
                !allowed.is_empty() && !allowed.contains(&server),
                "Add \"twiceshy\" to `mcp.allowed` in Gemini CLI's settings.json.",
            ),
            (
                entries(&settings["mcp"]["excluded"]).contains(&server),
                "Take \"twiceshy\" out of `mcp.excluded` in Gemini CLI's settings.json.",
            ),
        ];
        steps.iter().filter(|step| step.0).map(|step| step.1.to_owned()).collect()
    }

    fn probe(&self, command: &str, cwd: &Path) -> Value {
        hooks_file::probe("BeforeTool", "run_shell_command", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        vec![Settings {
            purpose: Purpose::Hooks,
            path: self.folder(environment).join("settings.json"),
            install: |text, binary| HOOKS.add_server(Some(&HOOKS.add(text, binary)?), binary),
            uninstall: |text| HOOKS.remove_server(&HOOKS.remove(text)?).map(Some),
        }]
    }
}
