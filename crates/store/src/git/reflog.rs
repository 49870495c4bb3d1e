//! Where `HEAD` has been, and what the commits on the way changed.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use twiceshy_core::Millis;

use super::diff::parse_raw;
use super::{SUBMODULE_MODE, run, state_folder, with_input};
use crate::files;

/// Earlier moves are not read.
const MAX_MOVES: &str = "--max-count=500";

/// One entry of the reflog.
pub(crate) struct Move {
    /// The start of the second in which it happened.
    pub at: Millis,
    pub from: Option<String>,
    pub to: String,
    /// What git says of it, such as `commit (amend): Fix` or `pull: Fast-forward`.
    reason: String,
}

impl Move {
    /// Whether it made a commit of the working tree's own changes.
    pub(crate) fn is_plain_commit(&self) -> bool {
        ["commit:", "commit (amend):", "commit (initial):"].iter().any(|start| self.reason.starts_with(start))
    }

    /// Whether it may have turned commits into uncommitted changes.
    pub(crate) fn is_reset(&self) -> bool {
        self.reason.starts_with("reset:") && self.goes_elsewhere()
    }

    pub(crate) fn goes_elsewhere(&self) -> bool {
        self.from.as_ref() != Some(&self.to)
    }
}

/// The moves from the second of `since` on, oldest first. Git is started only if the reflog has been written since.
pub(crate) fn moves(root: &Path, since: Millis) -> Vec<Move> {
    let state = state_folder(root);
    let written = ["logs/HEAD", "reftable/tables.list"].iter().find_map(|file| files::Times::at(&state.join(file)));
    if written.is_none_or(|times| times.latest_change() < since) {
        return Vec::new();
    }
    let arguments = ["log", "-g", MAX_MOVES, "--no-show-signature", "--date=unix", "--format=%H %gd %gs", "HEAD", "--"];
    let mut moves: Vec<Move> = Vec::new();
    for line in run(root, &arguments).unwrap_or_default().lines().rev() {
        let mut fields = line.splitn(3, ' ');
        let (Some(to), Some(selector)) = (fields.next(), fields.next()) else { continue };
        let seconds: Millis = selector.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
        let (from, reason) = (moves.last().map(|last| last.to.clone()), fields.next().unwrap_or_default().to_owned());
        moves.push(Move { at: seconds * 1000, from, to: to.to_owned(), reason });
    }
    moves.retain(|step| step.at + 1000 > since);
    moves
}

/// The reflog's length in bytes, which marks a moment more exactly than its times do. `None` with reftable.
pub(crate) fn length(root: &Path) -> Option<usize> {
    Some(fs::metadata(state_folder(root).join("logs/HEAD")).ok()?.len() as usize)
}

/// How many moves there have been since the reflog had this length.
pub(crate) fn count_since(root: &Path, length: usize) -> Option<usize> {
    let bytes = fs::read(state_folder(root).join("logs/HEAD")).ok()?;
    Some(memchr::memchr_iter(b'\n', bytes.get(length..)?).count())
}

/// What one or more commits in a row did to a file.
pub(crate) struct Committed {
    pub before: Option<String>,
    pub after: Option<String>,
    pub is_submodule: bool,
    /// The last of the commits, by its place in the list that was given.
    pub commit: usize,
}

/// The files that these commits changed, by their paths in the checkout.
pub(crate) fn committed(root: &Path, commits: &[&Move]) -> HashMap<String, Committed> {
    let mut files: HashMap<String, Committed> = HashMap::new();
    if commits.is_empty() {
        return files;
    }
    for entry in parse_raw(&differences(root, commits).unwrap_or_default()) {
        let Some(commit) = commits.iter().position(|own| own.to == entry.commit) else { continue };
        // If something else changed the file between two of the commits, only the later one is known to be whole.
        let earlier = files.remove(entry.name).filter(|earlier| earlier.after == entry.before);
        let before = earlier.map_or(entry.before, |earlier| earlier.before);
        let is_submodule = entry.mode == SUBMODULE_MODE;
        files.insert(entry.name.to_owned(), Committed { before, after: entry.after, is_submodule, commit });
    }
    files
}

/// Each commit is compared with where `HEAD` was before, which for an amended commit is not its parent.
fn differences(root: &Path, commits: &[&Move]) -> Option<String> {
    let line = |own: &&Move| format!("{}\n", format!("{} {}", own.to, own.from.as_deref().unwrap_or_default()).trim());
    let arguments = ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", "--ignore-submodules=none"];
    with_input(root, &arguments, &commits.iter().map(line).collect::<String>())
}

/// Whether some branch still has the commit.
pub(crate) fn is_on_a_branch(root: &Path, commit: &str) -> bool {
    run(root, &["for-each-ref", "--count=1", "--contains", commit, "refs/heads"]).is_ok_and(|found| !found.is_empty())
}
