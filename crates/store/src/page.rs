//! The proposals that were last put to the user in a project, so that "accept all" can be read.
//!
//! This belongs to the project, because the MCP server that shows them does not know its conversation.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;

use crate::{InProject, Project, files};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Page {
    /// Their numbers, in the order shown.
    pub proposals: Vec<i64>,
    pub shown_at: Millis,
    /// When the user last typed a plain yes or no that was passed on, and the one proposal that it went to.
    pub plain_answer: Option<(Millis, i64)>,
    pub answering: Option<Answering>,
}

/// The conversation whose last prompt came while the page was being discussed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answering {
    pub session: String,
    /// That prompt looked like an answer, and decided nothing.
    pub was_unclear: bool,
}

impl Page {
    /// A damaged file counts as no page, with which less can be accepted and never more.
    pub fn load(project: &Project) -> Self {
        let bytes = std::fs::read(project.path(InProject::ProposalPage)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        project.create()?;
        files::replace(&project.path(InProject::ProposalPage), &serde_json::to_vec(self)?)
    }
}
