//! Claude Code's transcripts, old and new. `type: "user"` alone says little: most such lines no person typed.

use std::borrow::Cow;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use twiceshy_core::event::{Author, Call};
use twiceshy_core::record::{Entry, Status};
use twiceshy_core::text::{digest, listed};

use super::tools;
use crate::scribe::Scribe;
use crate::{status_of, typed};

const REJECTION: &str = "The user doesn't want to proceed with this tool use";
const FEEDBACK_FOLLOWS: &str = "the user said:\n";
/// The commonest of the kinds that only repeat the conversation, or keep the client's own books.
const SKIPPED: &str =
    "progress api-request api-request-shape api-request-blob file-history-snapshot queue-operation last-prompt";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    subtype: Option<&'a str>,
    uuid: Option<&'a str>,
    timestamp: Option<&'a str>,
    session_id: Option<Cow<'a, str>>,
    #[serde(borrow)]
    cwd: Option<Cow<'a, str>>,
    entrypoint: Option<&'a str>,
    prompt_source: Option<&'a str>,
    origin: Option<Origin<'a>>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    plan_content: Option<IgnoredAny>,
    #[serde(rename = "sourceToolUseID")]
    source_tool: Option<IgnoredAny>,
    tool_denial_kind: Option<&'a str>,
    message: Option<Message<'a>>,
    attachment: Option<Attachment<'a>>,
}

#[derive(Clone, Copy, Deserialize)]
struct Origin<'a> {
    kind: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    content: Blocks<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    prompt: Blocks<'a>,
    command_mode: Option<&'a str>,
    origin: Option<Origin<'a>>,
    is_meta: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    text: Option<String>,
    id: Option<&'a str>,
    name: Option<&'a str>,
    input: Option<&'a RawValue>,
    tool_use_id: Option<&'a str>,
    /// Left as it is until it is needed: it is most of a transcript.
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

/// A list of blocks, or a string that stands for one block of text.
#[derive(Default)]
struct Blocks<'a>(Vec<Block<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Blocks<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Blocks<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("text or a list of blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Blocks(vec![Block { kind: "text", text: Some(text.to_owned()), ..Block::default() }]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(blocks)).map(Blocks)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

impl Blocks<'_> {
    fn text(&self) -> String {
        self.0
            .iter()
            .filter(|block| block.kind == "text")
            .filter_map(|block| block.text.as_deref())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// Returns false for a line that is broken.
pub(crate) fn line(scribe: &mut Scribe, bytes: &[u8]) -> bool {
    if is_skipped(bytes) {
        return bytes.ends_with(b"}");
    }
    let Some(line) = std::str::from_utf8(bytes).ok().and_then(|text| serde_json::from_str::<Line>(text).ok()) else {
        // Valid JSON of another shape is a kind of line that is not known yet.
        return bytes.starts_with(b"{")
            && std::str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    };
    if line.is_sidechain == Some(true) || !listed("user assistant attachment system", line.kind) {
        return true;
    }
    scribe.place(line.session_id.as_deref(), line.cwd.as_deref(), line.timestamp);
    match (line.kind, &line.message, &line.attachment) {
        ("assistant", Some(message), _) => message.content.0.iter().for_each(|block| assistant(scribe, block)),
        ("user", Some(message), _) => user(scribe, &line, &message.content),
        (_, _, Some(queued))
            if queued.kind == "queued_command"
                && queued.command_mode.is_none_or(|mode| mode == "prompt")
                && queued.is_meta != Some(true) =>
        {
            prompt(scribe, &line, queued.origin, &queued.prompt.text());
        }
        _ if line.subtype == Some("compact_boundary") => scribe.push(Entry::Compact),
        _ => {}
    }
    true
}

fn assistant(scribe: &mut Scribe, block: &Block) {
    match (block.kind, block.name.zip(block.input)) {
        ("text", _) => scribe.say(block.text.as_deref().unwrap_or_default()),
        ("tool_use", Some((name, input))) => scribe.call(block.id.unwrap_or_default(), tools::call(name, input)),
        _ => {}
    }
}

fn user(scribe: &mut Scribe, line: &Line, content: &Blocks) {
    content.0.iter().filter(|block| block.kind == "tool_result").for_each(|block| result(scribe, line, block));
    let text = content.text();
    let is_written_by_client = line.is_meta == Some(true)
        || line.is_compact_summary == Some(true)
        || line.plan_content.is_some()
        || line.source_tool.is_some();
    if text.starts_with("[Request interrupted by user") {
        scribe.push(Entry::Interrupt);
    } else if !text.is_empty() && !is_written_by_client {
        prompt(scribe, line, line.origin, &text);
    }
}

fn result(scribe: &mut Scribe, line: &Line, block: &Block) {
    let (id, failed) = (block.tool_use_id.unwrap_or_default(), block.is_error == Some(true));
    let is_answer = scribe.waiting(id).is_some_and(|call| call.tool == "AskUserQuestion");
    // Output matters when it is an error or an answer, or when a pipe hid the exit code.
    let is_needed =
        failed || is_answer || scribe.waiting(id).and_then(Call::command).is_some_and(|command| command.contains('|'));
    let blocks = block.content.filter(|_| is_needed).and_then(|raw| serde_json::from_str::<Blocks>(raw.get()).ok());
    let output = blocks.map(|blocks| blocks.text()).unwrap_or_default();
    let is_rejected = failed && output.starts_with(REJECTION);
    let status = match line.tool_denial_kind {
        _ if is_rejected => Status::Rejected,
        Some(_) => Status::Denied,
        None => status_of(failed, &output),
    };
    let words = match output.split_once(FEEDBACK_FOLLOWS).filter(|_| is_rejected) {
        Some((_, feedback)) => feedback.to_owned(),
        None if is_answer && !failed => answers(&output),
        None => String::new(),
    };
    scribe.result(id, status, &output);
    if !words.is_empty() {
        prompt(scribe, line, None, &words);
    }
}

fn prompt(scribe: &mut Scribe, line: &Line, origin: Option<Origin>, text: &str) {
    // Front ends that a person types into use the SDK too, under other entry points.
    let is_headless =
        line.entrypoint == Some("sdk-cli") || line.prompt_source == Some("sdk") && line.entrypoint.is_none();
    let author = match origin {
        Some(Origin { kind: "human" }) => Author::Person,
        Some(_) => Author::Machine,
        None if is_headless => Author::Unattended,
        None => Author::Person,
    };
    let id = line.uuid.zip(line.timestamp).map(|(uuid, time)| format!("{uuid} {time} {}", digest(text)));
    scribe.prompt(typed::prompt(text, author), id);
}

/// Looks only at the first `type`, and only if it is the line's own.
fn is_skipped(line: &[u8]) -> bool {
    let head = &line[1.min(line.len())..line.len().min(600)];
    let Some(at) = memchr::memmem::find(head, b"\"type\":").filter(|&at| !head[..at].contains(&b'{')) else {
        return false;
    };
    let kind = head[at + 7..].split(|&byte| byte == b'"').nth(1).unwrap_or_default();
    std::str::from_utf8(kind).is_ok_and(|kind| listed(SKIPPED, kind))
}

/// The answers in `"question"="answer", …`. The questions are the model's.
fn answers(output: &str) -> String {
    output.split("\"=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect::<Vec<_>>().join("\n")
}
