//! Removes the worktree and the branch of a run that has ended. Its record stays.
//!
//! Work that has not landed is first kept as a commit, under a reference that no list of branches shows.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_store::{Project, files, git};

use crate::change::{self, FileChange};
use crate::journal::{self, Step};
use crate::landing::snapshot;
use crate::machine::Phase;
use crate::run::Run;

/// What goes, and what is kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cleaning {
    pub id: String,
    /// `None` for what is gone already.
    pub worktree: Option<PathBuf>,
    pub branch: Option<String>,
    /// The work that has not landed.
    pub unlanded: Vec<FileChange>,
    /// The git reference that keeps that work.
    pub kept_as: Option<String>,
    /// The run had its last go, so it can still land afterwards.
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
    if tip.is_none() && !worktree.folder.exists() {
        return Ok(None);
    }
    let has_landed = run.landed()?.is_some();
    let is_approved = run.state.phase == Phase::Done && !has_landed;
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
        unlanded,
        can_still_land: is_approved,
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
}
