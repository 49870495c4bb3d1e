//! The user's checkout, in which a run lands.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::text::tail;
use twiceshy_store::{InHome, git, redact};
use twiceshy_system::folders::RealPath;

use super::{Obstacle, Operation};
use crate::executor::INSIDE_RUN;
use crate::run::Run;

const MAX_OUTPUT_BYTES: usize = 4000;
/// What git keeps in its folder during each operation.
const TRACES: [(&str, Operation); 7] = [
    ("rebase-merge", Operation::Rebase),
    ("rebase-apply", Operation::Rebase),
    ("MERGE_HEAD", Operation::Merge),
    ("REVERT_HEAD", Operation::Revert),
    ("CHERRY_PICK_HEAD", Operation::CherryPick),
    ("sequencer", Operation::CherryPick),
    ("BISECT_LOG", Operation::Bisect),
];

/// The checkout that the user is in. From inside a run's worktree, that is the one in which the run began.
pub(super) fn choose(run: &Run, current: &Path) -> Result<Result<PathBuf, Obstacle>> {
    let own = &run.start.root;
    let worktrees = run.project.home.path(InHome::Worktrees);
    if current == own || current.starts_with(worktrees.real_path().unwrap_or(worktrees)) {
        return Ok(Ok(own.clone()));
    }
    let repository = |root| anyhow::Ok(path(root, &["--git-common-dir"])?.real_path()?);
    if repository(current)? == repository(own)? {
        return Ok(Ok(current.to_owned()));
    }
    Ok(Err(Obstacle::OtherClone { checkout: own.clone() }))
}

/// A path that `git rev-parse` knows.
pub(super) fn path(root: &Path, question: &[&str]) -> Result<PathBuf> {
    let answer = git::run(root, &[&["rev-parse", "--path-format=absolute"], question].concat())?;
    Ok(answer.trim_end_matches('\n').into())
}

pub(super) fn operation_under_way(root: &Path) -> Result<Option<Operation>> {
    let folder = path(root, &["--git-dir"])?;
    Ok(TRACES.iter().find(|(name, _)| folder.join(name).exists()).map(|(_, operation)| *operation))
}

/// A git that is killed leaves its lock behind. Only the user can tell that from the lock of one that is at work.
pub(super) fn require_unlocked(root: &Path) -> Result<()> {
    let lock = path(root, &["--git-path", "index.lock"])?;
    let hint = "If no git is running, delete it and land again.";
    ensure!(!lock.exists(), Error::conflict(format!("git has left {}", lock.display())).hint(hint));
    Ok(())
}

/// Moves the current branch to `commit`, with its index and its files. git refuses to overwrite uncommitted work.
pub(super) fn fast_forward(root: &Path, commit: &str, run: &Run, lock: &File) -> Result<()> {
    let mut merge = Command::new("git");
    merge.args(["merge", "--ff-only", "--quiet", "--no-overwrite-ignore", "--no-autostash", "--no-squash"]);
    merge.args(["--no-verify-signatures", commit]).current_dir(root).env("GIT_REFLOG_ACTION", "twiceshy flow land");
    // Ctrl-C must not stop it between two files.
    twiceshy_system::process::shield_from_interrupts(&mut merge);
    finish(merge, "git could not move the branch", run, lock)
}

/// Runs a command that is better finished than cut short, should twiceshy be killed.
///
/// It writes to a file, since a closed pipe would end it. It holds the landing's `lock` as its input, so that the next
/// landing waits for it. The error is a conflict only if git itself refused.
pub(super) fn finish(mut command: Command, failure: &str, run: &Run, lock: &File) -> Result<()> {
    let mut output = tempfile::tempfile()?;
    // A hook may run code that an agent wrote.
    command.env(INSIDE_RUN, &run.id).stdin(lock.try_clone()?).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let status = command.status().context("cannot run git")?;
    ensure!(status.code().is_some(), Error::system(format!("{failure}, because it was killed")).hint("Land again."));
    let mut said = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut said)?;
    let said = redact(tail(&String::from_utf8_lossy(&said), 2 * MAX_OUTPUT_BYTES));
    let hint = format!(
        "Mend that, and land again. Or send the run back: twiceshy flow decide {} rework --to Implementation --note TEXT",
        run.id
    );
    ensure!(
        status.success(),
        Error::conflict(format!("{failure}:\n{}", tail(said.trim(), MAX_OUTPUT_BYTES))).hint(hint)
    );
    Ok(())
}
