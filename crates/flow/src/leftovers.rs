//! Files that are in a run's worktree, and are not part of its change.
//!
//! What the set-up command makes has to stay, or it would be of no use. Source that an agent writes where git ignores
//! it has to go, or the checks would pass on files that never land.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use twiceshy_judge::{glob, is_foreign, language_of, says_it_is_generated};
use twiceshy_store::{files, git};

use crate::checks::list;
use crate::checks::tree::split;
use crate::worktree::Worktree;

/// The folder in the worktree to which ignored source files are moved.
pub(crate) const SET_ASIDE: &str = ".twiceshy-set-aside";

fn list_file(worktree: &Worktree) -> PathBuf {
    worktree.run_folder.join("left-by-setup")
}

/// The single files that the set-up command made, and that git does not ignore.
pub(crate) fn of_setup(worktree: &Worktree) -> Result<BTreeSet<String>> {
    let listed = files::read_if_present(&list_file(worktree))?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect())
}

fn save(worktree: &Worktree, paths: &BTreeSet<String>) -> Result<()> {
    files::replace(&list_file(worktree), paths.iter().flat_map(|path| [path, "\0"]).collect::<String>().as_bytes())
}

/// Has everything that is new since `tree` stay in place, unseen by [`Worktree::tree`].
pub(crate) fn keep_out_of_the_change(worktree: &Worktree, tree: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let git = |arguments: &[&str]| git::with_index(&worktree.folder, &scratch.path().join("index"), arguments);
    git(&["read-tree", tree])?;
    let others = ["ls-files", "-z", "--others", "--exclude-standard"];
    // A folder of dependencies is large, and may hold repositories. So it gets a .gitignore, and git never enters it.
    for folder in git(&[&others[..], &["--directory", "--no-empty-directory"]].concat())?.split_terminator('\0') {
        if folder.ends_with('/') && (is_of_a_tool(folder) || worktree.folder.join(folder).join(".git").exists()) {
            ignore(&worktree.folder.join(folder))?;
        }
    }
    let mut paths = of_setup(worktree)?;
    paths.extend(git(&others)?.split_terminator('\0').map(str::to_owned));
    save(worktree, &paths)
}

/// Python writes bytecode whenever the tests run, and a small project often has no .gitignore for it.
fn bytecode(worktree: &Worktree) -> String {
    let listing = ["ls-files", "-z", "--others", "--exclude-standard", "--", ":(glob)**/__pycache__/*.pyc"];
    // A worktree that the agent has broken is reported by the gate.
    git::run(&worktree.folder, &listing).unwrap_or_default()
}

pub(crate) fn ignore_bytecode(worktree: &Worktree) -> Result<()> {
    let listing = bytecode(worktree);
    let folders: BTreeSet<&str> = listing.split_terminator('\0').map(|path| split(path).0).collect();
    folders.iter().try_for_each(|folder| ignore(&worktree.folder.join(folder)))
}

/// A check's bytecode is removed and not ignored, so that the next check compiles the files as they are then.
pub(crate) fn remove_bytecode(worktree: &Worktree) -> Result<()> {
    bytecode(worktree).split_terminator('\0').try_for_each(|path| files::remove_if_present(&worktree.folder.join(path)))
}

fn ignore(folder: &Path) -> Result<()> {
    files::replace(&folder.join(".gitignore"), b"*\n")
}

fn is_of_a_tool(path: &str) -> bool {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/');
    is_foreign(path) || folders.into_iter().any(|folder| list("tool-folders").any(|own| glob::fits(own, folder)))
}

/// When each of the set-up command's files was last written.
pub(crate) fn times(worktree: &Worktree) -> Result<BTreeMap<String, Option<SystemTime>>> {
    let modified = |path: &str| worktree.folder.join(path).symlink_metadata().and_then(|file| file.modified()).ok();
    Ok(of_setup(worktree)?.into_iter().map(|path| (path.clone(), modified(&path))).collect())
}

/// A file of the set-up command that an agent has written since `before` is the agent's work.
pub(crate) fn hand_over_edited(worktree: &Worktree, before: &BTreeMap<String, Option<SystemTime>>) -> Result<()> {
    let mut now = times(worktree)?;
    now.retain(|path, time| before.get(path) == Some(time));
    if now.len() == before.len() { Ok(()) } else { save(worktree, &now.into_keys().collect()) }
}

/// The source files that git ignores, outside the folders that tools fill.
pub(crate) fn ignored_sources(worktree: &Worktree) -> Result<BTreeSet<String>> {
    let ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let mut sources = BTreeSet::new();
    for entry in git::run(&worktree.folder, &ignored)?.split_terminator('\0').filter(|entry| !is_of_a_tool(entry)) {
        let place = worktree.folder.join(entry);
        for file in if entry.ends_with('/') { files::under(&place) } else { vec![place] } {
            let path = file.strip_prefix(&worktree.folder)?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let is_written = || fs::read_to_string(&file).is_ok_and(|text| !says_it_is_generated(&text));
            if language_of(&file).is_some() && !is_of_a_tool(&path) && is_written() {
                sources.insert(path);
            }
        }
    }
    Ok(sources)
}

/// Moves the ignored source files that are not among `known` out of the way, and returns their paths.
pub(crate) fn set_aside_new(worktree: &Worktree, known: &BTreeSet<String>) -> Result<Vec<String>> {
    let (aside, mut moved) = (worktree.folder.join(SET_ASIDE), Vec::new());
    for path in ignored_sources(worktree)?.difference(known) {
        // The ending keeps a runner from finding the file in its new place.
        let target = aside.join(format!("{path}.txt"));
        ignore(&aside)?;
        fs::create_dir_all(target.parent().unwrap_or(&aside))?;
        fs::rename(worktree.folder.join(path), target)?;
        moved.push(path.clone());
    }
    Ok(moved)
}
