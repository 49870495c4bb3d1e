//! What a run has changed: by file, or as a diff.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use twiceshy_store::git;

use crate::landing::Landed;
use crate::machine::Phase;
use crate::run::Run;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FileChange {
    pub path: String,
    pub renamed_from: Option<String>,
    /// Counts of lines. `None` for a binary file.
    pub added: Option<usize>,
    pub removed: Option<usize>,
}

impl Run {
    /// Everything that the run has changed. Once it is done, this is the change as it was accepted, or as it landed.
    pub fn diff(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.patch(&[])?).into_owned())
    }

    /// The diff with binary files in it, for `git apply`.
    pub fn whole_patch(&self) -> Result<Vec<u8>> {
        self.patch(&["--binary"])
    }

    fn patch(&self, flags: &[&str]) -> Result<Vec<u8>> {
        let (from, to) = self.sides()?;
        git::bytes(
            &self.start.root,
            &[&["diff-tree", "-r", "--patch", "--find-renames"], flags, &[&from, &to]].concat(),
        )
    }

    pub fn changed_files(&self) -> Result<Vec<FileChange>> {
        let (from, to) = self.sides()?;
        files(&self.start.root, &from, &to)
    }

    fn sides(&self) -> Result<(String, String)> {
        if let Some(Landed { commit: Some(commit), .. }) = self.landed()?
            && let Some(parent) = git::commit(&self.start.root, &format!("{commit}^"))
        {
            return Ok((parent, commit));
        }
        let files = match self.kept_work() {
            _ if self.state.phase == Phase::Done => self.recover_approved_tree()?,
            Some(kept) => kept,
            None if self.is_closed() => self.start.base.clone(),
            None => self.worktree().tree()?,
        };
        Ok((self.start.base.clone(), files))
    }
}

/// The files that differ between two trees or commits.
pub(crate) fn files(root: &Path, from: &str, to: &str) -> Result<Vec<FileChange>> {
    let listing = git::run(root, &["diff-tree", "-r", "-z", "--numstat", "--find-renames", from, to])?;
    let (mut fields, mut files) = (listing.split_terminator('\0'), Vec::new());
    while let Some(field) = fields.next() {
        let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
        // The two names of a renamed file are fields of their own.
        let renamed_from = if path.is_empty() { fields.next().map(str::to_owned) } else { None };
        let path = if path.is_empty() { fields.next().unwrap_or_default() } else { path }.to_owned();
        files.push(FileChange { path, renamed_from, added: added.parse().ok(), removed: removed.parse().ok() });
    }
    Ok(files)
}
