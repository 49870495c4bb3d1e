//! What only git can say about a repository. It is asked when a checkout is new or has changed.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// Walking a long history to its start takes seconds, which a hook does not have.
const DEPTH: &str = "--max-count=2000";

/// A few commits, newest first and ever further apart, so that an older clone has some of them too.
pub(super) fn sample(git_dir: &Path) -> Vec<String> {
    let listing = ask(git_dir, &["rev-list", "--first-parent", DEPTH, "HEAD", "--"], "").unwrap_or_default();
    let count = listing.lines().count();
    let is_kept = |position: usize| position == 0 || position.is_power_of_two() || position + 1 == count;
    listing.lines().enumerate().filter(|(position, _)| is_kept(*position)).map(|(_, id)| id.to_owned()).collect()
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
