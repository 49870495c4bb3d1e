//! The calls of both versions, which look the same in hooks and in the database.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::event::Call;

use crate::decoding::tool_input::{ToolInput, mcp_tool_name};

/// What a hook knows of the client's settings. The database has none of it.
#[derive(Default)]
pub(super) struct Setup<'a> {
    /// The names of the MCP servers.
    pub servers: Vec<&'a str>,
    /// The program that the user has chosen to run commands.
    pub shell: Option<&'a str>,
}

pub(super) fn call(tool: &str, fields: &Value, setup: &Setup) -> Result<Call> {
    let input = ToolInput { tool, fields };
    let path_key = if fields["filePath"].is_null() { "path" } else { "filePath" };
    match tool {
        "bash" | "shell" => match setup.shell {
            Some(shell) if is_powershell(shell) => ToolInput { tool: Call::POWERSHELL, fields }.shell("background"),
            Some(_) => input.shell("background"),
            None => input.system_shell("background"),
        },
        "write" => input.write(path_key),
        "edit" => input.edit(path_key, vec![input.replacement(["oldString", "newString", "replaceAll"])?]),
        "apply_patch" | "patch" => input.patch("patchText"),
        _ => ToolInput { tool: &name_in_rules(tool, &setup.servers), fields }.other(),
    }
}

fn is_powershell(program: &str) -> bool {
    let name = Path::new(program).file_stem().unwrap_or_default();
    ["pwsh", "powershell"].iter().any(|own| name.eq_ignore_ascii_case(own))
}

/// Where the call runs, in a session whose folder is `directory`.
pub(super) fn folder_of(fields: &Value, directory: &Path) -> PathBuf {
    fields["workdir"].as_str().map_or_else(|| directory.to_owned(), |folder| directory.join(folder))
}

/// The client names an MCP tool `server_tool`, with `_` for each unusual character. Both halves may hold a `_`.
fn name_in_rules(tool: &str, servers: &[&str]) -> String {
    let plain = |server: &&str| server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let split = |server: String| Some((tool.strip_prefix(&server)?.strip_prefix('_')?, server));
    let longest = servers.iter().map(plain).filter_map(split).max_by_key(|(_, server)| server.len());
    longest.map_or_else(|| tool.to_owned(), |(tool, server)| mcp_tool_name(&server, tool))
}
