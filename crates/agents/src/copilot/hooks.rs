//! The payloads that Copilot CLI sends to a hook, and the answers that it accepts. Its calls have no ids.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use twiceshy_core::event::{Author, Call, Event, EventKind, Op, Prompt, Reply};

use super::session::Session;
use super::tools;
use crate::decoding::loose_json::string_of;
use crate::decoding::typed_text;
use crate::encoding::{cap_context, hook_output};

/// The events that twiceshy hooks into. With a small first letter, each would get a payload that does not name it.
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

/// `folder` is the client's own.
pub(super) fn decode(payload: &Value, folder: &Path) -> Result<Option<Event>> {
    let cwd = PathBuf::from(string_of(&payload["cwd"]));
    let subagent = payload["agent_id"].as_str().map(str::to_owned);
    // A subagent's events have its own id in place of the conversation's.
    let id = ["parent_agent_id", "session_id", "sessionId"].iter().find_map(|key| payload[key].as_str());
    let session = Session::of(payload, folder, id.unwrap_or_default());
    let call = || call_in(payload, folder, &cwd);

    let kind = match name_of(payload).context("it names no event")? {
        "SubagentStart" => EventKind::SubagentStart,
        "UserPromptSubmit" => EventKind::Prompt(prompt_in(payload, &session)?),
        "PreToolUse" => EventKind::BeforeCall { id: String::new(), call: call()?, is_echo: false },
        "PostToolUse" => finished_call(call()?, &payload["tool_result"]),
        "PostToolUseFailure" => EventKind::AfterCall {
            id: String::new(),
            call: call()?,
            failed: true,
            output: string_of(&payload["error"]),
        },
        // A subagent's turn and context are not the conversation's.
        _ if subagent.is_some() => return Ok(None),
        "SessionStart" => EventKind::Start { compacted: false },
        "Stop" => EventKind::Stop { reply: session.last_reply(), again: payload["stop_hook_active"] == true },
        "PreCompact" => EventKind::Compact,
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    };
    let transcript = Some(session.transcript);
    Ok(Some(Event { session: id.unwrap_or_default().to_owned(), cwd, transcript, took: None, subagent, kind }))
}

/// A subagent's start is the one event whose payload never names it.
fn name_of(payload: &Value) -> Option<&str> {
    payload["hook_event_name"].as_str().or(payload["agentName"].as_str().map(|_| "SubagentStart"))
}

fn prompt_in(payload: &Value, session: &Session) -> Result<Prompt> {
    let message = payload["prompt"].as_str().context("it holds no prompt")?;
    let skill = typed_skill(message);
    let message = skill.as_deref().unwrap_or(message);
    let prompt = typed_text::prompt(message, Author::Machine);
    if prompt.text.is_empty() || payload["agent_id"].is_string() {
        return Ok(prompt);
    }
    Ok(Prompt { author: session.author_of(message), ..prompt })
}

/// The client sends `/name arguments` as a sentence of its own around the skill's text. This undoes that.
fn typed_skill(message: &str) -> Option<String> {
    let (name, rest) = message.strip_prefix("The user explicitly invoked the \"")?.split_once('"')?;
    let arguments = rest.trim_end().trim_end_matches("</skill-context>").rsplit_once("\nARGUMENTS: ");
    Some(format!("{name} {}", arguments.map_or("", |(_, arguments)| arguments)))
}

fn call_in(payload: &Value, folder: &Path, cwd: &Path) -> Result<Call> {
    let tool = match payload["tool_name"].as_str().context("it names no tool")? {
        // The shell on Windows is PowerShell, and hooks are told this name for it too.
        "Bash" if cfg!(windows) => Call::POWERSHELL,
        name if name.contains('-') => &tools::mcp_name(name, folder, cwd),
        name => name,
    };
    Ok(tools::call(tool, &payload["tool_input"])?.within(cwd))
}

fn finished_call(mut call: Call, result: &Value) -> EventKind {
    let mut output = string_of(&result["text_result_for_llm"]);
    let mut failed = result["result_type"].as_str().is_some_and(|kind| kind != "success");
    if let Op::Shell { background, .. } = &mut call.op {
        let ending = tools::ending_of(&output);
        (failed, *background) = (failed || ending.failed, *background || ending.runs_on);
        output.truncate(ending.output.len());
    }
    EventKind::AfterCall { id: String::new(), call, failed, output }
}

/// The client drops context that is only inside `hookSpecificOutput`, so the same keys go at the top too.
pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut answer = hook_output::answer(event, reply);
    answer.set_all(hook_output::permission(reply));
    let context = reply.context.join("\n\n");
    match event {
        // A prompt takes any length, and may carry a briefing as well as its own context.
        Some(EventKind::Prompt(_)) => answer.set_unless_empty("additionalContext", context),
        Some(EventKind::Stop { .. } | EventKind::Compact | EventKind::End) | None => {}
        Some(_) => answer.set_unless_empty("additionalContext", cap_context(&context)),
    }
    // The client shows no `systemMessage`, but it does show lines of progress, and the reason of an intervention.
    let shown = reply.notices.iter().filter(|_| reply.intervention.is_none());
    let progress = shown.map(|notice| format!("{}\n", json!({ "type": "progress", "message": notice })));
    progress.chain([answer.into_line()]).collect()
}
