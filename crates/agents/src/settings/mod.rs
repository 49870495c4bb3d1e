//! Helpers for putting twiceshy into a client's settings files, and for taking it out again.

pub(crate) mod hook_command;
pub(crate) mod hooks_file;
pub(crate) mod json_file;
pub(crate) mod layers;
pub(crate) mod plugin_file;

use std::path::{Path, PathBuf};

use anyhow::Result;

/// The key under which a client's settings list twiceshy's MCP server or plugin.
pub(crate) const OWN_KEY: &str = "twiceshy";

/// One of the client's files, and how to change it. Both changes keep all other content and the layout.
pub struct Settings {
    pub purpose: Purpose,
    pub path: PathBuf,
    /// Takes the file's text, or `None` for a missing file, and the path of the binary. Returns the new text.
    pub install: fn(Option<&str>, &Path) -> Result<String>,
    /// Takes the file's text. Returns the new text, or `None` if the file should be deleted.
    pub uninstall: fn(&str) -> Result<Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Hooks,
    Mcp,
    Command,
    Skill,
}

/// Reads a file that is only looked at, not edited. A file that cannot be read counts as empty.
pub(crate) fn read_text(path: &Path) -> String {
    // A repository may hold a link to a device under the name of a settings file, and reading that would never end.
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    twiceshy_core::text::decode(&bytes).unwrap_or_default()
}
