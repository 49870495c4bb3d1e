//! Gemini CLI's prompts, calls and results, which look the same in hooks and in transcripts.

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::event::{Author, Call, Prompt};

use crate::decoding::tool_input::ToolInput;
use crate::decoding::typed_text;

/// The client appends the files that a prompt names with `@` after this line.
const FILES_FOLLOW: &str = "--- Content from referenced files ---";

pub(super) fn prompt(text: &str) -> Prompt {
    // Only a headless run puts the context from the start hook in front of the prompt.
    let author = if text.starts_with("<hook_context>") { Author::Unattended } else { Author::Person };
    typed_text::prompt(text.split(FILES_FOLLOW).next().unwrap_or_default(), author)
}

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    let input = ToolInput { tool, fields };
    match tool {
        "run_shell_command" => input.system_shell("is_background"),
        "write_file" => input.write("file_path"),
        "replace" => input.edit("file_path", vec![input.replacement(["old_string", "new_string", "allow_multiple"])?]),
        _ => input.other(),
    }
}

/// The only sign that a command failed is a line near the end of what the model reads.
pub(super) fn shows_failure(output: &str) -> bool {
    let mut exit_codes = output.lines().rev().take(5).filter_map(|line| line.strip_prefix("Exit Code: "));
    exit_codes.any(|code| code.parse::<i32>().is_ok_and(|code| code != 0))
}
