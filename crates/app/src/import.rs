//! Bringing in another tool's rules, corrections or memory.

use std::path::{Path, PathBuf};

use twiceshy_agents::ADAPTERS;
use twiceshy_core::Mode;
use twiceshy_learn::import::{self, Found};
use twiceshy_learn::proposals::ProposalOrigin;
use twiceshy_memory::facts::Remembered;
use twiceshy_rules::keep::Kept;

use crate::{App, Result};

#[derive(Clone, Copy)]
pub enum Tool {
    TeamBrain,
    MyBad,
    Hookify,
    XCode,
    ClaudeMemory,
}

/// Only what is new.
pub struct Imported {
    pub rules: Vec<Kept>,
    pub corrections: usize,
    pub facts: Vec<Remembered>,
    pub proposals: usize,
    /// What was left out, and why.
    pub skipped: Vec<String>,
}

impl App {
    /// With no `path`, the tool's files are looked for in their usual place.
    pub fn import(&self, tool: Tool, path: Option<&Path>, mode: Mode) -> Result<Imported> {
        let mut found = self.read_tool(tool, path)?;
        let facts = import::store_facts(&self.project, &mut found, mode);
        let history = self.history_to_read(mode)?;
        let ideas = if facts.is_empty() { Vec::new() } else { self.ideas_from_memory(history)? };
        let proposals = self.propose(ProposalOrigin::Memory, ideas, mode)?.len();
        let (rules, corrections) = import::store(history, &self.project, &found, mode)?;
        Ok(Imported { rules, corrections, facts, proposals, skipped: found.skipped })
    }

    fn read_tool(&self, tool: Tool, path: Option<&Path>) -> anyhow::Result<Found> {
        let root = &self.project.root;
        let user_home = self.home().user.as_ref().unwrap_or(root);
        let database = |in_project: &str, in_home: &str| match path {
            Some(path) => path.to_owned(),
            None if root.join(in_project).exists() => root.join(in_project),
            None => user_home.join(in_home),
        };
        match tool {
            Tool::TeamBrain => import::teambrain(&database(".teamagent/knowledge.db", ".teamagent/global.db"), root),
            Tool::MyBad => import::mybad(&database(".mybad/mybad.db", ".mybad/mybad.db"), root),
            Tool::Hookify => import::hookify(path.unwrap_or(root)),
            Tool::ClaudeMemory => import::claude_memory(path.unwrap_or(&self.claude_memory_folder())),
            Tool::XCode => {
                let in_home = [".x-code/memory", ".xcode/memory"].map(|folder| user_home.join(folder));
                let places = match path {
                    Some(path) => vec![path.to_owned()],
                    None => in_home.iter().cloned().chain([root.join(".x-code/memory")]).collect(),
                };
                import::x_code(&places, |place| in_home.iter().any(|folder| place.starts_with(folder)))
            }
        }
    }

    pub(crate) fn claude_memory_folder(&self) -> PathBuf {
        let (environment, checkout) = (self.environment(), self.project.main_checkout());
        ADAPTERS.iter().find_map(|adapter| adapter.memory_folder(&environment, checkout)).unwrap_or_default()
    }
}
