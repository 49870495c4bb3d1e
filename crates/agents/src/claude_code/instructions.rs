//! Which instruction files Claude Code reads. Any CLAUDE.md in a project switches its AGENTS.md off.

use std::fs;
use std::path::{Path, PathBuf};

const OWN: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

pub(super) fn loaded(folder: &Path, cwd: &Path) -> Vec<PathBuf> {
    let user = folder.join("CLAUDE.md");
    let above = |name: &'static str| cwd.ancestors().map(move |place| place.join(name));
    let mut files: Vec<PathBuf> =
        OWN.into_iter().flat_map(above).filter(|file| *file != user && file.is_file()).collect();
    if files.is_empty() {
        files.extend(above("AGENTS.md"));
    }
    let rules = above(".claude/rules").flat_map(|rules| fs::read_dir(rules).into_iter().flatten().flatten());
    // One with front matter may be tied to paths, and then loads only later.
    let is_unconditional =
        |file: &PathBuf| file.is_file() && fs::read(file).is_ok_and(|text| !text.starts_with(b"---"));
    files.into_iter().chain([user]).chain(rules.map(|entry| entry.path()).filter(is_unconditional)).collect()
}

pub(super) fn target(root: &Path) -> PathBuf {
    let imports_agents = |file: &Path| {
        fs::read_to_string(file)
            .is_ok_and(|text| text.split_whitespace().any(|word| word == "@AGENTS.md" || word == "@./AGENTS.md"))
    };
    match OWN.into_iter().find(|name| root.join(name).is_file()) {
        Some("CLAUDE.local.md") => root.join(".claude/rules/twiceshy.md"),
        Some(name) if !imports_agents(&root.join(name)) => root.join(name),
        _ => root.join("AGENTS.md"),
    }
}

/// Where the client keeps its own memory of the project at `root`.
pub fn memory_folder(folder: &Path, root: &Path) -> PathBuf {
    let slug: String =
        root.to_string_lossy().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    folder.join("projects").join(slug).join("memory")
}
