//! Removes the worktree, the branch and the git references of a run that has ended. Its record stays.
//!
//! Work that has not landed is first kept as a commit, under a reference that no list of branches shows.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_store::{Project, files, git};

use crate::change::{self, FileChange};
use crate::journal::{self, Step};
use crate::landing::snapshot;
use crate::run::Run;

/// What goes, and what is kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cleaning {
    pub id: String,
    /// `None` for what is gone already.
    pub worktree: Option<PathBuf>,
    pub branch: Option<String>,
    /// The git references that go. They hold what has landed, or edits with a secret that were set aside.
    pub references: Vec<String>,
    /// The work that has not landed.
    pub unlanded: Vec<FileChange>,
    /// The git reference that keeps that work.
    pub kept_as: Option<String>,
    /// The run had its last go and has not been edited since, so it can still land afterwards.
    pub can_still_land: bool,
    /// The tree that the reference will have.
    #[serde(skip)]
    files: String,
}

/// The runs that have ended and have something left to remove, latest first.
pub fn plan_all(project: &Project) -> Vec<Result<Cleaning>> {
    let plan_if_ended = |id: &String| {
        let run = Run::load(project, id)?;
        if run.state.has_ended() && !run.is_driven_elsewhere() { plan(&run) } else { Ok(None) }
    };
    Run::ids(project).iter().filter_map(|id| plan_if_ended(id).transpose()).collect()
}

/// `None` if nothing is left to remove.
pub fn plan(run: &Run) -> Result<Option<Cleaning>> {
    let hint = format!("To give it up: twiceshy flow decide {} no-go", run.id);
    ensure!(run.state.has_ended(), Error::conflict(format!("the run {} has not ended", run.id)).hint(hint));
    let (worktree, root, base) = (run.worktree(), &run.start.root, &run.start.base);
    let tip = branch_tip(run);
    let references = [run.landed_references()?, run.references_for(&worktree.undone_folder())?].concat();
    if tip.is_none() && !worktree.folder.exists() && references.is_empty() {
        return Ok(None);
    }
    let is_approved = run.awaits_landing();
    let files = match &tip {
        // What is left of a closed run has landed, or is kept already.
        _ if run.is_closed() => base.clone(),
        _ if worktree.folder.exists() && !run.is_mid_landing() => worktree.tree()?,
        _ if is_approved => run.recover_approved_tree()?,
        Some(tip) => tip.clone(),
        None => base.clone(),
    };
    let unlanded = change::files(root, base, &files)?;
    let has_commits = !run.is_closed() && tip.as_ref().is_some_and(|tip| tip != base);
    Ok(Some(Cleaning {
        id: run.id.clone(),
        worktree: worktree.folder.exists().then_some(worktree.folder),
        branch: tip.map(|_| run.start.branch.clone()),
        kept_as: (!unlanded.is_empty() || has_commits).then(|| reference(run)),
        references,
        unlanded,
        can_still_land: is_approved && run.edits_after_go()?.is_empty(),
        files,
    }))
}

pub fn clean(run: &mut Run) -> Result<Option<Cleaning>> {
    let Some(cleaning) = plan(run)? else { return Ok(None) };
    let (root, base) = (&run.start.root, &run.start.base);
    if let Some(reference) = &cleaning.kept_as {
        // Commits that somebody made on the run's branch, and what an earlier cleaning kept, stay within reach.
        let others = [branch_tip(run), run.kept_work()];
        let mut parents = vec![base.as_str()];
        parents.extend(others.iter().flatten().map(String::as_str).filter(|other| other != base));
        let kept = snapshot(root, &cleaning.files, &parents, &format!("The work of the run {}", run.id))?;
        git::run(root, &["update-ref", reference, &kept])?;
    }
    if !run.is_closed() {
        let journal = files::open_for_append(&run.folder.join(journal::FILE_NAME))?;
        let written = journal.metadata()?.modified()?;
        run.record(Step::Cleaned, Value::Null, json!({ "kept_as": cleaning.kept_as }), "ok")?;
        // A command without an id means the run whose journal was written last, and that should not become this one.
        journal.set_modified(written)?;
    }
    run.worktree().remove(&run.start.root, &run.start.branch)?;
    run.remove_references(&cleaning.references)?;
    Ok(Some(cleaning))
}

fn branch_tip(run: &Run) -> Option<String> {
    git::commit(&run.start.root, &format!("refs/heads/{}", run.start.branch))
}

fn reference(run: &Run) -> String {
    format!("refs/twiceshy/kept/{}", run.id)
}

impl Run {
    /// The reference under which cleaning has kept this run's work.
    pub(crate) fn kept_work(&self) -> Option<String> {
        self.last(Step::Cleaned)?;
        Some(reference(self)).filter(|reference| git::commit(&self.start.root, reference).is_some())
    }

    /// The references that were there only so that the approved change could still land.
    pub(crate) fn landed_references(&self) -> Result<Vec<String>> {
        if self.awaits_landing() {
            return Ok(Vec::new());
        }
        let mut references = self.references_for(&self.approved_patch())?;
        if let Some(kept) = self.kept_work().filter(|_| self.last(Step::Landed).is_some()) {
            // Edits after the go, or a second parent, are work that has not landed.
            let parts = git::run(&self.start.root, &["rev-parse", &format!("{kept}^{{tree}}"), &format!("{kept}^@")])?;
            let is_the_change = parts.lines().eq([&self.approved_tree()?, &self.start.base]);
            references.extend(is_the_change.then_some(kept));
        }
        Ok(references)
    }

    fn references_for(&self, patch: &Path) -> Result<Vec<String>> {
        let start = self.worktree().references_for(patch);
        let names = git::run(&self.start.root, &["for-each-ref", "--format=%(refname)", &start])?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    pub(crate) fn remove_references(&self, references: &[String]) -> Result<()> {
        references.iter().try_for_each(|name| git::run(&self.start.root, &["update-ref", "-d", name]).map(drop))
    }
}
