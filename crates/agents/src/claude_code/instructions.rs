//! Which instruction files Claude Code reads. It reads AGENTS.md only in a project that has no CLAUDE.md.

use std::fs;
use std::path::{Path, PathBuf};

pub(super) const FILE_IN_RULES_FOLDER: &str = ".claude/rules/twiceshy.md";
const CLAUDE_FILES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

pub(super) fn user_file(client_folder: &Path) -> PathBuf {
    client_folder.join("CLAUDE.md")
}

pub(super) fn loaded_files(client_folder: &Path, cwd: &Path) -> Vec<PathBuf> {
    let user_file = user_file(client_folder);
    let in_each_ancestor = |name: &'static str| cwd.ancestors().map(move |folder| folder.join(name));

    let claude_files = CLAUDE_FILES.into_iter().flat_map(in_each_ancestor);
    let mut files: Vec<PathBuf> = claude_files.filter(|file| *file != user_file && file.is_file()).collect();
    if files.is_empty() {
        files.extend(in_each_ancestor("AGENTS.md"));
    }
    files.push(user_file);
    for rules_folder in in_each_ancestor(".claude/rules") {
        let rules = fs::read_dir(rules_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.extend(rules.filter(|file| loads_at_start(file)));
    }
    files
}

/// A rule with front matter may be tied to paths, and the client then loads it only later.
fn loads_at_start(rule_file: &Path) -> bool {
    rule_file.extension().is_some_and(|extension| extension == "md")
        && rule_file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"._"))
        && rule_file.is_file()
        && fs::read(rule_file).is_ok_and(|text| !text.starts_with(b"---"))
}

pub(super) fn file_to_compile_into(root: &Path) -> PathBuf {
    match CLAUDE_FILES.into_iter().find(|name| root.join(name).is_file()) {
        // This file is private, and yet it switches AGENTS.md off.
        Some("CLAUDE.local.md") => root.join(FILE_IN_RULES_FOLDER),
        Some(name) if !imports_agents_file(&root.join(name)) => root.join(name),
        _ => root.join("AGENTS.md"),
    }
}

fn imports_agents_file(file: &Path) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.split_whitespace().any(|word| word == "@AGENTS.md" || word == "@./AGENTS.md")
}
