//! Claude Code's transcripts, old and new. Most lines of the type "user" were not typed by a person.

use std::path::Path;

use serde::de::IgnoredAny;
use twiceshy_core::event::{Author, Call, Prompt};
use twiceshy_core::record::{Entry, Status};
use twiceshy_core::text::{digest, listed};

use super::tools;
use super::transcript_line::{Attachment, Block, Blocks, Line, Origin};
use crate::decoding::command_output::status_of;
use crate::decoding::typed_text;
use crate::recording::{Recorder, TranscriptFormat};

const REJECTION: &str = "The user doesn't want to proceed with this tool use";
const ATTACHED: &str = "<system_instruction";
const FEEDBACK_FOLLOWS: &str = "the user said:\n";
/// The commonest types of line that only repeat the conversation or hold the client's own state. Not parsing them
/// saves time.
const SKIPPED_LINE_TYPES: &str = include_str!("skipped_line_types.txt");

pub(super) struct Format;

/// The files start with many kinds of line. As the default agent, Claude Code gets those that no other recognises.
impl TranscriptFormat for Format {
    fn read_line(&self, recorder: &mut Recorder, bytes: &[u8]) -> bool {
        if has_skipped_type(bytes) {
            return bytes.ends_with(b"}");
        }
        let Ok(text) = std::str::from_utf8(bytes) else { return false };
        let Ok(line) = serde_json::from_str::<Line>(text) else {
            // A valid object of another shape is a kind of line that is not known yet, and not a broken one.
            return text.starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
        };
        record_line(recorder, &line);
        true
    }

    /// In a subagent's transcript, the "user" is the model that started the subagent.
    fn is_skipped_file(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| folder.ends_with("subagents"))
    }
}

/// Looks only at the first key `type` near the start, and only if that key is not inside a nested object.
fn has_skipped_type(line: &[u8]) -> bool {
    const KEY: &[u8] = b"\"type\":";
    let start = line.get(1..line.len().min(600)).unwrap_or_default();
    let Some(at) = memchr::memmem::find(start, KEY) else { return false };
    if start[..at].contains(&b'{') {
        return false;
    }
    let kind = start[at + KEY.len()..].split(|&byte| byte == b'"').nth(1).unwrap_or_default();
    std::str::from_utf8(kind).is_ok_and(|kind| listed(SKIPPED_LINE_TYPES, kind))
}

fn record_line(recorder: &mut Recorder, line: &Line) {
    if line.is_sidechain == Some(true) || !matches!(line.kind, "user" | "assistant" | "attachment" | "system") {
        return;
    }
    recorder.set_session(line.session_id.as_deref());
    recorder.set_cwd(line.cwd.as_deref());
    recorder.set_time(line.timestamp);
    match (line.kind, &line.message, &line.attachment) {
        ("assistant", Some(message), _) => record_assistant_message(recorder, line, &message.content),
        ("user", Some(message), _) => record_user_message(recorder, line, &message.content),
        (_, _, Some(attachment)) if is_queued_prompt(attachment) => {
            record_prompt(recorder, line, attachment.origin, &attachment.prompt.text());
        }
        _ if line.subtype == Some("compact_boundary") => recorder.entry(Entry::Compact),
        _ => {}
    }
}

/// The client queues what the user types while the agent works.
fn is_queued_prompt(attachment: &Attachment) -> bool {
    attachment.kind == "queued_command"
        && attachment.command_mode.is_none_or(|mode| mode == "prompt")
        && attachment.is_meta != Some(true)
}

fn record_assistant_message(recorder: &mut Recorder, line: &Line, content: &Blocks) {
    for block in &content.0 {
        match (block.kind, block.name, block.input) {
            ("text", _, _) => recorder.reply(block.text.as_deref().unwrap_or_default()),
            ("tool_use", Some(tool), Some(input)) => {
                recorder.set_branch(line.git_branch.as_deref());
                recorder.call(block.id.unwrap_or_default(), tools::call(tool, input));
            }
            _ => {}
        }
    }
}

fn record_user_message(recorder: &mut Recorder, line: &Line, content: &Blocks) {
    for block in content.0.iter().filter(|block| block.kind == "tool_result") {
        record_result(recorder, line, block);
    }
    let text = content.text();
    let is_written_by_client = line.is_meta == Some(true)
        || line.is_compact_summary == Some(true)
        || line.plan_content.is_some()
        || line.source_tool.is_some();
    if text.starts_with("[Request interrupted by user") {
        recorder.entry(Entry::Interrupt);
    } else if let Some(request) = untyped_request(line, &text) {
        let id = line.uuid.zip(line.timestamp).map(|(uuid, time)| format!("{uuid} {time}"));
        recorder.prompt(request, id);
    } else if !text.is_empty() && !is_written_by_client {
        record_prompt(recorder, line, line.origin, &text);
    }
}

/// A slash command or an approved plan starts a turn. Its instructions were not typed, so they teach nothing.
fn untyped_request(line: &Line, text: &str) -> Option<Prompt> {
    if line.plan_content.is_some() || text.starts_with("Implement the following plan:") {
        return Some(Prompt::foreign());
    }
    // The client's own commands, such as `/clear`, start with their name and not with a message.
    let tags = text.strip_prefix("<command-message>")?;
    let inside = |tag: &str| Some(tags.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim());
    let name = inside("command-name")?.trim_start_matches('/');
    let text = format!("/{name} {}", inside("command-args").unwrap_or_default()).trim_end().to_owned();
    (!typed_text::is_by_machine(&text)).then_some(Prompt { text, author: Author::Unattended })
}

/// A result can hold the user's own words: the reason for rejecting a call, or the answers to the agent's questions.
fn record_result(recorder: &mut Recorder, line: &Line, block: &Block) {
    let id = block.tool_use_id.unwrap_or_default();
    let failed = block.is_error == Some(true);
    let call = recorder.waiting_call(id);
    let is_answer = call.is_some_and(|call| call.tool == "AskUserQuestion");
    // A pipe hides the exit code, so only the output can tell how such a command went.
    let is_piped = call.and_then(Call::command).is_some_and(|command| command.contains('|'));
    let output = if failed || is_answer || is_piped { output_of(block) } else { String::new() };

    let is_rejected = failed && output.starts_with(REJECTION);
    let status = if is_rejected {
        Status::Rejected
    } else if line.tool_denial_kind.is_some() {
        Status::Denied
    } else {
        status_of(failed, &output)
    };
    recorder.result(id, status, &output);

    if is_rejected && let Some((_, feedback)) = output.split_once(FEEDBACK_FOLLOWS) {
        record_prompt(recorder, line, None, feedback);
    } else if is_answer && !failed {
        record_prompt(recorder, line, None, &answers_in(&output));
    }
}

fn output_of(result: &Block) -> String {
    let blocks = result.content.and_then(|raw| serde_json::from_str::<Blocks>(raw.get()).ok());
    blocks.unwrap_or_default().text()
}

/// Takes the answers from `"question"="answer", …`. The questions are left out, because the model wrote them.
fn answers_in(output: &str) -> String {
    output.split("\"=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect::<Vec<_>>().join("\n")
}

fn record_prompt(recorder: &mut Recorder, line: &Line, origin: Option<Origin>, text: &str) {
    // Front ends that a person types into use the SDK too, but they name other entry points.
    let is_headless =
        line.entrypoint == Some("sdk-cli") || line.prompt_source == Some("sdk") && line.entrypoint.is_none();
    let author = match origin {
        Some(Origin { kind: "human" }) => Author::Person,
        Some(_) => Author::Machine,
        None if is_headless => Author::Unattended,
        None => Author::Person,
    };
    let id = line.uuid.zip(line.timestamp).map(|(uuid, time)| format!("{uuid} {time} {}", digest(text)));
    let typed = typed_text::prompt(text, author);
    // A front end lets the user send a file with no words, and then the file is the request.
    let is_only_attached = typed.text.is_empty() && author == Author::Person && text.trim_start().starts_with(ATTACHED);
    recorder.prompt(if is_only_attached { Prompt::foreign() } else { typed }, id);
}
