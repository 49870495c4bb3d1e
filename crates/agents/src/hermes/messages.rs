//! Hermes' prompts, calls and results, which look the same in hooks and in transcripts.

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::event::{Author, Call, Prompt};
use twiceshy_core::text::listed;

use crate::decoding::loose_json::{is_failing_exit_code, string_of};
use crate::decoding::tool_input::ToolInput;
use crate::decoding::typed_text;

/// On these platforms the user sits at the machine. Any other is a chat, a schedule or another agent.
const LOCAL_PLATFORMS: &str = include_str!("local_platforms.txt");

pub(super) struct ToolResult {
    pub failed: bool,
    pub output: String,
}

/// The client sends itself a prompt to review the conversation in the background.
pub(super) fn is_review_prompt(text: &str) -> bool {
    text.starts_with("Review the conversation above")
}

pub(super) fn prompt(text: &str, platform: &str, is_from_user: bool) -> Prompt {
    if is_review_prompt(text) {
        Prompt { text: String::new(), author: Author::Machine }
    } else if is_from_user || platform.is_empty() || listed(LOCAL_PLATFORMS, platform) {
        typed_text::prompt(text, Author::Person)
    } else {
        Prompt::foreign()
    }
}

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    let input = ToolInput { tool, fields };
    match tool {
        "terminal" => input.shell("background"),
        "write_file" => input.write("path"),
        "patch" if fields["mode"] == "patch" || fields["old_string"].is_null() => input.patch("patch"),
        "patch" => input.edit("path", vec![input.replacement(["old_string", "new_string", "replace_all"])?]),
        _ => input.other(),
    }
}

/// A result is JSON inside a string. Only the first value is parsed, because the plugin may have appended advice.
pub(super) fn tool_result(text: &str) -> ToolResult {
    let first_value = serde_json::Deserializer::from_str(text).into_iter::<Value>().next();
    let result = first_value.and_then(Result::ok).unwrap_or_default();
    let error = string_of(&result["error"]);
    ToolResult {
        failed: !error.is_empty() || is_failing_exit_code(&result["exit_code"]),
        output: error + &string_of(&result["output"]),
    }
}
