//! The payloads that the plugin sends, which are the same for both versions, and the answers that it reads.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::event::{Call, Event, EventKind, Intervention, Reply};

use super::prompts;
use super::tools::{self, Setup};
use crate::decoding::loose_json::{items_of, string_of};
use crate::encoding::Answer;

pub(super) fn decode(payload: &Value, client_folder: &Path) -> Result<Option<Event>> {
    let directory = PathBuf::from(string_of(&payload["directory"]));
    let subagent = payload["subagent"].as_str().map(str::to_owned);
    let is_opening = payload["opening"] == true;
    let kind = match (payload["hook"].as_str().context("it names no hook")?, &subagent) {
        ("before", _) => {
            EventKind::BeforeCall { id: id_in(payload), call: call_in(payload, &directory)?, is_echo: false }
        }
        ("after", _) => EventKind::AfterCall {
            id: id_in(payload),
            call: call_in(payload, &directory)?,
            failed: payload["failed"] == true,
            output: string_of(&payload["output"]),
        },
        ("prompt", Some(_)) if is_opening => EventKind::SubagentStart,
        ("prompt", None) => {
            let prompt = prompts::read(
                &string_of(&payload["prompt"]),
                payload["typed"] == true,
                &directory,
                Some(client_folder),
            );
            if is_opening { EventKind::OpeningPrompt(prompt) } else { EventKind::Prompt(prompt) }
        }
        ("idle", None) => EventKind::Stop { reply: string_of(&payload["reply"]), again: payload["again"] == true },
        ("compaction", None) => EventKind::Compact,
        _ => return Ok(None),
    };
    let cwd = tools::folder_of(&payload["tool_input"], &directory);
    Ok(Some(Event { session: string_of(&payload["session"]), cwd, transcript: None, took: None, subagent, kind }))
}

/// The calls that one script makes all have the script's id.
fn id_in(payload: &Value) -> String {
    let id = string_of(&payload["call"]);
    if payload["carried"] == true { format!("{id}:{}", string_of(&payload["tool"])) } else { id }
}

fn call_in(payload: &Value, directory: &Path) -> Result<Call> {
    let tool = payload["tool"].as_str().context("it names no tool")?;
    let servers = items_of(&payload["servers"]).iter().filter_map(Value::as_str).collect();
    let setup = Setup { servers, shell: payload["shell"].as_str().filter(|shell| !shell.is_empty()) };
    Ok(tools::call(tool, &payload["tool_input"], &setup)?.within(directory))
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut answer = Answer::default();
    if let Some(Intervention::Deny(reason) | Intervention::Ask(reason) | Intervention::SendBack(reason)) =
        &reply.intervention
    {
        answer.set("reason", reason.as_str());
    }
    // The plugin puts a briefing into the system prompt, where it outlasts a compaction.
    answer.set_unless_empty("briefing", reply.briefing.join("\n\n"));
    let key = if matches!(event, Some(EventKind::SubagentStart)) { "briefing" } else { "context" };
    answer.set_unless_empty(key, reply.context.join("\n\n"));
    answer.set_unless_empty("notice", reply.notices.join("\n"));
    answer.into_line()
}
