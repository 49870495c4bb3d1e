//! The only crate that knows an agent's JSON, settings and transcripts. Each agent has a folder.

pub mod claude_code;
mod codex;
mod database;
mod gemini;
pub mod headless;
mod hermes;
mod hooks_file;
mod hooks_output;
mod json_file;
mod openclaw;
mod output;
mod scribe;
mod specstory;
mod tool_input;
pub mod transcript;
pub mod typed;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use output::status_of;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};

/// Past 10,000 the clients give the model a preview and a file path, or cut the text.
pub const MAX_CONTEXT_CHARS: usize = 9_800;

/// The instruction files that a client reads by itself.
pub struct Instructions {
    pub files: Vec<PathBuf>,
    /// `@path` in one of them brings in another.
    pub follows_imports: bool,
}

/// The variables that the binary read for the adapters, which never read the environment themselves.
#[derive(Default)]
pub struct Environment {
    pub user_home: PathBuf,
    pub variables: HashMap<&'static str, String>,
    /// The user's own ids in chats. Read only for the agents that serve them.
    pub senders: Vec<String>,
}

impl Environment {
    pub const NAMES: &[&str] = &[
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "GEMINI_PROJECT_DIR",
        "HERMES_HOME",
        "OPENCLAW_HOME",
        "OPENCLAW_STATE_DIR",
        "OPENCLAW_CONFIG_PATH",
    ];

    fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The folder that a variable names, or else its `usual` place in the user's home.
    fn folder(&self, name: &str, usual: &str) -> PathBuf {
        self.get(name).map_or_else(|| self.user_home.join(usual), PathBuf::from)
    }
}

/// What a client can do with an answer. The hook makes up for the rest.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// It can have the user confirm a call.
    pub asks: bool,
    /// Context that is given before a call reaches the model.
    pub advises_calls: bool,
    /// It shows the user a hook's notices at any event, and not only by way of the model at a prompt.
    pub notifies: bool,
    /// It sends the agent back also after a turn in which something was run or written.
    pub reopens_turns: bool,
    /// People other than the user may write to it, and its MCP servers do not start in the project.
    pub serves_chats: bool,
}

pub trait Adapter: Sync {
    fn abilities(&self) -> Abilities;

    fn agent(&self) -> Agent;

    fn title(&self) -> &'static str;

    /// `None` for an event that twiceshy has no use for.
    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>>;

    /// Exactly the output that the client accepts. `event` is `None` when the payload could not be read.
    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String;

    /// Where the client was started, if it tells its hooks.
    fn launch_folder(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// The client's own folder, which exists if the client has been used.
    fn folder(&self, environment: &Environment) -> PathBuf;

    /// Where the client looks for the user's skills.
    fn skills_folder(&self, environment: &Environment) -> PathBuf {
        self.folder(environment).join("skills")
    }

    /// The folders or databases in which the client keeps its transcripts.
    fn history(&self, environment: &Environment) -> Vec<PathBuf>;

    /// What the client loads when it is started in `cwd`, inside the project at `root`.
    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions;

    /// The project's file that the client reads, and whose creation switches no other off.
    fn instruction_file(&self, root: &Path) -> PathBuf {
        root.join("AGENTS.md")
    }

    /// What only the user may do before the hooks run, such as trusting them. Nothing once it has been done.
    fn remaining_steps(&self, environment: &Environment, cwd: &Path) -> Vec<String>;

    /// A payload for a shell call, with which to try the installed hook.
    fn probe(&self, command: &str, cwd: &Path) -> serde_json::Value;

    /// The client's files that `init` changes.
    fn settings(&self, environment: &Environment) -> Vec<Settings>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Hooks,
    Mcp,
    Command,
}

/// One of the client's files, and how twiceshy enters and leaves it. Both keep all other content and layout.
pub struct Settings {
    pub purpose: Purpose,
    pub path: PathBuf,
    /// From the text, or `None` for a missing file, and the path of the binary.
    pub install: fn(Option<&str>, &Path) -> Result<String>,
    /// `None` when nothing should be left.
    pub uninstall: fn(&str) -> Result<Option<String>>,
}

/// In the order of `Agent::ALL`.
pub const ADAPTERS: &[&dyn Adapter] =
    &[&claude_code::ClaudeCode, &codex::Codex, &gemini::Gemini, &hermes::Hermes, &openclaw::OpenClaw];

pub fn adapter(agent: Agent) -> &'static dyn Adapter {
    ADAPTERS[agent as usize]
}

const GUARD: &str = " 2>/dev/null || true";

/// The command line that a client runs for each event.
pub fn hook_command(agent: Agent, binary: &Path) -> String {
    // Gemini blocks the call when a hook fails with anything on stderr, as the shell does for a missing program.
    let guard = if agent == Agent::Gemini { GUARD } else { "" };
    format!("{} hook {agent}{guard}", shell_word(binary))
}

/// The command line that a client will run, from the text of its hooks file or of the plugin.
pub fn installed_command(agent: Agent, text: &str) -> Option<String> {
    let string_at =
        |(at, _): (usize, &str)| serde_json::Deserializer::from_str(&text[at..]).into_iter::<String>().next()?.ok();
    let in_plugin = text.find("BINARY = \"").and_then(|at| string_at((at + "BINARY = ".len(), "")));
    let in_settings =
        || text.match_indices('"').filter_map(string_at).find(|command| hooks_file::is_own(&command.as_str().into()));
    in_plugin.map(|binary| hook_command(agent, binary.as_ref())).or_else(in_settings)
}

/// A file that holds nothing but twiceshy's own plugin.
fn plugin_file(path: PathBuf, install: fn(Option<&str>, &Path) -> Result<String>) -> Settings {
    Settings { purpose: Purpose::Hooks, path, install, uninstall: |_| Ok(None) }
}

/// A plugin's source with the binary's path in it. A JSON string is a valid one in Python and in JavaScript.
fn with_binary(source: &str, binary: &Path) -> Result<String> {
    Ok(source.replace("\"__BINARY__\"", &serde_json::to_string(binary)?))
}

/// For a client that has no way to show the user anything but the model's reply.
fn context_with_notices(reply: &Reply) -> String {
    let notices = (!reply.notices.is_empty())
        .then(|| format!("[twiceshy] Pass this on to the user, briefly:\n{}", reply.notices.join("\n")));
    notices.iter().chain(&reply.context).map(String::as_str).collect::<Vec<_>>().join("\n\n")
}

fn capped(context: &str) -> String {
    context.chars().take(MAX_CONTEXT_CHARS).collect()
}

/// The binary's path as one word for a POSIX shell. Git Bash would eat backslashes.
fn shell_word(binary: &Path) -> String {
    let path = binary.to_string_lossy();
    let path = if path.get(1..3) == Some(":\\") { path.replace('\\', "/") } else { path.into_owned() };
    twiceshy_core::text::shell_word(&path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binary_is_one_word_with_forward_slashes() {
        assert_eq!(shell_word(Path::new(r"C:\Tools\twiceshy.exe")), "C:/Tools/twiceshy.exe");
        assert_eq!(shell_word(Path::new("/opt/it's $mine/twiceshy")), r"'/opt/it'\''s $mine/twiceshy'");
    }
}
