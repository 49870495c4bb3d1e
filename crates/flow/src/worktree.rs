//! A run's own checkout.
//!
//! Its files are hashed through a git index that twiceshy keeps in the run's folder. In the worktree's own index, an
//! agent could hide an edit by marking the file as unchanged.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use twiceshy_core::Error;
use twiceshy_judge::paths::{name_in, with_slashes};
use twiceshy_store::secret_files::is_private_file;
use twiceshy_store::{files, git, secrets_in};

/// The size of an index of about 500 files.
const LARGE_INDEX_BYTES: u64 = 50_000;
/// The extension of the note that stands for a patch with a secret in it.
pub(crate) const NOTE_EXTENSION: &str = "txt";
const PRINT_CHANGE: &str = "git diff-tree -r --binary";

/// Why edits were undone. The patch that keeps them is named after the reason.
#[derive(Clone, Copy)]
pub(crate) enum Undone {
    /// The run was killed while the executor was at work.
    Interrupted,
    /// The stage that made the edits may not edit.
    Forbidden,
    /// One of the team's checks, or a commit hook, made the edits.
    ByCheck,
}

impl Undone {
    fn file_prefix(self) -> &'static str {
        match self {
            Self::Interrupted => "interrupted",
            Self::Forbidden => "forbidden",
            Self::ByCheck => "check",
        }
    }
}

pub(crate) struct Worktree {
    pub folder: PathBuf,
    pub run_folder: PathBuf,
}

impl Worktree {
    pub(crate) fn create(&self, repository: &Path, branch: &str, base: &str) -> Result<()> {
        // The repository's git hooks are switched off, because they are meant for a person's checkouts.
        let folder = self.folder.to_string_lossy();
        git::run(
            repository,
            &["-c", "core.hooksPath=/dev/null", "worktree", "add", "--quiet", "-B", branch, &folder, base],
        )?;
        git::with_index(&self.folder, &self.index(), &["read-tree", base])?;
        // git hashes a file anew on every call if it was written in the same second as the index. In a large
        // repository, waiting for the next second once is cheaper.
        if self.index().metadata()?.len() > LARGE_INDEX_BYTES {
            std::thread::sleep(Duration::from_secs(1));
        }
        git::with_index(&self.folder, &self.index(), &["add", "--all"])?;
        // This notes each folder's id in the index, so that only changed folders are hashed later.
        git::with_index(&self.folder, &self.index(), &["write-tree"]).map(drop)
    }

    pub(crate) fn exists(&self) -> bool {
        self.folder.join(".git").exists() && self.index().exists()
    }

    /// Makes the files those of `tree`, as an uncommitted change on top of `commit`.
    pub(crate) fn move_to(&self, branch: &str, commit: &str, tree: &str) -> Result<()> {
        let git =
            |arguments: &[&str]| git::run(&self.folder, &[&["-c", "core.hooksPath=/dev/null"], arguments].concat());
        let branch = format!("refs/heads/{branch}");
        // Only the holder of the run's lock works here, so these were left by a git that was killed.
        for lock in ["index", "HEAD", &branch] {
            let file = git(&["rev-parse", "--path-format=absolute", "--git-path", &format!("{lock}.lock")])?;
            files::remove_if_present(Path::new(file.trim_end()))?;
        }
        // An agent may have switched to a branch that is the user's.
        git(&["symbolic-ref", "HEAD", &branch])?;
        git(&["update-ref", &branch, commit])?;
        self.with_current_index(|index| {
            git::with_index(&self.folder, index, &["read-tree", "--reset", "-u", tree])?;
            // The index has to know the new files, since git does not add one that is both tracked and ignored.
            files::replace(&self.index(), &fs::read(index)?)?;
            Ok(File::options().write(true).open(self.index())?.set_modified(index.metadata()?.modified()?)?)
        })?;
        // Files that only the old .gitignore hid have come to light.
        self.restore(tree, Undone::ByCheck)?;
        git(&["reset", "--quiet", commit, "--"]).map(drop)
    }

    /// Removes the worktree and its branch, or whatever is left of them.
    pub(crate) fn remove(&self, repository: &Path, branch: &str) -> Result<()> {
        // Windows does not remove the folder that a process is in.
        if cfg!(windows) && env::current_dir().is_ok_and(|current| name_in(&self.folder, &current).is_some()) {
            env::set_current_dir(repository)?;
        }
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).with_context(|| format!("cannot remove {}", self.folder.display()))?;
        }
        // This fails if git has forgotten the worktree already. `worktree prune` would also forget the user's own.
        let _ = git::run(repository, &["worktree", "remove", "--force", "--force", &self.folder.to_string_lossy()]);
        if git::commit(repository, &format!("refs/heads/{branch}")).is_some() {
            git::run(repository, &["branch", "--quiet", "-D", branch])?;
        }
        files::remove_if_present(&self.index())
    }

    /// A worktree names its repository by path, so git has lost it if the repository has been moved.
    pub(crate) fn follow(&self, repository: &Path) {
        let Ok(link) = fs::read_to_string(self.folder.join(".git")) else { return };
        if link.strip_prefix("gitdir:").is_some_and(|git_dir| !self.folder.join(git_dir.trim()).exists()) {
            // If this is another clone than the run's, git refuses, and whatever needs the worktree says so.
            let _ = git::run(repository, &["worktree", "repair", &self.folder.to_string_lossy()]);
        }
    }

    fn index(&self) -> PathBuf {
        self.run_folder.join("index")
    }

    /// The id of the tree that the files would be committed as. Files that git ignores are no part of it.
    pub(crate) fn tree(&self) -> Result<String> {
        self.with_current_index(|index| Ok(git::with_index(&self.folder, index, &["write-tree"])?.trim().to_owned()))
    }

    /// Puts the files back as they were in `tree`, and returns whether any differed.
    /// The undone edits are kept as a patch, so that no work is lost.
    pub(crate) fn restore(&self, tree: &str, why: Undone) -> Result<bool> {
        let current = self.tree()?;
        if current == tree {
            return Ok(false);
        }
        let name = format!("{}-{}.patch", why.file_prefix(), &current[..12]);
        self.keep_change(&self.undone_folder().join(name), tree, &current)?;
        self.with_current_index(|index| git::with_index(&self.folder, index, &["read-tree", "--reset", "-u", tree]))?;
        Ok(true)
    }

    pub(crate) fn undone_folder(&self) -> PathBuf {
        self.run_folder.join("set-aside")
    }

    /// The patches that `restore` has kept for this reason.
    pub(crate) fn undone_patches(&self, why: Undone) -> Vec<PathBuf> {
        let mut patches = files::entries(&self.undone_folder());
        patches.retain(|patch| patch.file_name().unwrap_or_default().to_string_lossy().starts_with(why.file_prefix()));
        patches
    }

    /// Calls `work` with a copy of the index that holds every file as it is now.
    fn with_current_index<T>(&self, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        if !self.exists() {
            let gone = Error::not_found(format!("the run's worktree {} is gone", self.folder.display()));
            return Err(gone.hint("Put it back, or end the run with `twiceshy flow decide no-go`.").into());
        }
        let scratch = tempfile::tempdir()?;
        let copy = scratch.path().join("index");
        fs::copy(self.index(), &copy)?;
        // The copy keeps the index's time, from which git tells which entries are too recent to be trusted.
        File::options().write(true).open(&copy)?.set_modified(self.index().metadata()?.modified()?)?;
        // Both commands walk the whole worktree, so they run side by side.
        let mut added = Ok(String::new());
        let untracked = std::thread::scope(|scope| {
            scope.spawn(|| added = git::with_index(&self.folder, &copy, &["add", "--all"]));
            git::with_index(&self.folder, &self.index(), &["ls-files", "-z", "--others", "--exclude-standard"])
        })?;
        // git lists a nested repository as a folder. It would hash only its commit, and a patch would lack its files.
        if let Some(nested) = untracked.split('\0').find(|path| path.ends_with('/')) {
            let hint = format!("Delete {}.", self.folder.join(nested).join(".git").display());
            return Err(Error::invalid(format!("{nested} has become a git repository of its own")).hint(hint).into());
        }
        added?;
        for paths in self.untracked_leftovers()?.chunks(200) {
            let paths = paths.iter().map(String::as_str);
            let remove: Vec<&str> = ["update-index", "--force-remove", "--"].into_iter().chain(paths).collect();
            git::with_index(&self.folder, &copy, &remove)?;
        }
        work(&copy)
    }

    /// What the set-up command has made, as far as the run's base lacks it. That is no part of the change.
    pub(crate) fn untracked_leftovers(&self) -> Result<Vec<String>> {
        let mut leftovers = crate::leftovers::of_setup(self)?;
        if !leftovers.is_empty() {
            let tracked = git::with_index(&self.folder, &self.index(), &["ls-files", "-z"])?;
            tracked.split('\0').for_each(|path| _ = leftovers.remove(path));
        }
        Ok(leftovers.into_iter().collect())
    }

    /// The paths that differ between two trees or commits.
    pub(crate) fn changed(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let names = git::run(&self.folder, &["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to])?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Writes the difference to `patch` in a form that `git apply` takes, binary files included.
    ///
    /// With a mask, a patch would be another change. So one with a secret in it is left to the repository, which has
    /// both sides already, and a note in its place has the command that prints it.
    pub(crate) fn keep_change(&self, patch: &Path, from: &str, to: &str) -> Result<()> {
        let has_secret_file = self.changed(from, to)?.iter().any(|name| is_private_file(name));
        if !has_secret_file && secrets_in(&self.diff(from, to)?).is_empty() {
            return files::replace(patch, &git::bytes(&self.folder, &["diff-tree", "-r", "--binary", from, to])?);
        }
        // Git deletes what no reference leads to.
        for (name, side) in [("from", from), ("to", to)] {
            let reference = format!("{}/{name}", self.references_for(patch));
            git::run(&self.folder, &["-c", "core.hooksPath=/dev/null", "update-ref", &reference, side])?;
        }
        let note = format!(
            "This change holds a secret, so it is kept in the repository. To print it:\n{PRINT_CHANGE} {from} {to}\n"
        );
        files::replace(&patch.with_extension(NOTE_EXTENSION), note.as_bytes())
    }

    /// The start of the references that stand for a patch in the run's folder, or for a folder of patches.
    pub(crate) fn references_for(&self, patch: &Path) -> String {
        let runs = self.run_folder.parent().unwrap_or(&self.run_folder);
        let name = patch.strip_prefix(runs).unwrap_or(patch).with_extension("");
        format!("refs/twiceshy/held/{}", with_slashes(&name))
    }

    /// The difference in a form for people and models to read.
    pub(crate) fn diff(&self, from: &str, to: &str) -> Result<String> {
        git::run(&self.folder, &["diff-tree", "-r", "--patch", "--find-renames", from, to])
    }
}

/// The two sides that [`Worktree::keep_change`] has noted in the place of `patch`.
pub(crate) fn sides_kept_for(patch: &Path) -> Result<Option<(String, String)>> {
    let note = files::read_if_present(&patch.with_extension(NOTE_EXTENSION))?.unwrap_or_default();
    let note = String::from_utf8_lossy(&note);
    let sides = note.split_once(PRINT_CHANGE).and_then(|(_, sides)| sides.trim().split_once(' '));
    let is_id = |side: &str| side.bytes().all(|byte| byte.is_ascii_hexdigit());
    Ok(sides.filter(|(from, to)| is_id(from) && is_id(to)).map(|(from, to)| (from.to_owned(), to.to_owned())))
}
