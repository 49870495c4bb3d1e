//! Which instruction files Codex reads: the user's, and one in each folder from the project's root down.

use std::path::{Path, PathBuf};

/// A project's files share this many bytes, and the client cuts the rest.
const MAX_PROJECT_BYTES: u64 = 32 << 10;

pub(super) fn loaded_files(client_folder: &Path, root: &Path, cwd: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = cwd.ancestors().take_while(|folder| folder.starts_with(root)).map(file_in).collect();
    files.reverse();
    let mut total_bytes = 0;
    files.retain(|file| {
        total_bytes += file.metadata().map_or(0, |metadata| metadata.len());
        total_bytes <= MAX_PROJECT_BYTES
    });
    files.push(file_in(client_folder));
    files
}

pub(super) fn file_in(folder: &Path) -> PathBuf {
    let overriding = folder.join("AGENTS.override.md");
    if overriding.is_file() { overriding } else { folder.join("AGENTS.md") }
}
