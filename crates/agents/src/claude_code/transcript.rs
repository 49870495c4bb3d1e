//! Claude Code's transcripts, old and new. `type: "user"` alone says little: most such lines no person typed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use twiceshy_core::Millis;
use twiceshy_core::event::{Author, Call};
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::text::{clip, listed};

use super::tools;
use crate::transcript::Passage;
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

/// What has to be remembered from one reading to the next.
#[derive(Default, Serialize, Deserialize)]
struct State {
    lines: usize,
    session: String,
    cwd: Option<PathBuf>,
    /// Calls that still wait for their results.
    waiting: HashMap<String, Call>,
}

pub(crate) struct TranscriptReader<'a> {
    pub lines_before: usize,
    state: State,
    prepare: &'a dyn Fn(Record) -> Record,
    passages: Vec<Passage>,
    at: Millis,
    /// The agent's latest words, which end a turn if no call follows.
    reply: Option<(Millis, String)>,
}

impl<'a> TranscriptReader<'a> {
    pub(crate) fn resume(state: &str, file_name: &str, prepare: &'a dyn Fn(Record) -> Record) -> Self {
        let state =
            serde_json::from_str(state).unwrap_or_else(|_| State { session: file_name.to_owned(), ..State::default() });
        Self { lines_before: state.lines, state, prepare, passages: Vec::new(), at: 0, reply: None }
    }

    pub(crate) fn finish(mut self, lines: usize, agent: &'static str) -> (Vec<Passage>, String) {
        self.end_turn();
        self.state.lines += lines;
        self.passages.iter_mut().for_each(|passage| passage.agent = agent);
        (self.passages, serde_json::to_string(&self.state).unwrap_or_default())
    }

    /// Returns false for a line that is broken.
    pub(crate) fn line(&mut self, bytes: &[u8]) -> bool {
        if is_skipped(bytes) {
            return bytes.ends_with(b"}");
        }
        let Some(line) = std::str::from_utf8(bytes).ok().and_then(|text| serde_json::from_str::<Line>(text).ok())
        else {
            // Valid JSON of another shape is a kind of line that is not known yet.
            return bytes.starts_with(b"{")
                && std::str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
        };
        if line.is_sidechain == Some(true) || !listed("user assistant attachment system", line.kind) {
            return true;
        }
        if let Some(session) = line.session_id.as_deref().filter(|&session| session != self.state.session) {
            self.end_turn();
            self.state.session = session.to_owned();
        }
        if let Some(cwd) =
            line.cwd.as_deref().filter(|&cwd| self.state.cwd.as_ref().is_none_or(|known| known.as_os_str() != cwd))
        {
            self.state.cwd = Some(cwd.into());
        }
        self.at = line
            .timestamp
            .and_then(|time| time.parse::<jiff::Timestamp>().ok())
            .map_or(self.at, jiff::Timestamp::as_millisecond);
        match (line.kind, &line.message, &line.attachment) {
            ("assistant", Some(message), _) => message.content.0.iter().for_each(|block| self.assistant(block)),
            ("user", Some(message), _) => self.user(&line, &message.content),
            (_, _, Some(queued))
                if queued.kind == "queued_command"
                    && queued.command_mode.is_none_or(|mode| mode == "prompt")
                    && queued.is_meta != Some(true) =>
            {
                self.prompt(&line, queued.origin, &queued.prompt.text());
            }
            _ if line.subtype == Some("compact_boundary") => self.push(Entry::Compact, None),
            _ => {}
        }
        true
    }

    fn assistant(&mut self, block: &Block) {
        if let Some(text) = block.text.as_ref().filter(|_| block.kind == "text") {
            self.reply = Some((self.at, text.clone()));
        }
        let ("tool_use", Some(name), Some(input)) = (block.kind, block.name, block.input) else { return };
        self.reply = None;
        let Some(call) = tools::call(name, input) else { return };
        let id = block.id.unwrap_or_default().to_owned();
        self.push(Entry::Call { id: id.clone(), cwd: self.state.cwd.clone().unwrap_or_default(), call }, None);
        // The copy that is kept has been through `prepare`, so the cursor holds no secret either.
        if let Some((Record { entry: Entry::Call { call, .. }, .. }, _)) =
            self.passages.last().and_then(|passage| passage.records.last())
        {
            self.state
                .waiting
                .insert(id, if call.command().is_some() { call.clone() } else { call.map_texts(|_| String::new()) });
        }
    }

    fn user(&mut self, line: &Line, content: &Blocks) {
        let results: Vec<&Block> = content.0.iter().filter(|block| block.kind == "tool_result").collect();
        results.iter().for_each(|block| self.result(line, block));
        let text = content.text();
        let is_written_by_client = line.is_meta == Some(true)
            || line.is_compact_summary == Some(true)
            || line.plan_content.is_some()
            || line.source_tool.is_some();
        if text.starts_with("[Request interrupted by user") {
            self.push(Entry::Interrupt, None);
        } else if !text.is_empty() && !is_written_by_client {
            self.prompt(line, line.origin, &text);
        }
    }

    fn result(&mut self, line: &Line, block: &Block) {
        let id = block.tool_use_id.unwrap_or_default();
        let call = self.state.waiting.remove(id);
        let failed = block.is_error == Some(true);
        let tool = call.as_ref().map_or("", |call| call.tool.as_str());
        // Output matters when it is an error or an answer, or when a pipe hid the exit code.
        let is_needed = failed
            || tool == "AskUserQuestion"
            || call.as_ref().and_then(Call::command).is_some_and(|command| command.contains('|'));
        let output = block
            .content
            .filter(|_| is_needed)
            .and_then(|raw| serde_json::from_str::<Blocks>(raw.get()).ok())
            .map(|blocks| blocks.text())
            .unwrap_or_default();
        let is_rejected = failed && output.starts_with(REJECTION);
        let status = match line.tool_denial_kind {
            _ if is_rejected => Status::Rejected,
            Some(_) => Status::Denied,
            None if failed && clip(&output, 200).contains("[twiceshy]") => Status::Denied,
            None => status_of(failed, &output),
        };
        let words = match output.split_once(FEEDBACK_FOLLOWS).filter(|_| is_rejected) {
            Some((_, feedback)) => feedback.to_owned(),
            None if tool == "AskUserQuestion" && !failed => answers(&output),
            None => String::new(),
        };
        if let Some(call) = call {
            let excerpt = if status == Status::Failed { output } else { String::new() };
            self.push(
                Entry::Result {
                    id: id.to_owned(),
                    cwd: self.state.cwd.clone().unwrap_or_default(),
                    call,
                    status,
                    excerpt,
                },
                None,
            );
        }
        if !words.is_empty() {
            self.prompt(line, None, &words);
        }
    }

    fn prompt(&mut self, line: &Line, origin: Option<Origin>, text: &str) {
        // Front ends that a person types into use the SDK too, under other entry points.
        let is_headless =
            line.entrypoint == Some("sdk-cli") || line.prompt_source == Some("sdk") && line.entrypoint.is_none();
        let author = match origin {
            Some(Origin { kind: "human" }) => Author::Person,
            Some(_) => Author::Machine,
            None if is_headless => Author::Unattended,
            None => Author::Person,
        };
        let prompt = typed::prompt(text, author);
        if prompt.author != Author::Machine {
            self.end_turn();
            self.push(
                Entry::Prompt(prompt),
                line.uuid
                    .zip(line.timestamp)
                    .map(|(uuid, time)| format!("{uuid} {time} {}", twiceshy_core::text::digest(text))),
            );
        }
    }

    fn end_turn(&mut self) {
        if let Some((at, reply)) = self.reply.take() {
            let now = std::mem::replace(&mut self.at, at);
            self.push(Entry::Stop { reply, transcript: None }, None);
            self.at = now;
        }
    }

    fn push(&mut self, entry: Entry, line: Option<String>) {
        if self.passages.last().is_none_or(|passage| passage.session != self.state.session) {
            self.passages.push(Passage {
                session: self.state.session.clone(),
                cwd: self.state.cwd.clone(),
                ..Passage::default()
            });
        }
        let record = (self.prepare)(Record { at: self.at, entry });
        self.passages
            .last_mut()
            .into_iter()
            .zip([(record, line)])
            .for_each(|(passage, record)| passage.records.push(record));
    }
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
