//! Helpers for putting twiceshy into a client's settings files, and for taking it out again.

pub(crate) mod hook_command;
pub(crate) mod hooks_file;
pub(crate) mod json_file;
pub(crate) mod layers;
pub(crate) mod plugin_file;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::paths::is_windows_path;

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

/// What a client's table of projects has for a folder.
///
/// On Windows, Codex writes a key in lower case, and Claude Code with either slash, often for the same folder.
pub(crate) fn project_entries<'a>(projects: &'a Value, folder: &Path) -> impl Iterator<Item = &'a Value> + use<'a> {
    let is_on_windows = is_windows_path(folder);
    let comparable = move |key: &str| if is_on_windows { key.replace('\\', "/").to_lowercase() } else { key.into() };
    let wanted = comparable(&folder.to_string_lossy());
    let entries = projects.as_object().into_iter().flatten();
    entries.filter(move |(key, _)| comparable(key) == wanted).map(|(_, entry)| entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_windows_folder_is_found_under_other_spellings() {
        let projects = serde_json::json!({ r"c:\app": 1, "C:/App": 2, "C:/App/lib": 3, "/App": 4, "/app": 5 });
        let found = |folder: &str| Vec::from_iter(project_entries(&projects, folder.as_ref()));
        assert_eq!(found(r"C:\App"), [1, 2]);
        assert_eq!(found("/app"), [5]);
    }
}
