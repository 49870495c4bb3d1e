//! Looks around the project's folders, within limits. This is done only once a rule is about to match.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use crate::data::files::FOREIGN_FOLDERS;
use crate::world::{FileState, World};

const MAX_FOLDERS: usize = 500;

/// The project's own files and folders below `folder`, nearest first.
pub(super) fn files_below(world: &dyn World, folder: &Path, max_depth: usize) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut pending = VecDeque::from([(folder.to_owned(), 1)]);
    for _ in 0..MAX_FOLDERS {
        let Some((folder, depth)) = pending.pop_front() else { break };
        let mut names = world.entries(&folder);
        names.sort();
        names.dedup();
        for name in names.iter().filter(|name| !name.starts_with('.') && !FOREIGN_FOLDERS.has(name)) {
            let path = folder.join(name);
            if depth < max_depth && (!name.contains('.') || world.is_folder(&path)) {
                pending.push_back((path.clone(), depth + 1));
            }
            found.push(path);
        }
    }
    found
}

/// `folder` and the folders above it, as far as they are in the project.
pub(super) fn folders_above<'a>(world: &'a dyn World, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    folder.ancestors().take_while(|folder| world.relative(folder).is_some())
}

pub(super) fn text_at(world: &dyn World, path: &Path) -> Option<String> {
    match world.read(path) {
        FileState::Text(text) => Some(text),
        FileState::Missing | FileState::Opaque => None,
    }
}
