//! Claude Code.

mod improve;
mod instructions;
mod settings;
mod tools;
mod transcript;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use instructions::memory_folder;
pub(crate) use transcript::TranscriptReader;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::{Adapter, Environment, Instructions, Settings};

pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn agent(&self) -> Agent {
        Agent::ClaudeCode
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>> {
        wire::decode(payload, environment.get("CLAUDE_CODE_SESSION_ATTENDED") != Some("0"))
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        wire::encode(event, reply)
    }

    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf> {
        environment.get("CLAUDE_PROJECT_DIR").map(PathBuf::from)
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.get("CLAUDE_CONFIG_DIR").map_or_else(|| environment.user_home.join(".claude"), PathBuf::from)
    }

    fn skills_folder(&self, environment: &Environment) -> PathBuf {
        self.folder(environment).join("skills")
    }

    fn history_folder(&self, environment: &Environment) -> PathBuf {
        self.folder(environment).join("projects")
    }

    fn instructions(&self, environment: &Environment, _: &Path, cwd: &Path) -> Instructions {
        let launched = self.launch_folder(environment);
        Instructions {
            files: instructions::loaded(&self.folder(environment), launched.as_deref().unwrap_or(cwd)),
            follows_imports: true,
        }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        instructions::target(root)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        let state = environment.get("CLAUDE_CONFIG_DIR").map_or_else(|| environment.user_home.clone(), PathBuf::from);
        // The user's own settings, because the client ignores a repository's when it starts in a subdirectory.
        vec![
            Settings {
                path: self.folder(environment).join("commands/improve.md"),
                install: improve::install,
                uninstall: improve::uninstall,
            },
            Settings {
                path: self.folder(environment).join("settings.json"),
                install: settings::add_hooks,
                uninstall: settings::remove_hooks,
            },
            Settings {
                path: state.join(".claude.json"),
                install: settings::add_server,
                uninstall: settings::remove_server,
            },
        ]
    }
}
