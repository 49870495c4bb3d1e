//! `git status`, for a checkout and the submodules in it.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::{git, object_id};

/// A hook goes on without the answer after this long.
const DEADLINE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub enum Untracked {
    EachFile,
    /// A folder with no tracked file is listed as `name/`, and git does not walk through it.
    ByFolder,
}

/// The project's own checkout, or a submodule.
#[derive(Debug, Default)]
pub struct Checkout {
    /// Its path in the project, ending in a slash. Empty for the project's own.
    pub prefix: String,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub stashes: usize,
    /// Tracked files come first.
    pub dirty: Vec<Dirty>,
    /// The prefixes of its submodules that differ from what its last commit says.
    submodules: Vec<String>,
}

/// A file that has uncommitted changes, or is untracked.
#[derive(Debug, PartialEq)]
pub struct Dirty {
    /// Its path in the project.
    pub name: String,
    /// The id of its content in the last commit.
    pub committed: Option<String>,
}

/// The project's checkout, and then each submodule that has changed. `None` if git fails or takes too long.
pub fn status(root: &Path, untracked: Untracked) -> Option<Vec<Checkout>> {
    let deadline = Instant::now() + DEADLINE;
    let (mut checkouts, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = pending.pop() {
        let checkout = parse(&listing(&root.join(&prefix), untracked, deadline)?, prefix);
        pending.extend(checkout.submodules.iter().filter(|prefix| root.join(prefix).join(".git").exists()).cloned());
        checkouts.push(checkout);
    }
    Some(checkouts)
}

fn listing(root: &Path, untracked: Untracked, deadline: Instant) -> Option<String> {
    let mut command = git(root);
    command.args(["status", "--porcelain=v2", "-z", "--branch", "--show-stash", "--no-ahead-behind", "--no-renames"]);
    command.arg("--ignore-submodules=none").arg(match untracked {
        Untracked::EachFile => "--untracked-files=all",
        Untracked::ByFolder => "--untracked-files=normal",
    });
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(stdout.read_to_end(&mut bytes).map(|_| bytes))
    });
    let answer = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    if answer.is_err() {
        // This fails if git has just gone, which is the aim.
        let _ = child.kill();
    }
    let has_succeeded = child.wait().ok()?.success();
    let bytes = answer.ok()?.ok()?;
    has_succeeded.then(|| String::from_utf8_lossy(&bytes).into_owned())
}

fn parse(listing: &str, prefix: String) -> Checkout {
    let mut checkout = Checkout { prefix, ..Checkout::default() };
    for line in listing.split('\0') {
        if let Some(commit) = line.strip_prefix("# branch.oid ") {
            checkout.head = (commit != "(initial)").then(|| commit.to_owned());
        } else if let Some(count) = line.strip_prefix("# stash ") {
            checkout.stashes = count.parse().unwrap_or(0);
        }
        // The first character says whether the file is changed, unmerged or untracked.
        let (fields_before_path, committed_at) = match line.as_bytes().first() {
            Some(b'1') => (8, Some(6)),
            Some(b'u') => (10, Some(8)),
            Some(b'?') => (1, None),
            _ => continue,
        };
        let fields: Vec<&str> = line.splitn(fields_before_path + 1, ' ').collect();
        let Some(path) = fields.get(fields_before_path) else { continue };
        let name = format!("{}{path}", checkout.prefix);
        if committed_at.is_some() && fields[2].starts_with('S') {
            checkout.submodules.push(name + "/");
        } else {
            checkout.dirty.push(Dirty { name, committed: committed_at.and_then(|at| object_id(fields[at])) });
        }
    }
    checkout
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_gives_the_commit_paths_with_spaces_and_submodules() {
        let lines =
            ["# branch.oid abc", "# stash 2", "1 .M N... 1 2 3 x y a b.rs", "1 .M S.M. 1 2 3 x y in", "? new file"];
        let checkout = parse(&lines.join("\0"), "lib/".into());
        assert_eq!((checkout.head.as_deref(), checkout.stashes), (Some("abc"), 2));
        let dirty: Vec<_> = checkout.dirty.iter().map(|file| (file.name.as_str(), file.committed.as_deref())).collect();
        assert_eq!(dirty, [("lib/a b.rs", Some("x")), ("lib/new file", None)]);
        assert_eq!(checkout.submodules, ["lib/in/"]);
        assert_eq!(parse("# branch.oid (initial)\0", String::new()).head, None);
    }
}
