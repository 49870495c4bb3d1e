//! Everything that twiceshy asks of an agent. "The client" is the agent's program, as opposed to its model.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

use crate::environment::{Environment, Workplace};
use crate::headless::Headless;
use crate::recording::TranscriptFormat;
use crate::settings::{Purpose, Settings, hook_command, plugin_file};

pub trait Adapter: Sync {
    fn agent(&self) -> Agent;

    /// The agent's name as people write it.
    fn title(&self) -> &'static str;

    fn abilities(&self) -> Abilities;

    /// The environment variables that this adapter looks up in [`Environment`].
    fn variables(&self) -> &'static [&'static str];

    /// The client's own folder, which exists if the client has been used.
    fn folder(&self, environment: &Environment) -> PathBuf;

    // Hooks.

    /// Reads a hook's payload. Returns `None` for an event that twiceshy has no use for.
    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>>;

    /// Writes exactly the output that the client accepts. `event` is `None` when the payload could not be read.
    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String;

    /// The folder in which the client was started, if the client tells its hooks.
    fn launch_folder(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// Whether a conversation's start is only heard of with its first prompt, so that one answer carries both.
    fn starts_at_a_prompt(&self) -> bool {
        false
    }

    /// Whether the client announces a compaction, and no start after it. The briefing then goes with the next event.
    fn is_silent_after_compaction(&self) -> bool {
        false
    }

    /// Whether a second hook is installed that runs on after the end of a turn, and can wake the agent.
    fn can_be_woken(&self, _environment: &Environment) -> bool {
        false
    }

    /// A payload for a shell call, with which to try the installed hook.
    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value;

    // Installation.

    /// The client's files that `init` changes.
    fn settings(&self, environment: &Environment) -> Vec<Settings>;

    /// What the user still has to do before the hooks run, such as trusting them.
    fn remaining_steps(&self, environment: &Environment, cwd: &Path) -> Vec<String>;

    /// The settings that keep the client from running twiceshy's hooks in that place, each with its file and key.
    fn switched_off(&self, environment: &Environment, place: &Workplace) -> Vec<String>;

    /// The command line that `init` has the client run for each event.
    fn hook_command(&self, binary: &Path) -> String {
        hook_command::plain(self.agent(), binary)
    }

    /// The command line that the client will really run, given the text of one of its `settings` files.
    fn installed_command(&self, text: &str) -> Option<String> {
        match plugin_file::binary_in(text) {
            Some(binary) => Some(self.hook_command(&binary)),
            None => hook_command::find_in_json(text),
        }
    }

    /// The hook's command line, if the hooks come from a plugin of the client's marketplace and not from `init`.
    fn marketplace_hook_command(&self, _environment: &Environment, _place: &Workplace) -> Option<&'static str> {
        None
    }

    /// Whether `init` has installed what the marketplace's plugin also brings. The plugin's copy must then do nothing.
    fn marketplace_plugin_is_redundant(&self, _purpose: Purpose, _environment: &Environment) -> bool {
        false
    }

    // Instructions, skills and memory.

    /// What the client loads when it is started in `cwd`, inside the project at `root`.
    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions;

    /// The project's file to compile rules into. The client reads it, and creating it switches no other file off.
    fn instruction_file(&self, root: &Path) -> PathBuf {
        root.join("AGENTS.md")
    }

    /// A file for twiceshy alone, if the client loads every file in a folder of rules.
    fn file_in_rules_folder(&self, _root: &Path) -> Option<PathBuf> {
        None
    }

    /// The user's instruction file for this client, if twiceshy passes it on to the other agents too.
    fn shared_user_instructions(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// Where the client looks for the user's skills.
    fn skills_folder(&self, environment: &Environment) -> PathBuf {
        self.folder(environment).join("skills")
    }

    /// A folder of skills that this client reads as well as other clients.
    fn shared_skills_folder(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// What a person types in the client to run twiceshy's skill.
    fn skill_prompt(&self) -> &'static str {
        "/twiceshy"
    }

    /// Starts the client for a person, in the current folder and on twiceshy's skill, if the client can do that.
    fn start_on_skill(&self) -> Option<Command> {
        None
    }

    /// Where the client keeps its own memory of the project at `root`, if twiceshy can import that.
    fn memory_folder(&self, _environment: &Environment, _root: &Path) -> Option<PathBuf> {
        None
    }

    // MCP.

    /// The name that the client gives to an MCP server, unless `init` names the agent on the server's command line.
    fn mcp_client_name(&self) -> Option<&'static str> {
        None
    }

    /// The longest result of an MCP tool that reaches the model whole, with some room to spare.
    fn max_result_bytes(&self) -> usize;

    // Transcripts.

    /// The folders or databases in which the client keeps its transcripts.
    fn history(&self, environment: &Environment) -> Vec<PathBuf>;

    fn transcript_format(&self) -> &'static dyn TranscriptFormat;

    // Unattended runs.

    /// How to run the client without a person, if twiceshy can do that.
    fn headless(&self) -> Option<&'static dyn Headless> {
        None
    }
}

/// What a client can do with an answer. The hook makes up for the rest.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// The client can have the user confirm a call.
    pub asks: bool,
    /// Context that is given before a call reaches the model.
    pub advises_calls: bool,
    /// The client shows a hook's notices to the user at any event. Otherwise the model passes them on at a prompt.
    pub notifies: bool,
    /// The client can send the agent back to work even after a turn in which something was run or written.
    pub reopens_turns: bool,
    /// People other than the user may write to the client, and its MCP servers do not start in the project.
    pub serves_chats: bool,
}

impl Abilities {
    /// Context that is given at a call reaches the model in the same turn, if only with the call's result.
    pub fn hears_within_a_turn(self) -> bool {
        self.advises_calls || self.notifies
    }
}

/// The instruction files that a client reads by itself.
pub struct Instructions {
    pub files: Vec<PathBuf>,
    /// The client also reads a file that one of them names as `@path`.
    pub follows_imports: bool,
}
