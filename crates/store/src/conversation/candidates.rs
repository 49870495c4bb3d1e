//! The files that a turn may have changed: those that are uncommitted, and those in the turn's own commits.
//!
//! What a pull, a merge, a rebase or a checkout brought is committed, in commits that are not the turn's. So it is not
//! among these files, and where a file has both, it is on the old side.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use twiceshy_core::Millis;

use super::baseline::{Baseline, Look};
use super::turn_changes::Author;
use super::windows::Windows;
use crate::git::reflog::{self, Committed, Move};
use crate::git::{self, After, Blobs, ChangedFile, Checkout};

/// One of these in git's folder means that uncommitted changes include other people's.
const SIGNS_OF_A_MERGE: &[&str] =
    &["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply"];

#[derive(Default)]
pub(super) struct Candidates {
    pub files: Vec<ChangedFile>,
    /// The files whose changes are only in a commit, because the working tree has moved on. Each has the commit's time.
    pub left_behind: HashMap<String, RangeInclusive<Millis>>,
    /// Uncommitted changes may have come from a merge, a stash or a reset.
    pub has_foreign_changes: bool,
    /// `HEAD` moved other than by the turn's commits. Git may have merged into uncommitted files on the way.
    pub has_foreign_commits: bool,
}

impl Candidates {
    pub(super) fn find(root: &Path, checkouts: &[Checkout], windows: &Windows, baseline: &Baseline) -> Self {
        let mut found = Self::default();
        // A script may have taken a stash. Where a command says that it does, its window owns nothing anyway.
        let stashes: Vec<usize> =
            baseline.looks.iter().map(|look| look.stashes).chain([checkouts[0].stashes]).collect();
        let was_popped = |(look, pair): (&Look, &[usize])| {
            pair[1] < pair[0] && windows.strongest(look.at..=look.at) == Author::Agent
        };
        found.has_foreign_changes = baseline.looks.iter().zip(stashes.windows(2)).any(was_popped);

        let mut pending: Vec<String> = checkouts.iter().map(|checkout| checkout.prefix.clone()).collect();
        while let Some(prefix) = pending.pop() {
            let top = root.join(&prefix);
            let mut moves = reflog::moves(&top, windows.start());
            if let Some(look) = baseline.looks.first().filter(|_| prefix.is_empty() && !moves.is_empty()) {
                moves.drain(..count_before(look, &top, &moves));
            }
            let checkout = checkouts.iter().find(|checkout| checkout.prefix == prefix);
            for submodule in found.add_checkout(&top, &prefix, checkout, &moves, windows) {
                if checkouts.iter().all(|known| known.prefix != submodule)
                    && root.join(&submodule).join(".git").exists()
                {
                    pending.push(submodule);
                }
            }
        }
        found
    }

    /// Returns the prefixes of the submodules that the turn's commits moved.
    fn add_checkout(
        &mut self,
        top: &Path,
        prefix: &str,
        checkout: Option<&Checkout>,
        moves: &[Move],
        windows: &Windows,
    ) -> Vec<String> {
        let second_of = |step: &Move| step.at..=step.at + 999;
        let is_own = |step: &Move| step.is_plain_commit() && windows.could_commit(second_of(step));
        let commits: Vec<&Move> = moves.iter().filter(|step| is_own(step)).collect();
        let has_left = moves.iter().any(|step| !is_own(step) && step.goes_elsewhere());
        let state = git::state_folder(top);
        self.has_foreign_commits |= has_left;
        self.has_foreign_changes |= SIGNS_OF_A_MERGE.iter().any(|sign| state.join(sign).exists());
        self.has_foreign_changes |= moves.iter().any(Move::is_reset);

        let file = |name: &str, before, after| {
            let (name, checkout) = (name.to_owned(), prefix.to_owned());
            ChangedFile { name, checkout, before, after, renamed_from: None }
        };
        let mut files = BTreeMap::new();
        // A name that ends in a slash is another repository, with rules of its own.
        for dirty in checkout.iter().flat_map(|checkout| &checkout.dirty).filter(|dirty| !dirty.name.ends_with('/')) {
            files
                .entry(dirty.name.clone())
                .or_insert_with(|| file(&dirty.name, dirty.committed.clone(), After::WorkingTree));
        }
        let mut blobs = if has_left && !commits.is_empty() { Blobs::open(top) } else { None };
        let mut is_kept = HashMap::new();
        let mut submodules = Vec::new();
        for (path, Committed { before, after, is_submodule, commit }) in reflog::committed(top, &commits) {
            let name = format!("{prefix}{path}");
            let is_current = blobs.as_mut().is_none_or(|blobs| blobs.id(&format!("HEAD:{path}")) == after);
            if is_submodule {
                submodules.push(name + "/");
            } else if is_current && (before != after || files.contains_key(&name)) {
                files.insert(name.clone(), file(&name, before, After::WorkingTree));
            } else if before != after
                && !files.contains_key(&name)
                && *is_kept.entry(commit).or_insert_with(|| reflog::is_on_a_branch(top, &commits[commit].to))
            {
                self.left_behind.insert(name.clone(), second_of(commits[commit]));
                files.insert(name.clone(), file(&name, before, after.map_or(After::Deleted, After::Object)));
            }
        }
        self.files.extend(files.into_values());
        submodules
    }
}

/// How many of the moves came before the look. Their times are whole seconds, which do not tell.
fn count_before(look: &Look, top: &Path, moves: &[Move]) -> usize {
    if let Some(since) = look.reflog_length.and_then(|length| reflog::count_since(top, length)) {
        return moves.len().saturating_sub(since);
    }
    let may_be_before = |step: &Move| step.at <= look.at && Some(&step.to) == look.head.as_ref();
    moves.iter().rposition(may_be_before).map_or(0, |last| last + 1)
}
