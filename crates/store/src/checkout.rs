//! Finds git checkouts and their branches by looking at files, which is much faster than asking git.

use std::fs;
use std::path::{Path, PathBuf};

use twiceshy_judge::absolute;

use crate::git;

/// What `HEAD` names in a repository that keeps its references in a reftable.
const REFTABLE_STAND_IN: &str = ".invalid";

pub(crate) struct Checkout<'a> {
    pub root: &'a Path,
    pub git_dir: PathBuf,
}

impl<'a> Checkout<'a> {
    /// The checkouts that `folder` is in, the innermost first.
    pub(crate) fn around(folder: &'a Path) -> impl Iterator<Item = Self> {
        folder.ancestors().filter_map(Self::at)
    }

    pub(crate) fn at(root: &'a Path) -> Option<Self> {
        let dot_git = root.join(".git");
        if fs::metadata(&dot_git).ok()?.is_dir() {
            return Some(Self { root, git_dir: dot_git });
        }
        let link = fs::read_to_string(&dot_git).ok()?;
        Some(Self { root, git_dir: absolute(root, Path::new(link.strip_prefix("gitdir:")?.trim())) })
    }

    /// Git keeps a submodule's data under `modules` in the data of the checkout around it.
    pub(crate) fn is_submodule(&self) -> bool {
        let is_gits = |modules: &Path| modules.ends_with("modules") && modules.with_file_name("HEAD").is_file();
        self.git_dir != self.root.join(".git") && self.git_dir.ancestors().skip(1).any(is_gits) && self.main().is_none()
    }

    /// For a linked worktree, the main checkout. Its data is in `MAIN/.git/worktrees/NAME`, or in `MAIN/worktrees/NAME`
    /// if the repository is bare.
    pub(crate) fn main(&self) -> Option<&Path> {
        let repository = self.git_dir.parent().filter(|worktrees| worktrees.ends_with("worktrees"))?.parent()?;
        match repository.ends_with(".git") {
            _ if self.git_dir.ends_with(".git") => None,
            true => repository.parent(),
            false => Some(repository),
        }
    }

    /// Where git keeps what all worktrees of the repository share.
    pub(crate) fn shared_git_dir(&self) -> &Path {
        self.main().and_then(|_| self.git_dir.parent()?.parent()).unwrap_or(&self.git_dir)
    }

    /// `None` on a detached head.
    pub(crate) fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let branch = match head.trim().strip_prefix("ref: refs/heads/")? {
            REFTABLE_STAND_IN => git::run(self.root, &["branch", "--show-current"]).ok()?.trim().to_owned(),
            branch => branch.to_owned(),
        };
        (!branch.is_empty()).then_some(branch)
    }
}
