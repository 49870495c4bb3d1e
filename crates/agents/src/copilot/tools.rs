//! Copilot CLI's tools. Hooks are told Claude Code's names for them, with inputs of the client's own.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::event::{Call, Op, Replacement};
use twiceshy_core::patch;

use super::settings::servers_file;
use crate::decoding::loose_json::string_of;
use crate::decoding::tool_input::{ToolInput, mcp_tool_name};
use crate::settings::json_file;

const BUILT_IN_SERVER: &str = "github-mcp-server";
const PROJECT_SERVER_FILES: [&str; 2] = [".mcp.json", ".github/mcp.json"];

/// The name that a hook is told for a tool in a transcript. With it, both reports of a call count as one.
pub(super) fn hook_name(tool: &str) -> &str {
    match tool {
        "bash" => "Bash",
        "powershell" => Call::POWERSHELL,
        "view" => "Read",
        "create" => "Write",
        "edit" | "str_replace_editor" | "apply_patch" => "Edit",
        "grep" | "rg" => "Grep",
        "glob" => "Glob",
        "web_fetch" => "WebFetch",
        "web_search" => "WebSearch",
        "ask_user" => "AskUserQuestion",
        "update_todo" => "TodoWrite",
        "task" => "Agent",
        other => other,
    }
}

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    let input = ToolInput { tool, fields };
    match tool {
        "Bash" | Call::POWERSHELL => {
            let background = fields["detach"] == true || fields["mode"] == "async";
            Ok(input.call(Op::Shell { command: input.text("command")?, background }))
        }
        "Write" => new_file(&input),
        "Edit" => change(&input),
        _ => input.other(),
    }
}

fn new_file(input: &ToolInput) -> Result<Call> {
    Ok(input.call(Op::Write { path: input.text("path")?.into(), content: string_of(&input.fields["file_text"]) }))
}

/// Three tools share the name `Edit`: a replacement, a patch, and an editor that is given a `command`.
fn change(input: &ToolInput) -> Result<Call> {
    let fields = input.fields;
    if let Some(text) = fields.as_str().or(fields["input"].as_str()) {
        return Ok(Call::patch(input.tool, patch::parse(text)));
    }
    match fields["command"].as_str() {
        Some("view") => ToolInput { tool: "Read", fields }.other(),
        Some("create") => new_file(input),
        // An insertion has no old text, and a deletion may have no new one.
        _ => {
            let (old, new) = (string_of(&fields["old_str"]), string_of(&fields["new_str"]));
            input.edit("path", vec![Replacement { old, new, all: false }])
        }
    }
}

/// The client joins a server's name and its tool's with a hyphen, and both may have hyphens of their own.
pub(super) fn mcp_name(joined: &str, folder: &Path, cwd: &Path) -> String {
    let known_end = || {
        let fits = |server: &String| joined.strip_prefix(server).is_some_and(|rest| rest.starts_with('-'));
        servers(folder, cwd).into_iter().filter(fits).map(|server| server.len()).max()
    };
    // A tool's name that has an underscore seldom has a hyphen too.
    let likely_end = || joined.split_once('_').and_then(|(start, _)| start.rfind('-'));
    let end = if joined.matches('-').count() > 1 { known_end().or_else(likely_end) } else { None };
    match end.or(joined.find('-')) {
        Some(end) => mcp_tool_name(&joined[..end], &joined[end + 1..]),
        None => joined.to_owned(),
    }
}

fn servers(folder: &Path, cwd: &Path) -> Vec<String> {
    let in_project = cwd.ancestors().flat_map(|folder| PROJECT_SERVER_FILES.map(|name| folder.join(name)));
    let mut names = vec![BUILT_IN_SERVER.to_owned()];
    for settings in in_project.chain([servers_file(folder)]).map(|file| json_file::read(&file)) {
        names.extend(settings["mcpServers"].as_object().into_iter().flatten().map(|(name, _)| name.clone()));
    }
    names
}

/// How a command went. The client calls each a success, and tells the model the rest in a last line.
pub(super) struct Ending<'a> {
    /// Without that line.
    pub output: &'a str,
    pub failed: bool,
    /// The client has stopped waiting, and left the command running.
    pub runs_on: bool,
}

pub(super) fn ending_of(text: &str) -> Ending<'_> {
    let (output, last_line) = text.trim_end().rsplit_once('\n').unwrap_or(("", text.trim_end()));
    let Some(note) = last_line.strip_prefix('<').filter(|note| note.contains("shellId: ")) else {
        return Ending { output: text, failed: false, runs_on: false };
    };
    let exit_code = note.split_once("exit code ").map(|(_, code)| code.trim_end_matches('>'));
    Ending { output, failed: exit_code.is_some_and(|code| code != "0"), runs_on: note.contains("still running") }
}
