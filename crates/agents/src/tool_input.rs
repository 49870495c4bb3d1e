//! Helpers for the adapters that read a tool's input as loose JSON.

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Call, Op, Replacement};

/// A string, or the text of a list of parts.
pub(crate) fn text_of(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str().or(part.as_str()));
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

pub(crate) fn word(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) struct Input<'a> {
    pub tool: &'a str,
    pub fields: &'a Value,
}

impl Input<'_> {
    pub(crate) fn shell(&self, background: &str) -> Result<Call> {
        Ok(self.call(Op::Shell { command: self.text("command")?, background: self.fields[background] == true }))
    }

    pub(crate) fn write(&self, path: &str) -> Result<Call> {
        Ok(self.call(Op::Write { path: self.text(path)?.into(), content: self.text("content")? }))
    }

    pub(crate) fn edit(&self, path: &str, edits: Vec<Replacement>) -> Result<Call> {
        Ok(self.call(Op::Edit { path: self.text(path)?.into(), edits }))
    }

    pub(crate) fn replacement(&self, [old, new, all]: [&str; 3]) -> Result<Replacement> {
        Ok(Replacement { old: self.text(old)?, new: self.text(new)?, all: self.fields[all] == true })
    }

    pub(crate) fn patch(&self, key: &str) -> Result<Call> {
        Ok(Call::patch(self.tool, twiceshy_core::patch::parse(&self.text(key)?)))
    }

    pub(crate) fn other(&self) -> Result<Call> {
        Ok(self.call(Op::Other { input: self.fields.to_string() }))
    }

    fn text(&self, key: &str) -> Result<String> {
        self.fields[key]
            .as_str()
            .map(str::to_owned)
            .with_context(|| format!("the input of {} has an unknown shape", self.tool))
    }

    fn call(&self, op: Op) -> Call {
        Call { tool: self.tool.to_owned(), op }
    }
}
