//! A run's own checkout. Its files are hashed through an index of twiceshy's, which no agent's `git` can mark unchanged.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use twiceshy_store::{files, git};

pub(crate) const INTERRUPTED: &str = "interrupted";
/// About 500 files.
const LARGE_INDEX_BYTES: u64 = 50_000;

pub(crate) struct Worktree {
    pub folder: PathBuf,
    pub run_folder: PathBuf,
}

impl Worktree {
    pub(crate) fn create(&self, repository: &Path, branch: &str, base: &str) -> Result<()> {
        // The repository's own hooks are for a person's checkouts.
        let folder = self.folder.to_string_lossy();
        git::run(
            repository,
            &["-c", "core.hooksPath=/dev/null", "worktree", "add", "--quiet", "-b", branch, &folder, base],
        )?;
        git::with_index(&self.folder, &self.index(), &["read-tree", base])?;
        // git reads a file again each time if it was written in the same second as the index.
        if self.index().metadata()?.len() > LARGE_INDEX_BYTES {
            std::thread::sleep(Duration::from_secs(1));
        }
        git::with_index(&self.folder, &self.index(), &["add", "--all"])?;
        // This notes each folder's id in the index, so that only changed folders are hashed later.
        git::with_index(&self.folder, &self.index(), &["write-tree"]).map(drop)
    }

    fn index(&self) -> PathBuf {
        self.run_folder.join("index")
    }

    /// The id of the tree that the files would be committed as. Files that git ignores are no part of it.
    pub(crate) fn tree(&self) -> Result<String> {
        self.staged(|index| Ok(git::with_index(&self.folder, index, &["write-tree"])?.trim().to_owned()))
    }

    /// Puts the files back as they were in `tree`, and returns whether any differed. What that undoes is kept as a patch.
    pub(crate) fn restore(&self, tree: &str, why: &str) -> Result<bool> {
        let now = self.tree()?;
        if now != tree {
            files::replace(&self.aside().join(format!("{why}-{}.patch", &now[..12])), &self.patch(tree, &now)?)?;
            self.staged(|index| git::with_index(&self.folder, index, &["read-tree", "--reset", "-u", tree]))?;
        }
        Ok(now != tree)
    }

    fn aside(&self) -> PathBuf {
        self.run_folder.join("set-aside")
    }

    pub(crate) fn set_aside(&self, why: &str) -> Vec<PathBuf> {
        let is_its = |patch: &PathBuf| patch.file_name().is_some_and(|name| name.to_string_lossy().starts_with(why));
        files::entries(&self.aside()).into_iter().filter(is_its).collect()
    }

    /// Calls `work` with a copy of the index that holds every file as it is now.
    fn staged<T>(&self, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        ensure!(
            self.folder.join(".git").exists(),
            "the run's worktree {} is gone. Put it back, or end the run with `twiceshy flow decide no-go`",
            self.folder.display()
        );
        let scratch = tempfile::tempdir()?;
        let copy = scratch.path().join("index");
        fs::copy(self.index(), &copy)?;
        // By the index's own time git knows which entries are too recent to be believed.
        File::options().write(true).open(&copy)?.set_modified(self.index().metadata()?.modified()?)?;
        let mut added = Ok(String::new());
        let new = std::thread::scope(|scope| {
            scope.spawn(|| added = git::with_index(&self.folder, &copy, &["add", "--all"]));
            git::with_index(&self.folder, &self.index(), &["ls-files", "-z", "--others", "--exclude-standard"])
        })?;
        // git would hash only such a folder's commit, and a patch would hold none of its files.
        if let Some(nested) = new.split('\0').find(|path| path.ends_with('/')) {
            bail!(
                "{nested} has become a git repository of its own. Delete {}",
                self.folder.join(nested).join(".git").display()
            );
        }
        added.and_then(|_| work(&copy))
    }

    pub(crate) fn changed(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let names = git::run(&self.folder, &["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to])?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) fn patch(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        git::bytes(&self.folder, &["diff-tree", "-r", "--binary", from, to])
    }

    /// For reading.
    pub(crate) fn diff(&self, from: &str, to: &str) -> Result<String> {
        git::run(&self.folder, &["diff-tree", "-r", "--patch", "--find-renames", from, to])
    }
}
