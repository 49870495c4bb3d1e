//! Writing the rules into the instruction files that agents read.

use std::path::PathBuf;

use twiceshy_agents::{ADAPTERS, DEFAULT_ADAPTER};
use twiceshy_core::Error;
use twiceshy_core::event::Agent;
use twiceshy_memory::Edit;
use twiceshy_memory::compile::{self, BlockPlan, PRIVATE_FILE};
use twiceshy_rules::Journal;

use crate::{App, Result};

/// Which files get a block, besides those that have one.
pub struct Targets<'a> {
    /// With none, and with no block yet, every agent that is in use.
    pub agents: &'a [Agent],
    /// An agent that has a folder of rules gets its block there.
    pub rules_folder: bool,
    /// The user's own rules get a file too.
    pub private: bool,
}

/// Tells the user where the lines are that an edit has dropped from a block.
pub fn note_on_copy(edit: &Edit) -> Option<String> {
    let copy = edit.copy()?;
    Some(format!("The block had lines that are no rule's. The file as it was is kept in {}.", copy.display()))
}

impl App {
    pub fn plan_compile(&self, targets: &Targets) -> Result<Vec<BlockPlan>> {
        // A rule that does not load would be missing from the block in silence, so the user is warned of it.
        self.rulebook();
        self.files_to_compile(targets)?.iter().map(|file| Ok(compile::plan(&self.project, file)?)).collect()
    }

    pub fn plan_block_removal(&self) -> Result<Vec<Edit>> {
        let files = compile::compiled_files(&self.project);
        Ok(files
            .iter()
            .filter_map(|file| compile::removal(&self.project, file).transpose())
            .collect::<anyhow::Result<_>>()?)
    }

    /// Differs after any change that twiceshy makes to the rules that hold here.
    pub fn rules_stamp(&self) -> [u64; 2] {
        Journal::stamp(&self.project)
    }

    /// Rewrites the blocks that no longer say what the rules do. Returns a line for the user about each.
    pub fn refresh_instructions(&self) -> Result<Vec<String>> {
        let line = |edit: &Edit| {
            let kept = note_on_copy(edit).map(|note| format!(" {note}")).unwrap_or_default();
            format!("the rules in {} were brought up to date.{kept}", edit.path.display())
        };
        Ok(compile::refresh(&self.project)?.iter().map(line).collect())
    }

    fn files_to_compile(&self, targets: &Targets) -> Result<Vec<PathBuf>> {
        let (root, environment) = (&self.project.root, self.environment());
        let mut files = compile::compiled_files(&self.project);
        let is_first_time = files.iter().all(|file| file.ends_with(PRIVATE_FILE)) && targets.agents.is_empty();
        for adapter in ADAPTERS {
            let file = adapter.instruction_file(root);
            let is_used = file.exists() || adapter.folder(&environment).is_dir();
            if targets.rules_folder
                && let Some(file) = adapter.file_in_rules_folder(root)
            {
                files.push(file);
            } else if targets.agents.contains(&adapter.agent()) || is_first_time && !targets.rules_folder && is_used {
                files.push(file);
            }
        }
        if files.is_empty() {
            files.push(DEFAULT_ADAPTER.instruction_file(root));
        }
        if targets.private {
            if !compile::is_ignored(&self.project, &root.join(PRIVATE_FILE)) {
                let cause = format!("git does not ignore {PRIVATE_FILE}, so your own rules could be committed");
                return Err(Error::refused(cause).hint("Add it to .gitignore or .git/info/exclude first."));
            }
            files.push(root.join(PRIVATE_FILE));
        }
        Ok(compile::distinct(files.into_iter()))
    }
}
