//! Cuts a conversation at the messages that a person typed.

use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::correction::Sighting;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_store::history::Session;

/// A result's call is looked for in this many records before it.
const RECORDS_BACK_TO_CALL: usize = 20;

pub(crate) struct TypedMessage<'a> {
    /// Its position among the conversation's records.
    pub index: usize,
    pub at: Millis,
    pub text: &'a str,
    /// Its key in the history, which is the same whether it was read from the hook's log or from a transcript.
    pub key: String,
    /// All of the records before it.
    pub before: &'a [Record],
    /// The records after it, up to the next typed message.
    pub after: &'a [Record],
}

impl TypedMessage<'_> {
    pub(crate) fn sighting(&self, session: &Session) -> Sighting {
        Sighting {
            agent: session.agent.clone(),
            session: session.name.clone(),
            at: self.at,
            quote: self.text.to_owned(),
            ..Sighting::default()
        }
    }
}

pub(crate) fn typed_messages<'a>(session: &Session, records: &'a [Record]) -> Vec<TypedMessage<'a>> {
    let mut messages: Vec<TypedMessage> = Vec::new();
    for (index, text, key) in session.typed_in(records) {
        if let Some(previous) = messages.last_mut() {
            previous.after = &records[previous.index + 1..index];
        }
        let (before, after) = (&records[..index], &records[index + 1..]);
        messages.push(TypedMessage { index, at: records[index].at, text, key, before, after });
    }
    messages
}

/// Whether the call runs a command or changes a file.
pub(super) fn is_action(call: &Call) -> bool {
    call.command().is_some() || call.path().is_some()
}

/// The commands and edits that succeeded, in order, each with its working directory.
pub(crate) fn successful_actions(records: &[Record]) -> impl Iterator<Item = (&Call, &Path)> {
    records.iter().enumerate().filter_map(|(index, record)| match &record.entry {
        Entry::Result { id, call, cwd, status, .. } if status.is_success() && is_action(call) => {
            // A result's copy of an edit has no content, so the record of the call itself is preferred.
            let mut earlier = records[..index].iter().rev().take(RECORDS_BACK_TO_CALL);
            let whole = earlier.find_map(|record| match &record.entry {
                Entry::Call { id: call_id, call, .. } if call_id == id => Some(call),
                _ => None,
            });
            Some((whole.unwrap_or(call), cwd.as_path()))
        }
        _ => None,
    })
}

pub(super) struct CallResult<'a> {
    pub call: &'a Call,
    pub status: Status,
    /// An excerpt of what the call printed.
    pub output: &'a str,
}

pub(super) fn call_results(records: &[Record]) -> Vec<CallResult<'_>> {
    let mut results = Vec::new();
    for record in records {
        if let Entry::Result { call, status, excerpt, .. } = &record.entry {
            results.push(CallResult { call, status: *status, output: excerpt });
        }
    }
    results
}
