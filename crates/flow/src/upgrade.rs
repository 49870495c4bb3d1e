//! Takes secrets out of the runs that an earlier version stored, so that they still resume and replay.
//!
//! A run's worktree and its patches are the user's code, and stay as they are.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_store::scrub::{self, Scrub, name_without_secrets};
use twiceshy_store::{InHome, Project, files, git};
use twiceshy_system::net;

use crate::journal::{self, Entry, Journal};
use crate::run::Run;

const REQUEST: &str = "request.md";

pub fn is_any_driven(project: &Project) -> bool {
    runs(project).any(|run| run.is_driven_elsewhere())
}

/// The ids that hold a part of a secret, each with its new id.
pub fn renames(project: &Project) -> Vec<(String, String)> {
    runs(project).filter_map(|run| Some((run.id.clone(), new_id(&run)?))).collect()
}

/// A run whose journal cannot be believed is left, since a new chain of checksums would hide that.
fn runs(project: &Project) -> impl Iterator<Item = Run> {
    Run::ids(project).into_iter().filter_map(|id| Run::load(project, &id).ok())
}

fn new_id(run: &Run) -> Option<String> {
    name_without_secrets(&run.id, &fs::read_to_string(run.folder.join(REQUEST)).ok()?)
}

/// The request goes last, because [`renames`] is worked out from it again after a kill.
pub fn scrub(project: &Project, scrub: &dyn Scrub) -> Result<()> {
    for mut run in runs(project) {
        scrub_journal(&run, scrub)?;
        let mut documents = files::under(&run.folder);
        documents.retain(|file| is_document(file) && *file != run.folder.join(REQUEST));
        documents.iter().try_for_each(|file| scrub::text_file(file, scrub))?;
        if let Some(id) = new_id(&run) {
            rename_in_git(&run, &id)?;
            fs::rename(&run.folder, run.folder.with_file_name(&id))?;
            run.folder.set_file_name(id);
        }
        scrub::text_file(&run.folder.join(REQUEST), scrub)?;
    }
    Ok(())
}

fn is_document(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "md" || extension == "txt")
}

fn scrub_journal(run: &Run, scrub: &dyn Scrub) -> Result<()> {
    let mut entries: Vec<Entry> = run.entries().to_vec();
    for entry in &mut entries {
        // A run that goes on needs the command that drives its agent as it was given.
        let command = entry.input.get("command").cloned().filter(|_| !run.state.has_ended());
        scrub.strings_in(&mut entry.input);
        scrub.strings_in(&mut entry.output);
        entry.result = scrub.text(&entry.result);
        if let Some(command) = command {
            entry.input["command"] = command;
        }
        if let Some(saved) = entry.output.get_mut("file") {
            expect_scrubbed(saved, &run.folder, scrub)?;
        }
    }
    if json!(entries) == json!(run.entries()) {
        return Ok(());
    }
    scrub::rewrite(&run.folder.join(journal::FILE_NAME), |_| Journal::text_of(&entries))
}

/// Notes the checksum that a saved file is about to have. One that somebody has altered still shows as altered.
fn expect_scrubbed(saved: &mut Value, folder: &Path, scrub: &dyn Scrub) -> Result<()> {
    if let Some(text) = saved["path"].as_str().and_then(|path| fs::read_to_string(folder.join(path)).ok())
        && saved["sha256"] == net::sha256(text.as_bytes())?
    {
        saved["sha256"] = net::sha256(scrub.stored(&text).as_bytes())?.into();
    }
    Ok(())
}

/// The repository, the worktree and the branch may each be gone, or renamed already.
fn rename_in_git(run: &Run, id: &str) -> Result<()> {
    let (root, old) = (&run.project.root, run.worktree().folder);
    let new = run.project.home.path(InHome::Worktrees).join(id);
    if old.exists() {
        fs::rename(&old, &new)?;
    }
    let Ok(git_folder) = git::run(root, &["rev-parse", "--path-format=absolute", "--git-common-dir"]) else {
        return Ok(());
    };
    // Git keeps a worktree's data under the name that the worktree had when it was made.
    let data = Path::new(git_folder.trim()).join("worktrees");
    if new.exists() && (data.join(&run.id).exists() || data.join(id).exists()) {
        // A draft inside the worktree would, after a kill, become part of the run's change.
        let link = run.folder.join("git-link");
        fs::write(&link, format!("gitdir: {}\n", data.join(id).display()))?;
        fs::rename(link, new.join(".git"))?;
        if data.join(&run.id).exists() {
            fs::rename(data.join(&run.id), data.join(id))?;
        }
        git::run(root, &["worktree", "repair", &new.to_string_lossy()])?;
    }
    // `git branch --move` would write the old name into the reflog.
    let [old_branch, new_branch] = [&run.id, id].map(|id| format!("refs/heads/twiceshy/{id}"));
    if let Some(commit) = git::commit(root, &old_branch) {
        git::run(root, &["update-ref", &new_branch, &commit])?;
        if git::run(&new, &["symbolic-ref", "HEAD"]).is_ok_and(|head| head.trim() == old_branch) {
            git::run(&new, &["symbolic-ref", "HEAD", &new_branch])?;
        }
        git::run(root, &["update-ref", "-d", &old_branch])?;
    }
    Ok(())
}
