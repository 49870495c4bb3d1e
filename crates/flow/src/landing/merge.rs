//! Puts a run's change on top of another commit, without touching a file.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use twiceshy_core::Error;
use twiceshy_store::git;

#[derive(Clone, Debug, Default)]
pub(super) struct Merge {
    /// With conflict markers, if there are conflicts.
    pub tree: String,
    pub conflicts: Vec<String>,
    /// git's own line about each conflict.
    pub explanations: Vec<String>,
    /// The commits by which the markers name the branch's side and the run's.
    pub sides: [String; 2],
}

/// Like a cherry-pick, it carries over only what differs between the commit `base` and `tree`. So `onto` may be on
/// another branch, or have a rewritten history.
pub(super) fn merge(root: &Path, base: &str, tree: &str, onto: &str) -> Result<Merge> {
    if base == onto {
        return Ok(Merge { tree: tree.to_owned(), ..Merge::default() });
    }
    // Two children of `base` have it as their merge base. `--merge-base` would need a newer git.
    let sides = [snapshot(root, onto, &[base], "The branch")?, snapshot(root, tree, &[base], "The run")?];
    let mut command = Command::new("git");
    command.args(["merge-tree", "--write-tree", "-z", "--name-only"]).args(&sides).current_dir(root);
    let output = command.output().context("cannot run git")?;
    let listing = String::from_utf8_lossy(&output.stdout);
    let mut fields = listing.split('\0');
    let (Some(0 | 1), Some(merged)) = (output.status.code(), fields.next().filter(|id| !id.is_empty())) else {
        let cause = format!("git cannot merge the change: {}", String::from_utf8_lossy(&output.stderr).trim());
        bail!(Error::system(cause).hint("Landing on a branch that has moved needs git 2.38 or later."));
    };
    let mut conflicts: Vec<String> = fields.by_ref().take_while(|name| !name.is_empty()).map(str::to_owned).collect();
    // Each message comes after its kind, which has no colon, and ends with a line feed.
    let is_explanation = |field: &&str| field.starts_with("CONFLICT") && field.ends_with('\n');
    let explanations = fields.filter(is_explanation).map(|line| line.trim().to_owned()).collect();
    // A conflict between renamed folders has no file of its own.
    if conflicts.is_empty() && !output.status.success() {
        conflicts.push(".".into());
    }
    Ok(Merge { tree: merged.to_owned(), conflicts, explanations, sides })
}

/// A commit of twiceshy's own, which no branch will have. `files` is a tree or a commit.
pub(crate) fn snapshot(root: &Path, files: &str, parents: &[&str], message: &str) -> Result<String> {
    let tree = format!("{files}^{{tree}}");
    let mut arguments = vec!["-c", "user.name=twiceshy", "-c", "user.email=twiceshy@localhost"];
    arguments.extend(["commit-tree", "--no-gpg-sign", "-m", message, &tree]);
    arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
    Ok(git::run(root, &arguments)?.trim().to_owned())
}
