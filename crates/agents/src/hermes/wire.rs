//! Hook input and output. The plugin sends what a shell hook would get, and a little more.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use twiceshy_core::event::{Author, Call, Decision, Event, EventKind, Prompt, Reply};
use twiceshy_core::text::listed;

use crate::tool_input::{Input, text_of, word};
use crate::{capped, context_with_notices, typed};

/// Where the user sits at the machine. Anything else is a chat, a schedule or another agent.
const OWN_PLATFORMS: &str = "cli tui acp desktop";
const REVIEW_OPENING: &str = "Review the conversation above";

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    let input = Input { tool, fields };
    match tool {
        "terminal" => input.shell("background"),
        "write_file" => input.write("path"),
        "patch" if fields["mode"] == "patch" || fields["old_string"].is_null() => input.patch("patch"),
        "patch" => input.edit("path", vec![input.replacement(["old_string", "new_string", "replace_all"])?]),
        _ => input.other(),
    }
}

pub(super) fn prompt(text: &str, platform: &str, is_owner: bool) -> Prompt {
    match () {
        () if text.starts_with(REVIEW_OPENING) => typed::prompt("", Author::Machine),
        () if is_owner || platform.is_empty() || listed(OWN_PLATFORMS, platform) => typed::prompt(text, Author::Person),
        () => Prompt::foreign(),
    }
}

/// Whether it failed, and its output. A result is JSON in a string, and may have had advice added after it.
pub(super) fn outcome(result: &str) -> (bool, String) {
    let result: Value =
        serde_json::Deserializer::from_str(result).into_iter().next().and_then(Result::ok).unwrap_or_default();
    let error = word(&result["error"]);
    (!error.is_empty() || result["exit_code"].as_i64().is_some_and(|code| code != 0), error + &word(&result["output"]))
}

pub(super) fn decode(payload: &Value, senders: &[String]) -> Result<Option<Event>> {
    let (extra, fields, cwd) = (&payload["extra"], &payload["tool_input"], PathBuf::from(word(&payload["cwd"])));
    let (id, is_review) = (
        word(&extra["tool_call_id"]),
        extra["thread"] == "bg-review" || word(&extra["user_message"]).starts_with(REVIEW_OPENING),
    );
    let call =
        || call(payload["tool_name"].as_str().context("it names no tool")?, fields).map(|call| call.within(&cwd));
    let kind = match payload["hook_event_name"].as_str().context("it names no event")? {
        "pre_tool_call" => EventKind::BeforeCall { id, call: call()?, is_echo: false },
        _ if is_review => return Ok(None),
        "pre_llm_call" => {
            let prompt = prompt(
                &text_of(&extra["user_message"]),
                &word(&extra["platform"]),
                senders.contains(&word(&extra["sender_id"])),
            );
            if extra["is_first_turn"] == true || extra["briefed"] == false {
                EventKind::OpeningPrompt(prompt)
            } else {
                EventKind::Prompt(prompt)
            }
        }
        "post_tool_call" if extra["status"] != "blocked" => {
            let (failed, output) = outcome(&word(&extra["result"]));
            EventKind::AfterCall { id, call: call()?, failed: failed || extra["status"] == "error", output }
        }
        "pre_verify" => {
            EventKind::Stop { reply: word(&extra["final_response"]), again: extra["attempt"].as_u64() > Some(0) }
        }
        // The turn is over, and the agent can no longer be sent back.
        "post_llm_call" => EventKind::Stop { reply: word(&extra["assistant_response"]), again: true },
        _ => return Ok(None),
    };
    let session =
        Some(word(&payload["session_id"])).filter(|id| !id.is_empty()).unwrap_or_else(|| word(&extra["task_id"]));
    Ok(Some(Event {
        session,
        cwd: fields["workdir"].as_str().map_or(cwd.clone(), |folder| cwd.join(folder)),
        transcript: None,
        kind,
    }))
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut output = Map::new();
    match &reply.decision {
        // A plugin's block is read from the first pair, and a shell hook's from either.
        Some(Decision::Deny(reason) | Decision::Ask(reason)) => output.extend(
            [("action", "block"), ("message", reason), ("decision", "block"), ("reason", reason)]
                .map(|(key, value)| (key.to_owned(), json!(value))),
        ),
        Some(Decision::SendBack(reason)) => {
            output.extend([("decision".into(), json!("block")), ("reason".into(), json!(reason))])
        }
        None => {}
    }
    let (context, notice) = match event {
        Some(EventKind::Prompt(_) | EventKind::OpeningPrompt(_)) => {
            ([reply.briefing.join("\n\n"), context_with_notices(reply)].join("\n\n"), String::new())
        }
        _ => (reply.context.join("\n\n"), reply.notices.join("\n")),
    };
    let texts = [("context", capped(context.trim())), ("notice", notice)];
    output.extend(
        texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key.to_owned(), text.into())),
    );
    if output.is_empty() { String::new() } else { format!("{}\n", json!(output)) }
}
