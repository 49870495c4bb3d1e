//! From a hook's payload to an event.

use std::path::Path;

use serde_json::{Value, json};
use twiceshy_agents::Environment;
use twiceshy_core::event::{Agent, Author, EventKind, Op, Prompt};

use crate::captures::{self, Captures, PROJECT, PROMPT, with, with_fields};

const LESSON: &str = "Never use npm.";

/// The words of the event that could teach a rule.
fn typed_words(event: Option<EventKind>) -> String {
    match event {
        Some(EventKind::Prompt(Prompt { text, author }) | EventKind::OpeningPrompt(Prompt { text, author }))
            if author == Author::Person =>
        {
            text
        }
        _ => String::new(),
    }
}

#[track_caller]
fn assert_teaches_nothing(captures: &Captures, payload: &Value) {
    assert!(!typed_words(captures.decode(payload)).contains(LESSON), "{}: {payload}", captures.agent);
}

#[test]
fn every_captured_payload_is_read() {
    for captures in captures::ALL {
        let events = captures.all_payloads().iter().filter_map(|payload| captures.decode(payload)).count();
        assert!(events > 0, "{}", captures.agent);
    }
}

#[test]
fn an_unknown_event_is_skipped_and_broken_json_is_an_error() {
    for captures in captures::ALL {
        let mut unknown = with(captures.payload(captures.shell_call), &["/hook_event_name", "/hook"], "Novel");
        unknown["prompt"] = json!([1]);
        unknown["more"] = json!({});
        assert_eq!(captures.decode(&unknown), None, "{}", captures.agent);
        assert!(captures.adapter().decode(b"{\"cut", &Environment::default()).is_err(), "{}", captures.agent);
    }
}

#[test]
fn monitor_and_powershell_are_shell_calls() {
    let captures = captures::ALL.iter().find(|captures| captures.agent == Agent::ClaudeCode).unwrap();
    let op_of = |tool: &str, input: Value| {
        let mut payload = with(captures.payload(captures.shell_call), &["/tool_name"], tool);
        payload["tool_input"] = input;
        let Some(EventKind::BeforeCall { call, .. }) = captures.decode(&payload) else { panic!("{payload}") };
        call.op
    };
    let shell = |background| Op::Shell { command: "npm ci".into(), background };
    assert_eq!(op_of("PowerShell", json!({ "command": "npm ci" })), shell(false));
    assert_eq!(op_of("Monitor", json!({ "command": "npm ci", "persistent": true })), shell(true));
    assert!(matches!(op_of("Monitor", json!({ "description": "no command" })), Op::Other { .. }));
}

#[test]
fn a_captured_shell_call_and_the_probe_both_yield_their_command() {
    let command = "cd web && npm ci";
    for captures in captures::ALL {
        for payload in [captures.call_running(command), captures.adapter().probe(command, Path::new(PROJECT))] {
            let Some(EventKind::BeforeCall { call, is_echo, .. }) = captures.decode(&payload) else {
                panic!("{}: {payload}", captures.agent)
            };
            assert_eq!((call.command(), is_echo), (Some(command), false), "{}", captures.agent);
        }
    }
}

#[test]
fn an_edit_names_its_file() {
    for captures in captures::ALL {
        let Some(EventKind::BeforeCall { call, .. }) = captures.decode(&captures.payload(captures.edit)) else {
            panic!("{}", captures.agent)
        };
        let paths: Vec<&Path> = match &call.op {
            Op::Patch { files } => files.iter().map(|file| file.path.as_path()).collect(),
            _ => call.path().into_iter().collect(),
        };
        assert!(paths.iter().any(|path| path.ends_with(captures.edited_file)), "{}: {paths:?}", captures.agent);
    }
}

#[test]
fn the_end_of_a_turn_carries_the_reply() {
    for captures in captures::ALL {
        let event = captures.decode(&captures.payload(captures.stop));
        let has_reply = matches!(&event, Some(EventKind::Stop { reply, again: false }) if !reply.is_empty());
        assert!(has_reply, "{}: {event:?}", captures.agent);
    }
}

#[test]
fn only_what_a_person_typed_can_teach() {
    for captures in captures::ALL {
        assert_eq!(typed_words(captures.decode(&captures.prompt_saying(LESSON))), LESSON, "{}", captures.agent);
        for name in captures.untyped_prompts {
            let payload = captures.payload(name);
            let text = PROMPT.iter().find_map(|place| payload.pointer(place)?.as_str()).unwrap();
            let with_lesson = format!("{text}\n{LESSON}");
            assert_teaches_nothing(captures, &with(payload, PROMPT, with_lesson));
        }
    }
}

#[test]
fn codex_learns_from_its_transcript_that_a_run_is_headless() {
    let codex = captures::of(Agent::Codex);
    let transcript = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&transcript, r#"{"type":"session_meta","payload":{"source":"exec"}}"#).unwrap();
    assert_teaches_nothing(codex, &with(codex.prompt_saying(LESSON), &["/transcript_path"], json!(transcript.path())));
}

#[test]
fn schedules_subagents_and_strangers_in_a_chat_teach_nothing() {
    for (agent, key, fields) in [
        (Agent::Hermes, "extra", json!({ "sender_id": "42", "platform": "cron" })),
        (Agent::Hermes, "extra", json!({ "sender_id": "42", "platform": "subagent" })),
        (Agent::Hermes, "extra", json!({ "sender_id": "42", "thread": "bg-review" })),
        (Agent::Hermes, "extra", json!({ "sender_id": "42", "platform": "telegram" })),
        (Agent::OpenClaw, "ctx", json!({ "trigger": "heartbeat" })),
        (Agent::OpenClaw, "ctx", json!({ "sessionKey": "agent:main:subagent:1" })),
        (Agent::OpenClaw, "ctx", json!({ "channel": "discord", "senderId": "7" })),
    ] {
        let captures = captures::of(agent);
        let name = if agent == Agent::OpenClaw { "before_prompt_build" } else { captures.typed_prompt };
        let payload = with_fields(with(captures.payload(name), PROMPT, LESSON), key, fields);
        // The hook gives the user's memory to any other kind of prompt.
        let is_foreign = match captures.decode(&payload) {
            Some(EventKind::Prompt(prompt) | EventKind::OpeningPrompt(prompt)) => prompt == Prompt::foreign(),
            other => other.is_none(),
        };
        assert!(is_foreign, "{payload}");
    }
}

#[test]
fn the_user_teaches_from_a_chat_by_their_id() {
    let environment = Environment { senders: vec!["42".into()], ..Environment::default() };
    for (agent, key, fields) in [
        (Agent::Hermes, "extra", json!({ "platform": "telegram", "sender_id": "42" })),
        (Agent::OpenClaw, "ctx", json!({ "channel": "discord", "senderId": "42" })),
    ] {
        let captures = captures::of(agent);
        let payload = with_fields(captures.prompt_saying(LESSON), key, fields).to_string();
        let event = captures.adapter().decode(payload.as_bytes(), &environment).unwrap();
        assert_eq!(typed_words(event.map(|event| event.kind)), LESSON, "{agent}");
    }
}

#[test]
fn a_patch_that_codex_takes_out_of_a_shell_call_is_an_echo_with_the_same_id() {
    let codex = captures::of(Agent::Codex);
    let [shell, patch] = ["pre-tool-use-bash-heredoc-patch", "pre-tool-use-apply-patch-from-heredoc"].map(|name| {
        let Some(EventKind::BeforeCall { id, is_echo, .. }) = codex.decode(&codex.payload(name)) else { panic!() };
        (id, is_echo)
    });
    assert_eq!((&shell.0, shell.1, patch.1), (&patch.0, false, true));
}

#[test]
fn cursor_runs_claude_codes_hooks_and_is_left_alone() {
    let payload = json!({
        "hook_event_name": "PreToolUse",
        "cursor_version": "2.1",
        "cwd": [],
        "tool_name": "Shell",
        "tool_input": { "command": "rm b.txt" },
    });
    assert_eq!(captures::of(Agent::ClaudeCode).decode(&payload), None);
}
