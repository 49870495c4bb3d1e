//! The files of the plugin that `init` writes for a client that runs no shell hooks.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Purpose, Settings, json_file};

/// The file holds nothing but twiceshy's plugin, so uninstalling deletes it.
pub(crate) fn settings(path: PathBuf, install: fn(Option<&str>, &Path) -> Result<String>) -> Settings {
    Settings { purpose: Purpose::Hooks, path, install, uninstall: |_| Ok(None) }
}

/// Puts the binary's path into a plugin's source. A JSON string is also a valid string in Python and JavaScript.
pub(crate) fn with_binary(source: &str, binary: &Path) -> Result<String> {
    Ok(source.replace("\"__BINARY__\"", &serde_json::to_string(binary)?))
}

/// The path that `with_binary` put into a plugin's source.
pub(crate) fn binary_in(source: &str) -> Option<PathBuf> {
    let string_start = source.find("BINARY = \"")? + "BINARY = ".len();
    json_file::leading_string(&source[string_start..]).map(PathBuf::from)
}
