//! What rules would have found in this user's history, and which of that the agent can be charged with.
//!
//! A replay knows less than the hook did. `course` puts a conversation in order, and `then` rebuilds the project as it
//! was. Each match then goes through `excuse`, which lets it go wherever the history cannot tell.

mod asked;
mod case;
mod course;
mod cues;
mod excuse;
mod lines;
mod obligation;
mod pass;
mod taught;
mod then;
mod work;

use std::path::PathBuf;

use anyhow::Result;
pub use excuse::Excuse;
pub use pass::{Replayed, Replayer};
pub use taught::{Dated, Taught};
use twiceshy_core::Millis;
use twiceshy_core::rule::{Example, Rule, Scope};
use twiceshy_core::verdict::{Decision, ScopedRule};
use twiceshy_store::Project;
use twiceshy_store::history::History;

/// How many calls are tried while somebody waits.
pub const QUICK_CALLS: usize = 5000;
/// Bounds how many conversations are listed for a replay.
const FEWEST_CALLS_EACH: usize = 10;

#[derive(Clone)]
pub struct Hit {
    /// The rule's place among those that were replayed.
    pub rule: usize,
    pub at: Millis,
    pub session: String,
    /// The agent's own id for the call. It is empty for the end of a turn.
    pub call_id: String,
    pub call: String,
    pub what: String,
    /// The line that was added, the command or message, or how the turn ended.
    pub evidence: String,
    /// What the hook would have decided, if this had been the only rule.
    pub decision: Decision,
    /// Why this is no breach. `None` if it is one.
    pub excuse: Option<Excuse>,
    /// `None` for the end of a turn, and for a change outside the project.
    pub example: Option<Example>,
}

#[derive(Default)]
pub struct Replay {
    /// How many calls and replies were tried.
    pub calls: usize,
    /// Oldest first. Matches that may be the replay's own error are left out.
    pub hits: Vec<Hit>,
}

impl Replay {
    /// The hits that would not have gone through. A call that the user asked for would have.
    pub fn stopped(&self) -> impl DoubleEndedIterator<Item = &Hit> {
        self.hits.iter().filter(|hit| hit.decision.stops())
    }
}

/// Goes back through whole conversations until `max_calls` have been tried. With no `project`, through all projects.
pub fn replay(history: &History, project: Option<&str>, source: &ScopedRule, max_calls: usize) -> Result<Replay> {
    let mut replay = Replay::default();
    if source.rule.is_advice() {
        return Ok(replay);
    }
    let sessions = history.sessions(project, max_calls / FEWEST_CALLS_EACH)?;
    let mut replayer = Replayer::new(vec![(source.clone(), Millis::MIN)], &sessions);
    for session in &sessions {
        if replay.calls >= max_calls {
            break;
        }
        let Replayed { calls, replies, hits, .. } = replayer.conversation(history, session)?;
        replay.calls += calls + replies;
        replay.hits.extend(hits.into_iter().filter(|hit| hit.excuse.is_none_or(Excuse::would_have_fired)));
    }
    replay.hits.sort_by_key(|hit| hit.at);
    Ok(replay)
}

/// A short replay in one project, for a person or a model that is waiting. The rule may be one that is not stored yet.
pub fn quick(history: &History, project: &Project, scope: Scope, rule: &Rule) -> Result<Replay> {
    let source = ScopedRule { scope, file: PathBuf::new(), rule: rule.clone() };
    replay(history, Some(&project.id), &source, QUICK_CALLS)
}
