//! What the agent had just done when the user spoke.

use std::path::PathBuf;

use crate::event::Call;
use crate::record::{Entry, Record};

/// A correction is about one of the last few actions.
const RECENT_CALLS: usize = 12;

/// One tool call of the agent, and the folder in which it was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Deed {
    pub call: Call,
    pub cwd: PathBuf,
}

impl Deed {
    /// The calls that lead up to the end of `records`, latest first: this turn's, or the last turn's if it has none.
    pub fn recent(records: &[Record]) -> Vec<Self> {
        let mut deeds: Vec<(&str, Self)> = Vec::new();
        let mut prompts = 0;
        for record in records.iter().rev() {
            match &record.entry {
                Entry::Prompt(prompt) if !prompt.text.is_empty() => prompts += 1,
                Entry::Call { id, call, cwd } | Entry::Result { id, call, cwd, .. } => {
                    // A call replaces its own result, which was met first, because only the call has the file's text.
                    deeds.retain(|(seen, deed)| {
                        seen != id || deed.call.command() != call.command() || deed.call.path() != call.path()
                    });
                    deeds.push((id, Self { call: call.clone(), cwd: cwd.clone() }));
                }
                _ => {}
            }
            let prompts_to_pass = if deeds.is_empty() { 1 } else { 0 };
            if deeds.len() > RECENT_CALLS || prompts > prompts_to_pass {
                break;
            }
        }
        deeds.into_iter().take(RECENT_CALLS).map(|(_, deed)| deed).collect()
    }
}
