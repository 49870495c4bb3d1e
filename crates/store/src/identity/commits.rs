//! Which commits a repository has.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::marks;
use crate::files;

/// Walking a long history to its start takes seconds, which a hook does not have.
const DEPTH: &str = "--max-count=2000";
const REFLOG_BYTES: u64 = 64 << 10;

/// A few commits that `HEAD` has been at, the latest first. git is asked only if there is no reflog to read.
pub(super) fn visited(git_dir: &Path) -> Vec<String> {
    let (first, last) = (marks::first_of_reflog(git_dir), end_of_reflog(git_dir).unwrap_or_default());
    // A line names the commit that `HEAD` left, and then the one that it went to.
    let lines = last.lines().rev().chain(first.as_deref());
    let is_commit = |id: &&str| matches!(id.len(), 40 | 64) && id.bytes().any(|digit| digit != b'0');
    let mut ids: Vec<&str> = lines.filter_map(|line| line.split(' ').nth(1)).filter(is_commit).collect();
    ids.dedup();
    ids.retain(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let has_branches = || {
        let is_packed = ["packed-refs", "reftable"].iter().any(|name| git_dir.join(name).exists());
        is_packed || !files::entries(&git_dir.join("refs/heads")).is_empty()
    };
    if ids.is_empty() && has_branches() { sample(git_dir) } else { thinned_out(&ids) }
}

fn end_of_reflog(git_dir: &Path) -> Option<String> {
    let mut reflog = marks::open_reflog(git_dir)?;
    reflog.seek(SeekFrom::Start(reflog.metadata().ok()?.len().saturating_sub(REFLOG_BYTES))).ok()?;
    let mut bytes = Vec::new();
    reflog.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A few commits of the history, the newest first.
pub(super) fn sample(git_dir: &Path) -> Vec<String> {
    let listing = ask(git_dir, &["rev-list", "--first-parent", DEPTH, "HEAD", "--"], "").unwrap_or_default();
    thinned_out(&listing.lines().collect::<Vec<_>>())
}

/// Keeps the first and the last, and between them ones that are ever further apart, so that an older clone has some.
fn thinned_out(ids: &[&str]) -> Vec<String> {
    let is_kept = |position: usize| position == 0 || position.is_power_of_two() || position + 1 == ids.len();
    (0..ids.len()).filter(|&position| is_kept(position)).map(|position| ids[position].to_owned()).collect()
}

/// `None` if git cannot tell.
pub(super) fn has_any(git_dir: &Path, commits: &[String]) -> Option<bool> {
    if commits.is_empty() {
        return Some(false);
    }
    let kinds = ask(git_dir, &["cat-file", "--batch-check=%(objecttype)"], &(commits.join("\n") + "\n"))?;
    Some(kinds.lines().any(|kind| kind == "commit"))
}

/// The commit that the history starts with.
pub(super) fn first(git_dir: &Path) -> Option<String> {
    let listing = ask(git_dir, &["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"], "")?;
    listing.lines().next().map(str::to_owned)
}

/// `input` has to fit in a pipe.
fn ask(git_dir: &Path, arguments: &[&str], input: &str) -> Option<String> {
    if !git_dir.join("objects").is_dir() {
        return None;
    }
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "--git-dir=."]).args(arguments).current_dir(git_dir);
    // A partial clone would fetch a commit that it lacks, with whatever program its config names.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    // Inside one of git's own hooks, these name another repository.
    for variable in ["GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"] {
        git.env_remove(variable);
    }
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // If git has ended already, its status says so.
    let _ = child.stdin.take()?.write_all(input.as_bytes());
    let output = child.wait_with_output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
