//! The only crate that knows an agent's JSON, settings and transcripts. Each agent has a folder.

pub mod claude_code;
pub mod headless;
mod json_file;
mod output;
mod specstory;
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
}

impl Environment {
    pub const NAMES: &[&str] = &["CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ATTENDED"];

    fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

pub trait Adapter: Sync {
    fn agent(&self) -> Agent;

    fn title(&self) -> &'static str;

    /// `None` for an event that twiceshy has no use for.
    fn decode(&self, payload: &[u8], environment: &Environment) -> Result<Option<Event>>;

    /// Exactly the output that the client accepts. `event` is `None` when the payload could not be read.
    fn encode(&self, event: Option<&EventKind>, reply: &Reply) -> String;

    /// Where the client was started, if it tells its hooks.
    fn launch_folder(&self, environment: &Environment) -> Option<PathBuf>;

    /// The client's own folder, which exists if the client has been used.
    fn folder(&self, environment: &Environment) -> PathBuf;

    /// Where the client looks for the user's skills.
    fn skills_folder(&self, environment: &Environment) -> PathBuf;

    /// Where the client keeps its transcripts.
    fn history_folder(&self, environment: &Environment) -> PathBuf;

    /// What the client loads when it is started in `cwd`, inside the project at `root`.
    fn instructions(&self, environment: &Environment, root: &Path, cwd: &Path) -> Instructions;

    /// The project's file that the client reads, and whose creation switches no other off.
    fn instruction_file(&self, root: &Path) -> PathBuf;

    /// The client's files that `init` changes.
    fn settings(&self, environment: &Environment) -> Vec<Settings>;
}

/// One of the client's files, and how twiceshy enters and leaves it. Both keep all other content and layout.
pub struct Settings {
    pub path: PathBuf,
    /// From the text, or `None` for a missing file, and the path of the binary.
    pub install: fn(Option<&str>, &Path) -> Result<String>,
    /// `None` when nothing should be left.
    pub uninstall: fn(&str) -> Result<Option<String>>,
}

pub const ADAPTERS: &[&dyn Adapter] = &[&claude_code::ClaudeCode];

pub fn adapter(agent: Agent) -> Option<&'static dyn Adapter> {
    ADAPTERS.iter().copied().find(|adapter| adapter.agent() == agent)
}

/// The command line that a client runs for each event.
pub fn hook_command(agent: Agent, binary: &Path) -> String {
    format!("{} hook {agent}", shell_word(binary))
}

/// The binary's path as one word for a POSIX shell. Git Bash would eat backslashes.
fn shell_word(binary: &Path) -> String {
    let path = binary.to_string_lossy();
    let path = if path.get(1..3) == Some(":\\") { path.replace('\\', "/") } else { path.into_owned() };
    match path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c)) {
        true => path,
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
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
