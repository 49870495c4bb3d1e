//! What the plugin sends, `{hook, event, ctx}`, and what it returns to OpenClaw.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use twiceshy_core::event::{Author, Call, Decision, Event, EventKind, Prompt, Reply};
use twiceshy_core::text::listed;

use crate::tool_input::{Input, text_of, word};
use crate::{context_with_notices, typed};

pub(super) fn call(tool: &str, fields: &Value) -> Result<Call> {
    // An MCP tool is `server__tool` here, and rules name it in one way for all agents.
    let tool =
        &if tool.contains("__") && !tool.starts_with("mcp__") { format!("mcp__{tool}") } else { tool.to_owned() };
    let (input, path) = (Input { tool, fields }, if fields["path"].is_null() { "file_path" } else { "path" });
    match tool.as_str() {
        "exec" => input.shell("background"),
        "write" => input.write(path),
        "edit" => {
            let edits = fields["edits"].as_array().map_or(std::slice::from_ref(fields), Vec::as_slice).iter();
            input.edit(
                path,
                edits
                    .map(|fields| Input { tool, fields }.replacement(["oldText", "newText", "replaceAll"]))
                    .collect::<Result<_>>()?,
            )
        }
        "apply_patch" => input.patch("input"),
        _ => input.other(),
    }
}

pub(super) fn has_failed(result: &Value) -> bool {
    result["isError"] == true
        || result["details"]["status"] == "error"
        || result["details"]["exitCode"].as_i64().is_some_and(|code| code != 0)
}

/// The prompt hook is not told whether the sender is the owner.
fn prompt(event: &Value, ctx: &Value, senders: &[String]) -> Prompt {
    let is_either = |value: &Value, words: &str| value.as_str().is_none_or(|word| listed(words, word));
    let is_by_agent = word(&ctx["sessionKey"]).split(':').any(|part| listed("subagent cron hook acp", part));
    let is_person = is_either(&ctx["trigger"], "user")
        && is_either(&ctx["inputProvenance"]["kind"], "external_user")
        && !is_by_agent;
    let is_shared = word(&ctx["sessionKey"]).split(':').any(|part| listed("group channel", part));
    let is_at_machine = is_either(&ctx["channel"], "webchat cli tui")
        && (ctx["channel"].is_string() || is_either(&ctx["senderId"], "cli"))
        && !is_shared;
    let is_owner =
        ctx["requester"]["senderIsOwner"].as_bool().or(ctx["senderIsOwner"].as_bool()).unwrap_or(is_at_machine);
    match is_person && (is_owner || senders.contains(&word(&ctx["senderId"]))) {
        true => typed::prompt(&text_of(event.get("currentUserMessage").unwrap_or(&event["prompt"])), Author::Person),
        false => Prompt::foreign(),
    }
}

pub(super) fn decode(payload: &Value, senders: &[String]) -> Result<Option<Event>> {
    let (event, ctx, fields) = (&payload["event"], &payload["ctx"], &payload["event"]["params"]);
    let (id, cwd) = (word(&event["toolCallId"]), PathBuf::from(word(ctx.get("workspaceDir").unwrap_or(&event["cwd"]))));
    let call = || call(event["toolName"].as_str().context("it names no tool")?, fields).map(|call| call.within(&cwd));
    let kind = match payload["hook"].as_str().context("it names no hook")? {
        // Both only carry other calls, for which the hook fires again.
        _ if event["toolName"] == "tool_call" || event["toolKind"] == "code_mode_exec" => return Ok(None),
        // What is added to a prompt lasts for that turn only.
        "before_prompt_build" => EventKind::OpeningPrompt(prompt(event, ctx, senders)),
        "before_tool_call" => EventKind::BeforeCall { id, call: call()?, is_echo: false },
        "after_tool_call" if event["result"]["details"]["status"] != "blocked" => EventKind::AfterCall {
            id,
            call: call()?,
            failed: event["error"].is_string() || has_failed(&event["result"]),
            output: text_of(&event["result"]["content"]),
        },
        "before_agent_finalize" => {
            EventKind::Stop { reply: word(&event["lastAssistantMessage"]), again: event["stopHookActive"] == true }
        }
        _ => return Ok(None),
    };
    let session = word(ctx.get("sessionId").unwrap_or(&event["sessionId"]));
    Ok(Some(Event {
        session,
        cwd: fields["workdir"].as_str().map_or(cwd.clone(), |folder| cwd.join(folder)),
        transcript: None,
        kind,
    }))
}

pub(super) fn encode(event: Option<&EventKind>, reply: &Reply) -> String {
    let mut output = match &reply.decision {
        Some(Decision::Deny(reason) | Decision::Ask(reason)) => json!({ "block": true, "blockReason": reason }),
        Some(Decision::SendBack(reason)) => json!({ "action": "revise", "reason": reason }),
        None => json!({}),
    };
    let texts = match event {
        // The briefing seldom changes, so in the system prompt it is cached.
        Some(EventKind::OpeningPrompt(_)) => {
            vec![("appendSystemContext", reply.briefing.join("\n\n")), ("prependContext", context_with_notices(reply))]
        }
        _ => vec![("notice", reply.notices.join("\n"))],
    };
    texts.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(key, text)| output[key] = text.into());
    if output == json!({}) { String::new() } else { format!("{output}\n") }
}
