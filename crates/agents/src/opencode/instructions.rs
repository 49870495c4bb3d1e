//! Which instruction files OpenCode reads. Version 1 reads `CLAUDE.md` if there is no `AGENTS.md`, and version 2 never.

use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::settings::layers::is_on;

/// Only version 1 sets this for the programs that it starts.
pub(super) const VERSION_1_VARIABLE: &str = "OPENCODE_PID";
pub(super) const NO_CLAUDE_VARIABLE: &str = "OPENCODE_DISABLE_CLAUDE_CODE";
pub(super) const NO_CLAUDE_FILE_VARIABLE: &str = "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT";

pub(super) fn loaded_files(environment: &Environment, client_folder: &Path, root: &Path, cwd: &Path) -> Vec<PathBuf> {
    let in_project = |name: &str| -> Vec<PathBuf> {
        cwd.ancestors().take_while(|folder| folder.starts_with(root)).map(|folder| folder.join(name)).collect()
    };
    let is_set = |name| environment.get(name).is_some_and(is_on);
    let falls_back = environment.get(VERSION_1_VARIABLE).is_some()
        && !is_set(NO_CLAUDE_VARIABLE)
        && !is_set(NO_CLAUDE_FILE_VARIABLE);
    let choose =
        |own: Vec<PathBuf>, claudes| if falls_back && !own.iter().any(|file| file.exists()) { claudes } else { own };
    let users = choose(vec![client_folder.join("AGENTS.md")], vec![environment.user_home.join(".claude/CLAUDE.md")]);
    [users, choose(in_project("AGENTS.md"), in_project("CLAUDE.md"))].concat()
}

/// A new `AGENTS.md` would hide the `CLAUDE.md` from version 1.
pub(super) fn file_in(root: &Path) -> PathBuf {
    let (own, claudes) = (root.join("AGENTS.md"), root.join("CLAUDE.md"));
    if !own.exists() && claudes.is_file() { claudes } else { own }
}
