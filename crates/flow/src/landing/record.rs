//! What the journal says about a run's approval and its landing.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use twiceshy_store::git;

use super::Landed;
use crate::journal::{Entry, Step};
use crate::run::Run;
use crate::stage::Stage;
use crate::worktree::Undone;

/// A verified commit. It is recorded before any branch gets it, so that a killed landing can tell whether one did.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Committed {
    pub commit: String,
    pub onto: String,
    pub branch: String,
    /// The merged tree and the checksum of the message, as they were before the user's hooks saw them.
    pub tree: String,
    pub message: String,
    pub is_for_pull_request: bool,
}

impl Run {
    pub fn landed(&self) -> Result<Option<Landed>> {
        self.last(Step::Landed).map(|entry| entry.read(&entry.output)).transpose()
    }

    /// Whether a landing has begun and not ended. The worktree then holds whatever that landing left there.
    pub fn is_mid_landing(&self) -> bool {
        self.last_landing_mark().is_some_and(|entry| entry.step == Step::LandingBegan)
    }

    /// Why the last landing gave up, if nothing has happened to the run since.
    pub(crate) fn landing_failure(&self) -> Option<String> {
        self.last_landing_mark().filter(|entry| entry.step == Step::LandingStopped).map(|entry| entry.result.clone())
    }

    fn last_landing_mark(&self) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| {
            entry.step.is_transition() || matches!(entry.step, Step::LandingBegan | Step::LandingStopped | Step::Landed)
        })
    }

    /// The commits that landings of this run have made, oldest first.
    pub(super) fn commits(&self) -> Result<Vec<Committed>> {
        let entries = self.entries().iter().filter(|entry| entry.step == Step::Committed);
        entries.map(|entry| entry.read(&entry.output)).collect()
    }

    /// Whether a landing was cut short while git may have been moving the checkout away from `onto`.
    pub(super) fn may_have_torn_files(&self, onto: &str) -> Result<bool> {
        let is_mark = |step: Step| matches!(step, Step::Committed | Step::LandingStopped) || step.is_transition();
        let last = self.entries().iter().rfind(|entry| is_mark(entry.step));
        let Some(entry) = last.filter(|entry| entry.step == Step::Committed) else { return Ok(false) };
        let made: Committed = entry.read(&entry.output)?;
        Ok(made.onto == onto && !made.is_for_pull_request)
    }

    /// The commit of a landing that was killed after it had moved the branch.
    pub(crate) fn landed_unrecorded(&self) -> Result<Option<Landed>> {
        let is_on_its_branch = |made: &Committed| {
            let branch = format!("refs/heads/{}", made.branch);
            git::run(&self.start.root, &["merge-base", "--is-ancestor", &made.commit, &branch]).is_ok()
        };
        let found = self.commits()?.into_iter().rfind(|made| !made.is_for_pull_request && is_on_its_branch(made));
        Ok(found.map(|made| Landed { branch: made.branch, commit: Some(made.commit), pull_request: None }))
    }

    /// The tree that the last go was given to. A go needs fresh evidence, so it is the one that was verified last.
    pub(crate) fn approved_tree(&self) -> Result<String> {
        let gate = self.latest(Step::GateEvaluated, Stage::Verification).context("the run was never verified")?;
        gate.read(&gate.input["tree"])
    }

    /// No reference leads to the approved tree, so git may have collected it. The run's patch makes it again.
    pub(crate) fn recover_approved_tree(&self) -> Result<String> {
        let (root, base, tree) = (&self.start.root, &self.start.base, self.approved_tree()?);
        if git::run(root, &["diff-tree", "-r", "--shortstat", base, &tree]).is_err() {
            let scratch = tempfile::tempdir()?;
            let git = |arguments: &[&str]| git::with_index(root, &scratch.path().join("index"), arguments);
            git(&["read-tree", base]).context("the repository no longer has the commit that the run began at")?;
            git(&["apply", "--cached", "--whitespace=nowarn", &self.approved_patch().to_string_lossy()])?;
            anyhow::ensure!(
                git(&["write-tree"])?.trim() == tree,
                "the run's patch is not the change that you approved"
            );
        }
        Ok(tree)
    }

    /// The reference that stands for the worktree of an approved run, once that has been cleaned away.
    pub(crate) fn kept_for_worktree(&self) -> Option<String> {
        let has_kept = self.last(Step::Cleaned)?.output["kept_as"].is_string();
        (has_kept && self.awaits_landing() && self.is_closed() && !self.is_mid_landing()).then(|| self.kept_work())?
    }

    /// The files in which the worktree, or what cleaning has kept of it, differs from what was approved.
    pub(crate) fn edits_after_go(&self) -> Result<Vec<String>> {
        if let Some(kept) = self.kept_for_worktree() {
            let edited = crate::change::files(&self.start.root, &self.recover_approved_tree()?, &kept)?;
            return Ok(edited.into_iter().map(|file| file.path).collect());
        }
        let worktree = self.worktree();
        if self.is_mid_landing() || self.is_closed() || !worktree.exists() {
            return Ok(Vec::new());
        }
        let tree = worktree.tree()?;
        if tree == self.approved_tree()? {
            Ok(Vec::new())
        } else {
            worktree.changed(&self.recover_approved_tree()?, &tree)
        }
    }

    /// Puts the approved change back into the worktree, which is made again if it is gone.
    pub(crate) fn return_to_approved(&self, why: Undone) -> Result<()> {
        self.put_worktree_at(&self.start.base, &self.recover_approved_tree()?, why)
    }

    /// Edits that twiceshy did not make itself are set aside, as made for the reason `why`.
    pub(crate) fn put_worktree_at(&self, commit: &str, tree: &str, why: Undone) -> Result<()> {
        let worktree = self.worktree();
        // A folder that a kill left half removed or half made is of no use.
        if self.is_closed() || !worktree.exists() {
            worktree.remove(&self.start.root, &self.start.branch)?;
            worktree.create(&self.start.root, &self.start.branch, commit)?;
        } else {
            let (current, moved) = (worktree.tree()?, self.last(Step::WorktreeMoved));
            if current != self.approved_tree()? && moved.is_none_or(|entry| entry.output["tree"] != current) {
                worktree.restore(tree, why)?;
            }
        }
        worktree.move_to(&self.start.branch, commit, tree)
    }

    /// Whether the worktree has been given up, by landing or by cleaning.
    pub(crate) fn is_closed(&self) -> bool {
        let marks = [Step::Landed, Step::Cleaned, Step::WorktreeMoved];
        let last = self.entries().iter().rfind(|entry| marks.contains(&entry.step) || entry.step.is_transition());
        last.is_some_and(|entry| matches!(entry.step, Step::Landed | Step::Cleaned))
    }
}
