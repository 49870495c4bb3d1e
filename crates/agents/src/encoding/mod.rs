//! Helpers for writing a hook's answer.

pub(crate) mod hook_output;

use serde_json::{Map, Value};
use twiceshy_core::event::Reply;

/// Past 10,000 characters, clients cut the context or give the model only a preview and a file path.
pub const MAX_CONTEXT_CHARS: usize = 9_800;

pub(crate) fn cap_context(context: &str) -> String {
    context.chars().take(MAX_CONTEXT_CHARS).collect()
}

/// For a client that can show the user nothing but the model's reply: the model is asked to pass the notices on.
pub(crate) fn context_with_notices(reply: &Reply) -> String {
    let mut parts = Vec::new();
    if !reply.notices.is_empty() {
        parts.push(format!("[twiceshy] Pass this on to the user, briefly:\n{}", reply.notices.join("\n")));
    }
    parts.extend_from_slice(&reply.context);
    parts.join("\n\n")
}

/// The JSON object that a hook prints. Its keys keep the order in which they were set.
#[derive(Default)]
pub(crate) struct Answer(Map<String, Value>);

impl Answer {
    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub(crate) fn set_unless_empty(&mut self, key: &str, text: String) {
        if !text.is_empty() {
            self.set(key, text);
        }
    }

    pub(crate) fn set_all(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An empty answer prints nothing, which leaves the client's own permission flow alone.
    pub(crate) fn into_line(self) -> String {
        if self.is_empty() { String::new() } else { format!("{}\n", Value::from(self)) }
    }
}

impl From<Answer> for Value {
    fn from(answer: Answer) -> Self {
        Self::Object(answer.0)
    }
}
