//! What has to follow when rules, memory or history have changed.

use std::path::Path;

use anyhow::Result;
use twiceshy_agents::Adapter;
use twiceshy_agents::claude_code::{self, ClaudeCode};
use twiceshy_core::fact::Fact;
use twiceshy_core::rule::Scope;
use twiceshy_embed::Model;
use twiceshy_learn::proposals::Idea;
use twiceshy_learn::{facts, import};
use twiceshy_recall::catalogue::Catalogue;
use twiceshy_recall::search::Library;
use twiceshy_recall::twins;
use twiceshy_store::Project;
use twiceshy_store::history::History;
use twiceshy_store::memory::{Held, Memory};
use twiceshy_store::rules::cache::{Check, Compiled};

use crate::context;

/// Brings the catalogue and the search index up to date. At most `passages` of the latter are embedded.
pub(crate) fn index(
    project: &Project,
    history: &History,
    model: Option<&Model>,
    passages: usize,
    progress: &dyn Fn(u64, u64),
) -> Result<()> {
    if let Some(model) = model {
        Library::with(project, history, Some(model), |library| library.embed(passages, progress))?;
        twins::merge(history, project, model)?;
    }
    Catalogue::build(project, &mut Compiled::open(project, Check::EveryFile), model, usize::MAX).map(drop)
}

/// Rules from feedback that has been remembered, here or by Claude Code.
pub(crate) fn ideas_from_memory(project: &Project, history: &History) -> Result<Vec<Idea>> {
    let theirs = import::claude_memory(&claude_memory(project)).unwrap_or_default().facts;
    let held = |(scope, fact): (Scope, Fact)| Held { fact, scope, times: 1, expires: None };
    let ours = Memory::both(project).iter().map(Memory::facts).collect::<Result<Vec<_>>>()?.concat();
    facts::as_rules(history, project, &[ours, theirs.into_iter().map(held).collect()].concat())
}

pub(crate) fn claude_memory(project: &Project) -> std::path::PathBuf {
    claude_code::memory_folder(&ClaudeCode.folder(&context::environment(&project.home)), project.main_checkout())
}

pub(crate) fn refreshed(file: &Path) -> String {
    format!("the rules in {} were brought up to date.", file.display())
}

/// Rules for the lessons that the user has had to repeat in this project.
pub(crate) fn coaching(project: &Project, history: &History) -> Result<Vec<Idea>> {
    let repeated = twiceshy_learn::coach::recurring(history, project, twiceshy_learn::coach::MIN_RECURRENCE)?;
    Ok(repeated.into_iter().chain(ideas_from_memory(project, history)?).collect())
}
