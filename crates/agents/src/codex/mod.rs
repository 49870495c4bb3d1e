//! Codex CLI.

mod config;
mod rollout;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub(crate) use rollout::line;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::hooks_file::{self, HooksFile};
use crate::json_file::Dialect;
use crate::{Abilities, Adapter, Environment, Instructions, Purpose, Settings, hooks_output};

const HOOKS: HooksFile = HooksFile {
    agent: Agent::Codex,
    events: &["SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "PreCompact"],
    timeout: 10,
    dialect: Dialect::Strict,
};
/// A project's files share this much, and the client cuts the rest.
const MAX_INSTRUCTION_BYTES: u64 = 32 << 10;

pub(crate) struct Codex;

impl Adapter for Codex {
    fn abilities(&self) -> Abilities {
        Abilities { asks: false, advises_calls: true, notifies: true, reopens_turns: true, serves_chats: false }
    }

    fn agent(&self) -> Agent {
        Agent::Codex
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn decode(&self, payload: &[u8], _: &Environment) -> Result<Option<Event>> {
        wire::decode(&serde_json::from_slice(payload)?)
    }

    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String {
        // It has no event of its own for a failure, and after a call there is only ever a notice to give.
        hooks_output::encode(event.filter(|event| !matches!(event, EventKind::AfterCall { .. })), reply)
    }

    fn folder(&self, environment: &Environment) -> PathBuf {
        environment.folder("CODEX_HOME", ".codex")
    }

    fn history(&self, environment: &Environment) -> Vec<PathBuf> {
        ["sessions", "archived_sessions"].map(|name| self.folder(environment).join(name)).into()
    }

    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions {
        let mut chain: Vec<PathBuf> = cwd
            .ancestors()
            .take_while(|folder| folder.starts_with(root))
            .map(|folder| self.instruction_file(folder))
            .collect();
        let mut used = 0;
        chain.reverse();
        chain.retain(|file| {
            used += file.metadata().map_or(0, |metadata| metadata.len());
            used <= MAX_INSTRUCTION_BYTES
        });
        chain.push(self.instruction_file(&self.folder(environment)));
        Instructions { files: chain, follows_imports: false }
    }

    fn instruction_file(&self, root: &Path) -> PathBuf {
        Some(root.join("AGENTS.override.md")).filter(|file| file.is_file()).unwrap_or_else(|| root.join("AGENTS.md"))
    }

    fn remaining_steps(&self, environment: &Environment, _: &Path) -> Vec<String> {
        config::remaining_steps(&self.folder(environment))
    }

    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value {
        hooks_file::probe("PreToolUse", "Bash", command, cwd)
    }

    fn settings(&self, environment: &Environment) -> Vec<Settings> {
        let folder = self.folder(environment);
        vec![
            Settings {
                purpose: Purpose::Hooks,
                path: folder.join("hooks.json"),
                install: |text, binary| HOOKS.add(text, binary),
                uninstall: |text| HOOKS.remove(text).map(Some),
            },
            Settings {
                purpose: Purpose::Mcp,
                path: folder.join("config.toml"),
                install: config::add_server,
                uninstall: config::remove_server,
            },
        ]
    }
}
