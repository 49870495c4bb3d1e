//! Makes the commit in the run's worktree, as the user would make it in their own checkout.

use std::fs::File;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use twiceshy_core::Error;
use twiceshy_store::{files, git};

use super::{Plan, checkout};
use crate::run::Run;

/// Who commits, and how it is signed. These may be set for one checkout or one branch alone.
const IDENTITY: &str = r"^(user|author|committer|gpg)\.|^commit\.gpgsign$";

/// The worktree has to be at the plan's merge.
pub(super) fn make(run: &Run, plan: &Plan, lock: &File) -> Result<String> {
    let folder = run.worktree().folder;
    git::run(&folder, &["read-tree", "--reset", &plan.merge.tree])?;
    let message = run.folder.join("commit-message.txt");
    files::replace(&message, plan.message.as_bytes())?;

    let mut commit = Command::new("git");
    for setting in
        git::run(&plan.checkout, &["config", "-z", "--get-regexp", IDENTITY]).unwrap_or_default().split_terminator('\0')
    {
        commit.arg("-c").arg(setting.replacen('\n', "=", 1));
    }
    // A relative hooks path would lead into the worktree, where the hooks are missing or were open to an agent.
    let hooks = checkout::path(&plan.checkout, &["--git-path", "hooks"])?;
    commit.arg("-c").arg(format!("core.hooksPath={}", hooks.display()));
    commit.args(["commit", "--quiet", "--cleanup=whitespace", "--file"]).arg(&message).current_dir(&folder);
    checkout::finish(commit, "git did not make the commit", run, lock)?;

    let made = git::commit(&folder, "HEAD").context("git did not make the commit")?;
    let parents = git::run(&folder, &["rev-parse", &format!("{made}^@")])?;
    ensure!(parents.trim() == plan.onto, Error::conflict("a git hook made commits of its own, so nothing has landed"));
    Ok(made)
}
