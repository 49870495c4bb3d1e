//! One line of a conversation's log. The hook appends these, and transcripts are read into the same type.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Millis;
use crate::event::{Author, Call, Prompt};
use crate::rule::Action;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Millis,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    /// The first line of a log file.
    Header {
        version: u32,
        session: String,
        root: PathBuf,
    },
    Start {
        transcript: Option<PathBuf>,
    },
    Prompt(Prompt),
    Call {
        id: String,
        cwd: PathBuf,
        call: Call,
    },
    /// `call` is repeated without file contents, so that a result stands alone.
    Result {
        id: String,
        cwd: PathBuf,
        call: Call,
        status: Status,
        excerpt: String,
    },
    Fired(Firing),
    /// The person stopped the agent.
    Interrupt,
    /// The agent's words at the end of a turn.
    Stop {
        reply: String,
        transcript: Option<PathBuf>,
    },
    /// Text was added to the model's context.
    Injected {
        items: Vec<String>,
        tokens: usize,
    },
    Lesson(Lesson),
    Compact,
    /// The branch that is checked out from here on, where a transcript says so.
    Branch {
        name: String,
    },
    End {
        transcript: Option<PathBuf>,
    },
}

keywords! {
    Status {
        Succeeded = "succeeded",
        /// Succeeded, and the output reports passing checks and no failing ones.
        Passed = "passed",
        /// Succeeded, but the output reports a failure. A pipe may have hidden the exit code.
        Masked = "masked",
        Failed = "failed",
        /// The person refused the call.
        Rejected = "rejected",
        /// A hook or a permission rule refused it.
        Denied = "denied",
    }
}

impl Status {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Succeeded | Self::Passed | Self::Masked)
    }
}

impl Entry {
    pub fn starts_turn(&self) -> bool {
        matches!(self, Self::Prompt(prompt) if prompt.author != Author::Machine)
    }
}

/// The records since the user last spoke, starting with that prompt.
pub fn this_turn(records: &[Record]) -> &[Record] {
    &records[records.iter().rposition(|record| record.entry.starts_turn()).unwrap_or(0)..]
}

pub fn last_reply(records: &[Record]) -> Option<&str> {
    records.iter().rev().find_map(|record| match &record.entry {
        Entry::Stop { reply, .. } => Some(reply.as_str()),
        _ => None,
    })
}

pub fn firings(records: &[Record]) -> impl DoubleEndedIterator<Item = &Firing> {
    records.iter().filter_map(|record| match &record.entry {
        Entry::Fired(firing) => Some(firing),
        _ => None,
    })
}

/// A rule matched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Firing {
    pub rule: String,
    pub action: Action,
    pub response: Response,
    /// The call's id; empty at the end of a turn.
    pub call: String,
    pub fingerprint: String,
    pub what: String,
    /// The rule's replacement, by which a call that heeds it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
}

impl Firing {
    /// Whether the turn did not end. A second model's review, whose fingerprint is its job's id, holds nothing up.
    pub fn holds_the_turn(&self) -> bool {
        self.response == Response::SentBack || self.response == Response::Reviewed && self.fingerprint.is_empty()
    }
}

keywords! {
    /// What came of a match at the time.
    Response {
        Denied = "denied",
        Asked = "asked",
        SentBack = "sent-back",
        Advised = "advised",
        /// The call was held once, so that the agent could read the advice.
        Paused = "paused",
        /// The advice was held against the turn's changes.
        Reviewed = "reviewed",
        /// A second model found that the turn goes against the advice. `what` is the line that it quoted.
        Flagged = "flagged",
        Counted = "counted",
        /// The agent sent a call again after a warning.
        Overridden = "overridden",
        /// The user let it through with `allow`.
        Allowed = "allowed",
        /// The user's prompt asked for it.
        Requested = "requested",
    }
}

impl Response {
    /// Whether the call did not run.
    pub fn holds_the_call(self) -> bool {
        matches!(self, Self::Denied | Self::Paused)
    }
}

/// Something the user said that should outlast the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub quote: String,
    /// The action that drew it.
    pub mistake: Option<Call>,
    pub rule: Option<String>,
    /// The rule was there already, so the user had to repeat it.
    pub repeated: bool,
}
