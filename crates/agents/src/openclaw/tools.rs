//! OpenClaw's calls and results, which look the same in hooks and in transcripts.

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::event::{Call, Replacement};

use crate::decoding::loose_json::is_failing_exit_code;
use crate::decoding::tool_input::{ToolInput, mcp_tool_name};

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    let tool = &name_in_rules(tool);
    let input = ToolInput { tool, fields };
    let path_key = if fields["path"].is_null() { "file_path" } else { "path" };
    match tool.as_str() {
        "exec" => input.system_shell("background"),
        "write" => input.write(path_key),
        "edit" => input.edit(path_key, replacements(&input)?),
        "apply_patch" => input.patch("input"),
        _ => input.other(),
    }
}

/// The client names an MCP tool `server__tool`.
fn name_in_rules(tool: &str) -> String {
    match tool.split_once("__") {
        Some((server, tool)) if server != "mcp" => mcp_tool_name(server, tool),
        _ => tool.to_owned(),
    }
}

/// The input has a list `edits`, or else the fields of a single edit.
fn replacements(input: &ToolInput) -> Result<Vec<Replacement>> {
    let edits = input.fields["edits"].as_array().map_or(std::slice::from_ref(input.fields), Vec::as_slice);
    let keys = ["oldText", "newText", "replaceAll"];
    edits.iter().map(|fields| ToolInput { tool: input.tool, fields }.replacement(keys)).collect()
}

pub(super) fn has_failed(result: &Value) -> bool {
    let details = &result["details"];
    result["isError"] == true || details["status"] == "error" || is_failing_exit_code(&details["exitCode"])
}

pub(super) fn was_blocked(result: &Value) -> bool {
    result["details"]["status"] == "blocked"
}
