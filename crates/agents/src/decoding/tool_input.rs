//! Makes a call from a tool's input. Each adapter supplies the keys that its client uses.

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Call, Op, Replacement};

pub(crate) struct ToolInput<'a> {
    pub tool: &'a str,
    pub fields: &'a Value,
}

impl ToolInput<'_> {
    pub(crate) fn shell(&self, background_key: &str) -> Result<Call> {
        Ok(self.call(Op::Shell { command: self.text("command")?, background: self.fields[background_key] == true }))
    }

    /// For a tool that has one name on every system, and runs PowerShell on Windows.
    pub(crate) fn system_shell(&self, background_key: &str) -> Result<Call> {
        let tool = if cfg!(windows) { Call::POWERSHELL } else { self.tool };
        ToolInput { tool, fields: self.fields }.shell(background_key)
    }

    pub(crate) fn write(&self, path_key: &str) -> Result<Call> {
        Ok(self.call(Op::Write { path: self.text(path_key)?.into(), content: self.text("content")? }))
    }

    pub(crate) fn edit(&self, path_key: &str, edits: Vec<Replacement>) -> Result<Call> {
        Ok(self.call(Op::Edit { path: self.text(path_key)?.into(), edits }))
    }

    pub(crate) fn replacement(&self, [old_key, new_key, all_key]: [&str; 3]) -> Result<Replacement> {
        Ok(Replacement { old: self.text(old_key)?, new: self.text(new_key)?, all: self.fields[all_key] == true })
    }

    pub(crate) fn patch(&self, patch_key: &str) -> Result<Call> {
        Ok(Call::patch(self.tool, twiceshy_core::patch::parse(&self.text(patch_key)?)))
    }

    pub(crate) fn other(&self) -> Result<Call> {
        Ok(self.call(Op::Other { input: self.fields.to_string() }))
    }

    pub(crate) fn text(&self, key: &str) -> Result<String> {
        let text = self.fields[key].as_str();
        text.map(str::to_owned).with_context(|| format!("the input of {} has an unknown shape", self.tool))
    }

    pub(crate) fn call(&self, op: Op) -> Call {
        Call { tool: self.tool.to_owned(), op }
    }
}

/// Rules name an MCP tool in this one way, whatever the client calls it.
pub(crate) fn mcp_tool_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}
