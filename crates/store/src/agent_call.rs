//! Tells `teach` and `correction add` when an agent ran them. The hook sees the call first, and leaves a note.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::text::digest;

use crate::{InProject, Project, clock, files};

/// How long the note counts. The user may take a while to approve the call.
const LIFETIME: Millis = 15 * 60 * 1000;

#[derive(Serialize, Deserialize)]
pub struct AgentCall {
    pub agent: Agent,
    pub session: String,
    at: Millis,
    /// Digests of the arguments; empty when the shell will only work them out as it runs.
    arguments: Vec<String>,
}

fn path(project: &Project) -> PathBuf {
    project.path(InProject::AgentCall)
}

pub fn note_agent(project: &Project, agent: Agent, session: &str, arguments: &[String]) -> std::io::Result<()> {
    let mut digests = Vec::new();
    let is_literal = !arguments.iter().any(|argument| argument.contains('$'));
    if is_literal {
        // The words may be one quoted argument, or all of the arguments together.
        let joined = arguments.join(" ");
        let texts = arguments.iter().chain([&joined]).filter(|text| !text.is_empty());
        digests.extend(texts.map(|text| digest(text.trim())));
    }
    let call = AgentCall { agent, session: session.to_owned(), at: clock::now(), arguments: digests };
    files::replace_cache(&path(project), &serde_json::to_vec(&call)?)
}

/// The agent's call that passed `words` to the command. `None` means that the user ran it.
pub fn agent_saying(project: &Project, words: &str) -> Option<AgentCall> {
    let call: AgentCall = serde_json::from_slice(&fs::read(path(project)).ok()?).ok()?;
    let is_this_call = call.arguments.is_empty() || call.arguments.contains(&digest(words.trim()));
    (clock::now() - call.at < LIFETIME && is_this_call).then_some(call)
}

/// Removes the note once the call is over, since the next `teach` may be the user's.
pub fn clear(project: &Project) {
    let _ = fs::remove_file(path(project));
}
