//! The set-up command, which gives a run's worktree what git does not: dependencies, submodules, generated code.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_core::text::{digest, tail};
use twiceshy_judge::glob;
use twiceshy_memory::conventions::lockfiles;
use twiceshy_store::redact;

use crate::cause::Cause;
use crate::checks::tree::{Tree, split};
use crate::checks::{in_force, list};
use crate::evidence::{CheckRun, execute};
use crate::journal::{Entry, Step};
use crate::leftovers;
use crate::run::Run;
use crate::worktree::Undone;

const MAX_QUOTED_BYTES: usize = 1500;

/// What the worktree is about to be used for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// An agent can work with dependencies that are out of date, and may be there to mend a broken manifest.
    Work,
    Checks,
    /// Checks of which nothing is recorded.
    Trial,
}

/// Runs the set-up command if it is due. Returns its run if it failed.
pub(crate) fn ensure(run: &mut Run, purpose: Purpose, timeout: Duration) -> Result<Option<CheckRun>> {
    let worktree = run.worktree();
    if let Some(tree) = interrupted_at(run).filter(|_| purpose != Purpose::Trial) {
        worktree.restore(tree, Undone::Interrupted)?;
    }
    let (commands, are_trusted) = in_force(&run.project)?;
    let Some(command) = commands.setup.filter(|_| are_trusted) else { return Ok(None) };
    let tree = worktree.tree()?;
    // A worktree that was removed and made again has a newer link to its repository.
    let made = worktree.folder.join(".git").metadata()?.modified()?.duration_since(UNIX_EPOCH)?.as_millis();
    let input = json!({ "command": redact(&command), "worktree": made as u64, "manifests": manifests(run, &tree)? });
    let is_alike = |entry: &Entry, fields: &[&str]| {
        entry.output["exit_code"] == 0 && fields.iter().all(|field| entry.input[field] == input[field])
    };
    let mut earlier = run.entries().iter().filter(|entry| entry.step == Step::SetUp);
    let is_done = match purpose {
        Purpose::Work => earlier.any(|entry| is_alike(entry, &["command", "worktree"])),
        _ => earlier.next_back().is_some_and(|entry| is_alike(entry, &["command", "worktree", "manifests"])),
    };
    if is_done {
        return Ok(None);
    }
    if purpose != Purpose::Trial {
        run.record(Step::SetUp, input.clone(), json!({ "began_on": tree }), "started")?;
    }
    let mut ran = execute(&command, &run.id, &worktree, &tree, timeout)?;
    leftovers::keep_out_of_the_change(&worktree, &tree)?;
    if worktree.restore(&tree, Undone::ByCheck)? {
        ran.output += "\n[it changed files that git tracks; that was undone]";
    }
    if purpose != Purpose::Trial {
        run.record(Step::SetUp, input, json!(ran), &ran.ending())?;
    }
    Ok(Some(ran).filter(|ran| !ran.passed()))
}

/// Like [`ensure`], for a caller to which a failure is an error.
pub(crate) fn require(run: &mut Run, timeout: Duration) -> Result<()> {
    ensure(run, Purpose::Checks, timeout)?.map_or(Ok(()), |ran| Err(Error::conflict(failure(&ran).to_string()).into()))
}

pub(crate) fn failure(ran: &CheckRun) -> Cause {
    let output = tail(ran.output.trim(), MAX_QUOTED_BYTES).to_owned();
    Cause::SetupFailed { command: ran.command.clone(), exit_code: ran.exit_code, output }
}

/// The tree on which a set-up began that was killed, unless the files have been worked on since.
fn interrupted_at(run: &Run) -> Option<&str> {
    let touches_files = |entry: &&Entry| {
        matches!(
            entry.step,
            Step::SetUp | Step::ContextBuilt | Step::WorktreeMoved | Step::LandingStopped | Step::Reopened
        )
    };
    run.entries().iter().rfind(touches_files)?.output.get("began_on").and_then(Value::as_str)
}

/// A checksum of all manifests and lockfiles.
fn manifests(run: &Run, tree: &str) -> Result<String> {
    let tree = Tree::open(&run.worktree().folder, tree)?;
    let patterns: Vec<&str> = list("dependency-files").chain(lockfiles().map(|(name, _)| name)).collect();
    let is_manifest = |path: &&str| {
        let (folder, name) = split(path);
        patterns.iter().any(|pattern| glob::fits(pattern, name)) || split(folder).1 == "requirements"
    };
    let ids = tree.paths().filter(is_manifest).flat_map(|path| [path, tree.id(path).unwrap_or_default()]);
    Ok(digest(&ids.collect::<String>()))
}
