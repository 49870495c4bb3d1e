//! The payloads that Claude Code sends to a hook.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use twiceshy_core::event::{Author, Call, Event, EventKind, Op, Prompt};

use super::tools;
use crate::decoding::typed_text;

/// The events that twiceshy hooks into.
pub(super) const EVENTS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "PreCompact",
    "SessionEnd",
];

/// The fields of all those events.
#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    duration_ms: Option<f64>,
    /// Only a subagent's events have this.
    agent_id: Option<String>,
    /// Cursor also runs these hooks. It has payloads and answers of its own, so twiceshy ignores it.
    cursor_version: Option<IgnoredAny>,
    /// Claude Code sends no time. Copilot CLI does.
    timestamp: Option<IgnoredAny>,
    source: Option<String>,
    #[serde(borrow)]
    prompt: Option<Text<'a>>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    error: Option<String>,
    stop_hook_active: Option<bool>,
    last_assistant_message: Option<String>,
}

/// A JSON string that is not copied unless it has escapes. Serde always copies a `Cow` that is directly in an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShellResponse {
    stdout: String,
    interrupted: bool,
    #[serde(rename = "backgroundTaskId")]
    background_task: Option<IgnoredAny>,
}

pub(super) fn decode(bytes: &[u8], is_attended: bool) -> Result<Option<Event>> {
    let Some(mut payload) = parse(bytes)? else { return Ok(None) };
    let id = payload.tool_use_id.take().unwrap_or_default();
    let kind = match payload.hook_event_name.as_str() {
        "SessionStart" => EventKind::Start { compacted: payload.source.as_deref() == Some("compact") },
        "SubagentStart" => EventKind::SubagentStart,
        "UserPromptSubmit" => EventKind::Prompt(payload.prompt(is_attended)?),
        "PreToolUse" => EventKind::BeforeCall { id, call: payload.call()?, is_echo: false },
        "PostToolUse" => payload.finished_call(id)?,
        "PostToolUseFailure" => {
            EventKind::AfterCall { id, call: payload.call()?, failed: true, output: payload.error.unwrap_or_default() }
        }
        "Stop" => EventKind::Stop {
            reply: payload.last_assistant_message.unwrap_or_default(),
            again: payload.stop_hook_active == Some(true),
        },
        "PreCompact" => EventKind::Compact,
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    Ok(Some(Event {
        took: payload.duration_ms.map(|millis| millis as i64),
        subagent: payload.agent_id,
        session: payload.session_id.unwrap_or_default(),
        cwd: payload.cwd.unwrap_or_default(),
        transcript: payload.transcript_path,
        kind,
    }))
}

/// Returns `None` for a payload that is not meant for twiceshy.
fn parse(bytes: &[u8]) -> Result<Option<Payload<'_>>> {
    let error = match serde_json::from_slice::<Payload>(bytes) {
        Ok(payload) if payload.cursor_version.is_some() || payload.is_from_copilot() => return Ok(None),
        Ok(payload) => return Ok(Some(payload)),
        Err(error) => error,
    };
    // An unknown event, or one of Cursor's, may use the same keys for values of other types. That is no error.
    let loose: serde_json::Value = serde_json::from_slice(bytes)?;
    let is_unknown = loose["hook_event_name"].as_str().is_some_and(|event| !EVENTS.contains(&event));
    // Copilot CLI names no event when a subagent starts.
    let is_foreign = ["cursor_version", "sessionId"].iter().any(|key| loose.get(key).is_some());
    if is_unknown || is_foreign { Ok(None) } else { Err(error.into()) }
}

impl Payload<'_> {
    /// Copilot CLI also runs the hooks in a project's `.claude/settings.json`, and `hook copilot` gets the same events.
    /// Its variables are no sign, because a Claude Code that is started from it inherits them.
    fn is_from_copilot(&self) -> bool {
        self.timestamp.is_some() && self.transcript_path.as_ref().is_none_or(|path| path.ends_with("events.jsonl"))
    }

    fn prompt(&self, is_attended: bool) -> Result<Prompt> {
        let author = if self.agent_id.is_some() {
            Author::Machine
        } else if is_attended {
            Author::Person
        } else {
            Author::Unattended
        };
        let Text(message) = self.prompt.as_ref().context("it holds no prompt")?;
        Ok(typed_text::prompt(message, author))
    }

    fn call(&self) -> Result<Call> {
        let tool = self.tool_name.as_deref().context("it names no tool")?;
        let call = self.tool_input.and_then(|input| tools::call(tool, input));
        call.with_context(|| format!("the input of {tool} has an unknown shape"))
    }

    fn finished_call(&self, id: String) -> Result<EventKind> {
        let mut call = self.call()?;
        let Op::Shell { background, .. } = &mut call.op else {
            return Ok(EventKind::AfterCall { id, call, failed: false, output: String::new() });
        };
        let response: ShellResponse =
            self.tool_response.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        // A command can be moved to the background after it has started.
        *background |= response.background_task.is_some();
        Ok(EventKind::AfterCall { id, call, failed: response.interrupted, output: response.stdout })
    }
}
