//! Some projects keep their one instruction file in a subfolder, such as `docs/AGENTS.md`. It then speaks for the whole
//! project. Taking a real guide to that folder for such a file would stop innocent work, so this needs evidence.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use twiceshy_core::markdown::{RULES_BLOCK, find_block};
use twiceshy_core::text::listed;
use twiceshy_judge::FileState;
use twiceshy_store::files;
use twiceshy_system::folders::RealPath;

use super::discovery::{FILES, FOLDERS};

const DOCUMENTATION_FOLDERS: &str = "doc docs documentation";
/// A file with more lines than this, besides headings, has instructions of its own.
const MAX_POINTER_LINES: usize = 3;
const LEAST_PATHS_OUTSIDE: usize = 2;

/// `name` is an instruction file in `folder`. Both are relative to `root`.
pub(super) fn stands_in_for_the_top(root: &Path, folder: &str, name: &str) -> bool {
    let tops: Vec<PathBuf> = FILES.lines().map(|top| root.join(top)).filter(|top| top.is_file()).collect();
    let real = root.join(name).real_path().ok();
    if tops.iter().any(|top| top.real_path().ok() == real) {
        return true;
    }
    if !listed(DOCUMENTATION_FOLDERS, &folder.to_lowercase()) {
        return false;
    }
    let at_the_top: Vec<Vec<String>> = tops.iter().map(|top| own_lines(top)).collect();
    let has_own_instructions = at_the_top.iter().any(|lines| lines.len() > MAX_POINTER_LINES)
        || FOLDERS.iter().any(|rules| root.join(rules).is_dir());
    if has_own_instructions {
        return false;
    }
    // "When you edit the docs, see docs/AGENTS.md" confines it, and "See docs/AGENTS.md" does not.
    let is_about_docs =
        |line: &&String| words(&line.replace(name, "")).any(|word| listed(DOCUMENTATION_FOLDERS, &word.to_lowercase()));
    let pointers: Vec<&String> = at_the_top.iter().flatten().filter(|line| line.contains(name)).collect();
    if pointers.is_empty() {
        names_mostly_other_folders(root, folder, name)
    } else {
        !pointers.iter().any(is_about_docs)
    }
}

fn names_mostly_other_folders(root: &Path, folder: &str, name: &str) -> bool {
    let text = own_lines(&root.join(name)).join("\n");
    let is_plain = |path: &&str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let paths: HashSet<&str> = words(&text).filter(|word| word.contains(['/', '.'])).filter(is_plain).collect();
    let is_inside = |path: &&str| Path::new(path).starts_with(folder) || root.join(folder).join(path).exists();
    let (inside, others): (Vec<&str>, Vec<&str>) = paths.into_iter().filter(|path| *path != name).partition(is_inside);
    let outside = others.iter().filter(|path| root.join(path).exists()).count();
    outside >= LEAST_PATHS_OUTSIDE && outside > 2 * inside.len()
}

/// Words and paths, without the punctuation around them.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c));
    parts.map(|word| word.trim_start_matches("./").trim_end_matches('.')).filter(|word| !word.is_empty())
}

/// Without headings, blank lines and the block that `compile` writes.
fn own_lines(file: &Path) -> Vec<String> {
    let FileState::Text(text) = files::read_state(file) else { return Vec::new() };
    let mut lines: Vec<&str> = text.lines().collect();
    if let Ok(Some(block)) = find_block(&lines, RULES_BLOCK) {
        lines.drain(block);
    }
    lines.into_iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}
