//! What only Copilot CLI does.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use twiceshy_agents::Environment;
use twiceshy_agents::transcript::{self, Reading};
use twiceshy_core::event::{Agent, Author, Call, Event, EventKind, Op, Prompt, Reply};
use twiceshy_core::record::{Entry, Status};

use crate::captures::{self, Captures, with};
use crate::transcripts::{read_from, typed_prompts};

const CONVERSATION: &str = "a7eb0e98-0e61-46b2-a73a-0635a3c4343e";

fn copilot() -> &'static Captures {
    captures::of(Agent::Copilot)
}

/// A home in which the client has the captured conversation.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(home.transcript().parent().unwrap()).unwrap();
        fs::copy(copilot().transcript_path(), home.transcript()).unwrap();
        home
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(".copilot").join(name)
    }

    fn transcript(&self) -> PathBuf {
        self.file(&format!("session-state/{CONVERSATION}/events.jsonl"))
    }

    fn decode(&self, payload: &Value) -> Event {
        let environment = Environment { user_home: self.0.path().into(), ..Environment::default() };
        copilot().adapter().decode(payload.to_string().as_bytes(), &environment).unwrap().unwrap()
    }

    fn call(&self, tool: &str, input: Value) -> Call {
        let payload = with(copilot().payload("pre-tool-use-bash"), &["/tool_name"], tool);
        let EventKind::BeforeCall { call, .. } = self.decode(&with(payload, &["/tool_input"], input)).kind else {
            panic!("{tool}")
        };
        call
    }

    /// Reads a transcript of these events, each a type and its data.
    fn read(&self, events: &[(&str, Value)]) -> Reading {
        let start = [("session.start", json!({ "sessionId": "talk", "context": { "cwd": "/app" } }))];
        let line = |(kind, data): &(&str, Value)| format!("{}\n", json!({ "type": kind, "data": data }));
        fs::write(self.transcript(), start.iter().chain(events).map(line).collect::<String>()).unwrap();
        read_from(&self.transcript(), &Reading::default())
    }
}

#[test]
fn only_a_line_that_was_entered_at_the_terminal_is_a_persons() {
    let home = Home::new();
    let typed = json!({ "commandHistory": ["Never use npm.", "/ship now"] });
    fs::write(home.file("command-history-state.json"), typed.to_string()).unwrap();
    let skill = "The user explicitly invoked the \"/ship\" skill. Follow its instructions now.\n\n\
                 <skill-context name=\"ship\">\nAlways use yarn.\n\nARGUMENTS: now\n</skill-context>";
    for (message, text, author) in [
        ("Never use npm. ", "Never use npm.", Author::Person),
        (skill, "/ship now", Author::Person),
        ("Never use yarn.\n", "Never use yarn.", Author::Unattended),
        ("Run the tests first.", "Run the tests first.", Author::Machine),
        ("[twiceshy] Before you finish, never use npm.", "", Author::Machine),
        ("<system_notification>\nShell command has exited.\n</system_notification>", "", Author::Machine),
    ] {
        let event = home.decode(&copilot().prompt_saying(message));
        assert_eq!(event.kind, EventKind::Prompt(Prompt { text: text.into(), author }));
    }
}

#[test]
fn the_end_of_a_turn_waits_for_the_transcript_to_catch_up() {
    let home = Home::new();
    let whole = fs::read_to_string(home.transcript()).unwrap();
    let up_to = |words: &str| &whole[..whole[..whole.find(words).unwrap()].rfind('\n').unwrap() + 1];
    fs::write(home.transcript(), up_to("Added it.")).unwrap();
    let stop = with(copilot().payload("stop"), &["/transcript_path"], json!(home.transcript()));
    let event = std::thread::scope(|scope| {
        let hook = scope.spawn(|| home.decode(&stop));
        fs::write(home.file("later"), up_to("Run the tests first.")).unwrap();
        fs::rename(home.file("later"), home.transcript()).unwrap();
        hook.join().unwrap()
    });
    assert_eq!(event.kind, EventKind::Stop { reply: "Added it.".into(), again: false });
}

#[test]
fn a_subagent_belongs_to_its_conversation_and_ends_no_turn() {
    for name in ["subagent-start", "user-prompt-submit-subagent"] {
        let payload = copilot().payload(name);
        let event = Home::new().decode(&payload);
        assert_eq!(
            [json!(event.session), json!(event.subagent)],
            ["parent_agent_id", "agent_id"].map(|key| payload[key].clone())
        );
    }
    assert_eq!(copilot().decode(&copilot().payload("stop-in-subagent")), None);
}

#[test]
fn each_editor_yields_its_change() {
    let (home, file) = (Home::new(), "/home/dev/app/a");
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";
    for (tool, input, expected) in [
        ("Write", json!({ "path": "a", "file_text": "x" }), Call::write(file, "x")),
        ("Edit", json!({ "path": file, "old_str": "x" }), Call::edit(file, "x", "")),
        ("Edit", json!({ "command": "create", "path": file, "file_text": "x" }), Call::write(file, "x")),
        ("Edit", json!({ "command": "insert", "path": file, "new_str": "x" }), Call::edit(file, "", "x")),
        ("Edit", json!(patch), Call::write(file, "x\n")),
        ("Edit", json!({ "input": patch }), Call::write(file, "x\n")),
    ] {
        assert_eq!(home.call(tool, input).op, expected.op);
    }
    assert_eq!(home.call("Edit", json!({ "command": "view", "path": file })).tool, "Read");
}

#[test]
fn an_mcp_tool_is_told_from_its_server() {
    let home = Home::new();
    fs::write(home.file("mcp-config.json"), r#"{"mcpServers": {"my": {}, "my-notes": {}}}"#).unwrap();
    for (joined, name) in [
        ("notes-save", "mcp__notes__save"),
        ("my-notes-get-all", "mcp__my-notes__get-all"),
        ("github-mcp-server-search", "mcp__github-mcp-server__search"),
        ("from-plugin-merge_pull_request", "mcp__from-plugin__merge_pull_request"),
        ("context7-resolve-library-id", "mcp__context7__resolve-library-id"),
    ] {
        assert_eq!(home.call(joined, json!({})).tool, name);
    }
}

#[test]
fn the_last_line_of_a_result_says_how_the_command_went() {
    for (text, expected) in [
        ("\n<shellId: 1 completed with exit code 3>", (true, false, "")),
        ("exit code 3\n<shellId: 1 completed with exit code 0>", (false, false, "exit code 3")),
        ("ok\n<command with shellId: 1 is still running after 30 seconds. Use read_bash.>", (false, true, "ok")),
    ] {
        let payload = with(copilot().payload("post-tool-use-bash-exit-3"), &["/tool_result/text_result_for_llm"], text);
        let Some(EventKind::AfterCall { call, failed, output, .. }) = copilot().decode(&payload) else { panic!() };
        assert_eq!((failed, matches!(call.op, Op::Shell { background: true, .. }), output.as_str()), expected);
    }
}

#[test]
fn context_comes_in_both_forms_after_the_notices() {
    let reply = Reply { context: vec!["Advice.".into()], notices: vec!["News.".into()], ..Reply::default() };
    for name in ["session-start", "subagent-start", "user-prompt-submit", "pre-tool-use-bash", "post-tool-use-edit"] {
        let printed = copilot().adapter().encode(copilot().decode(&copilot().payload(name)).as_ref(), &reply);
        let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let [progress, answer] = &lines[..] else { panic!("{printed}") };
        assert_eq!(*progress, json!({ "type": "progress", "message": "News." }));
        assert_eq!([&answer["additionalContext"], &answer["hookSpecificOutput"]["additionalContext"]], ["Advice."; 2]);
    }
}

#[test]
fn claude_codes_hook_leaves_every_payload_of_copilots_alone() {
    let claude = captures::of(Agent::ClaudeCode);
    for payload in copilot().all_payloads() {
        assert_eq!(claude.decode(&payload), None, "{payload}");
    }
    let mut own = claude.payload(claude.shell_call);
    own["timestamp"] = json!("2026-12-25T18:01:07.687Z");
    assert!(claude.decode(&own).is_some());
}

#[test]
fn a_transcript_teaches_only_what_was_typed_in_an_attended_run() {
    let said = |text: &str| ("user.message", json!({ "content": text }));
    let system = |text: &str| ("system.message", json!({ "role": "system", "content": text }));
    let reading = Home::new().read(&[
        said("Piped."),
        system("You are the GitHub Copilot CLI. You are running in non-interactive mode and have no way to ask."),
        said("Piped again."),
        ("session.resume", json!({})),
        said("Typed."),
        system("You are the GitHub Copilot CLI. You are an interactive tool."),
        ("hook.end", json!({ "hookType": "agentStop", "output": { "reason": "Feedback." } })),
        said("Feedback."),
        ("user.message", json!({ "content": "A task.", "source": "agent-1" })),
        ("user.message", json!({ "content": "Go on.", "isAutopilotContinuation": true })),
        (
            "tool.execution_complete",
            json!({ "error": { "message": "The user rejected this tool call. User feedback: No." } }),
        ),
    ]);
    assert_eq!(typed_prompts(&reading), ["Typed.", "No."]);
}

#[test]
fn calls_that_overlap_get_their_own_results_under_the_hooks_names() {
    let start = |id: &str| {
        ("tool.execution_start", json!({ "toolCallId": id, "toolName": "bash", "arguments": { "command": id } }))
    };
    let end = |id: &str, code: u8| {
        let result = json!({ "content": format!("\n<shellId: 0 completed with exit code {code}>") });
        ("tool.execution_complete", json!({ "toolCallId": id, "success": true, "result": result }))
    };
    let reading = Home::new().read(&[start("a"), start("b"), end("a", 1), end("b", 0)]);
    let results = reading.passages[0].records.iter().filter_map(|(record, _)| match &record.entry {
        Entry::Result { id, call, status, .. } if id.is_empty() => Some((call.clone(), *status)),
        _ => None,
    });
    assert_eq!(
        results.collect::<Vec<_>>(),
        [(Call::shell("a"), Status::Failed), (Call::shell("b"), Status::Succeeded)]
    );
}

#[test]
fn the_agents_own_files_beside_a_transcript_are_not_read() {
    let is_read = |name: &str| transcript::is_transcript(&Path::new(".copilot/session-state/talk").join(name));
    assert_eq!(["events.jsonl", "data.jsonl", "files/events.jsonl"].map(is_read), [true, false, false]);
}

#[test]
fn the_answer_of_a_run_is_the_main_agents_last_message() {
    let answer = |lines: &[Value]| {
        copilot()
            .adapter()
            .headless()
            .unwrap()
            .answer(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    };
    let own = json!({ "type": "assistant.message", "data": { "content": "Mine." } });
    let subagents = json!({ "type": "assistant.message", "agentId": "1", "data": { "content": "Theirs." } });
    assert_eq!(answer(&[own.clone(), subagents, json!({ "type": "result" })]).unwrap(), "Mine.");
    let error = json!({ "type": "session.error", "data": { "message": "No quota." } });
    assert!(answer(&[own, error]).unwrap_err().to_string().contains("No quota."));
}
