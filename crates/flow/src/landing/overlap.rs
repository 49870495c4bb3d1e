//! Where the user's uncommitted work and a change meet.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use twiceshy_store::{files, git};

/// Keeps a command line short.
const PATHS_PER_CALL: usize = 200;

#[derive(Default)]
pub(super) struct Overlap {
    /// The files whose uncommitted state the change would destroy.
    pub in_the_way: Vec<String>,
    pub in_place: InPlace,
}

/// Files that differ from the last commit, and yet hold nothing of the user's that the change would destroy.
#[derive(Clone, Debug, Default)]
pub(super) struct InPlace {
    /// They are as the change leaves them.
    same: Vec<String>,
    /// git was killed while it wrote them.
    torn: Vec<String>,
}

/// `may_be_torn` says that an earlier landing may have been killed while it wrote the checkout's files.
pub(super) fn find(root: &Path, onto: &str, tree: &str, may_be_torn: bool) -> Result<Overlap> {
    let differing = |arguments: &[&str]| -> Result<BTreeSet<String>> {
        let (command, rest) = arguments.split_at(1);
        let names =
            git::run(root, &[command, &["-z", "--name-only", "--no-renames", "--ignore-submodules"], rest].concat())?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    };
    let changed = differing(&["diff-tree", "-r", onto, tree])?;
    let staged = differing(&["diff-index", "--cached", onto])?;
    let status = git::run(root, &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"])?;
    let dirty: BTreeSet<&str> = status.split_terminator('\0').filter_map(|line| line.get(3..)).collect();
    let added = differing(&["diff-tree", "-r", "--diff-filter=A", onto, tree])?;

    let mut suspects: BTreeSet<String> = changed.iter().filter(|name| dirty.contains(name.as_str())).cloned().collect();
    // A file and a folder cannot have one name.
    let mut in_the_way: BTreeSet<String> =
        staged.iter().filter(|name| folders_of(name).any(|folder| added.contains(folder))).cloned().collect();
    // Ignored files count too, so the disk is asked and not git.
    for name in &added {
        let is_file = |name: &str| fs::symlink_metadata(root.join(name)).is_ok_and(|found| !found.is_dir());
        if let Some(folder) = folders_of(name).find(|folder| is_file(folder) || staged.contains(*folder)) {
            in_the_way.extend((!changed.contains(folder)).then(|| folder.to_owned()));
        } else if is_file(name) {
            suspects.insert(name.clone());
        } else {
            let inside = files::under(&root.join(name));
            let inside = inside.iter().filter_map(|file| file.strip_prefix(root).ok()?.to_str());
            let inside = inside.map(|name| name.replace(std::path::MAIN_SEPARATOR, "/"));
            in_the_way.extend(inside.filter(|name| !changed.contains(name.as_str())));
        }
    }

    let mut in_place = InPlace::default();
    if !suspects.is_empty() {
        let suspects = Vec::from_iter(suspects);
        let (on_disk, in_index) =
            (unlike_on_disk(root, tree, &suspects)?, differing(&["diff-index", "--cached", tree])?);
        for name in suspects {
            if staged.contains(&name) && in_index.contains(&name) {
                in_the_way.insert(name);
            } else if !on_disk.contains(&name) {
                in_place.same.push(name);
            } else if may_be_torn && is_torn(root, tree, &name) {
                in_place.torn.push(name);
            } else {
                in_the_way.insert(name);
            }
        }
    }
    Ok(Overlap { in_the_way: in_the_way.into_iter().collect(), in_place })
}

impl InPlace {
    pub(super) fn has_torn_files(&self) -> bool {
        !self.torn.is_empty()
    }

    /// git moves a branch over such files only once its index knows them.
    pub(super) fn stage(&self, root: &Path) -> Result<()> {
        for name in &self.torn {
            files::remove_if_present(&root.join(name))?;
        }
        self.same.chunks(PATHS_PER_CALL).try_for_each(|names| git::run(root, &update_index(&[], names)).map(drop))
    }
}

fn update_index<'a>(flags: &[&'a str], names: &'a [String]) -> Vec<&'a str> {
    let command = [&["update-index", "--add", "--remove", "--replace"], flags, &["--"]].concat();
    command.into_iter().chain(names.iter().map(String::as_str)).collect()
}

/// `a` and `a/b` for `a/b/c`.
fn folders_of(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end])
}

/// Those of the files whose content or mode is not as in `tree`.
fn unlike_on_disk(root: &Path, tree: &str, names: &[String]) -> Result<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    let git = |arguments: &[&str]| git::with_index(root, &scratch.path().join("index"), arguments);
    git(&["read-tree", tree])?;
    let mut unlike = BTreeSet::new();
    for names in names.chunks(PATHS_PER_CALL) {
        // `--info-only` keeps the user's files out of the repository. git fails on a folder in a file's place.
        if git(&update_index(&["--info-only"], names)).is_err() {
            unlike.extend(names.iter().cloned());
        }
    }
    let listing = git(&["diff-index", "--cached", "-z", "--name-only", "--no-renames", tree])?;
    unlike.extend(listing.split_terminator('\0').map(str::to_owned));
    Ok(unlike)
}

/// git deletes a file, creates it and then fills it. So a torn one is missing, or has only the start of its text.
fn is_torn(root: &Path, tree: &str, name: &str) -> bool {
    let whole = git::bytes(root, &["cat-file", "--filters", &format!("{tree}:{name}")]);
    match (files::read_if_present(&root.join(name)), whole) {
        (Ok(Some(start)), Ok(whole)) => start.len() < whole.len() && whole.starts_with(&start),
        (Ok(None), Ok(_)) => true,
        _ => false,
    }
}
