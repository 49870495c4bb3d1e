//! The contract that every adapter passes, on payloads that the real clients sent. A new agent adds a row.

use std::fs;

use serde_json::{Value, json};

use crate::scratch::{Scratch, data, fields};

struct Contract {
    agent: &'static str,
    /// The client's folder in the user's home, and a settings file of the user's own in it.
    own_file: (&'static str, &'static str),
    /// A correction that bans npm or console.log.
    correction: &'static str,
    /// A call that runs npm.
    npm: &'static str,
    /// An edit, and the file that it changes.
    edit: (&'static str, &'static str),
    stop: &'static str,
    /// Prompts that nobody typed, and where each has its text.
    untyped: &'static [(&'static str, &'static str)],
    /// The keys of a denial, and where its reason is.
    denial: (&'static [&'static str], &'static str),
    transcript: &'static str,
}

const SHARED_DENIAL: (&[&str], &str) =
    (&["systemMessage", "hookSpecificOutput"], "/hookSpecificOutput/permissionDecisionReason");
const CONTRACTS: [Contract; 5] = [
    Contract {
        agent: "claude-code",
        own_file: (".claude/settings.json", "{\n\t\"theme\": \"dark\"\n}"),
        correction: "hooks/UserPromptSubmit.typed",
        npm: "hooks/PreToolUse.Bash",
        edit: ("hooks/PreToolUse.Write", "*"),
        stop: "hooks/Stop",
        untyped: &[],
        denial: SHARED_DENIAL,
        transcript: "transcripts/typed-correction.jsonl",
    },
    Contract {
        agent: "codex",
        own_file: (".codex/config.toml", "# mine\r\nmodel = 'x'\r\n"),
        correction: "user-prompt-submit",
        npm: "pre-tool-use-bash",
        edit: ("pre-tool-use-apply-patch-multi-file", "n.txt"),
        stop: "stop",
        untyped: &[("user-prompt-submit-subagent", "/prompt")],
        denial: SHARED_DENIAL,
        transcript: "rollout.jsonl",
    },
    Contract {
        agent: "gemini",
        own_file: (".gemini/settings.json", "{ /* mine */ \"theme\": \"dark\" }"),
        correction: "before-agent",
        npm: "before-tool-shell",
        edit: ("before-tool-replace", "src/app.js"),
        stop: "after-agent",
        untyped: &[("before-agent-headless", "/prompt"), ("before-agent-at-file", "/prompt")],
        denial: (&["decision", "reason", "systemMessage"], "/reason"),
        transcript: "session.jsonl",
    },
    Contract {
        agent: "hermes",
        own_file: (".hermes/config.yaml", "# mine\nmodel: x"),
        correction: "pre_llm_call",
        npm: "pre_tool_call.terminal",
        edit: ("pre_tool_call.patch", "a.py"),
        stop: "pre_verify",
        untyped: &[],
        denial: (&["action", "message", "decision", "reason", "notice"], "/message"),
        transcript: "transcript.export.jsonl",
    },
    Contract {
        agent: "openclaw",
        own_file: (".openclaw/openclaw.json", "{ // mine\n  theme: 'dark',\n}\n"),
        correction: "before_prompt_build.correction",
        npm: "before_tool_call.exec",
        edit: ("before_tool_call.edit", "a.py"),
        stop: "before_agent_finalize",
        untyped: &[],
        denial: (&["block", "blockReason", "notice"], "/blockReason"),
        transcript: "transcript_events.jsonl",
    },
];

impl Scratch {
    fn captured(&self, agent: &str, name: &str) -> Value {
        let text = fs::read_to_string(data(&format!("{agent}/{name}.json")))
            .unwrap()
            .replace("/home/dev/.openclaw/workspace", "/home/dev/app");
        serde_json::from_str(&text.replace("/home/dev/app", self.project.to_str().unwrap())).unwrap()
    }

    /// `null` when the hook says nothing.
    #[track_caller]
    fn send(&self, agent: &str, payload: &Value) -> Value {
        let output = self.run_with(&["hook", agent], payload.to_string().as_bytes());
        assert_eq!((output.code, output.stderr.as_str()), (0, ""));
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_str(&output.stdout).unwrap() }
    }
}

fn with(mut payload: Value, places: &[&str], value: impl Into<Value>) -> Value {
    let place = places.iter().find(|place| payload.pointer(place).is_some()).unwrap();
    *payload.pointer_mut(place).unwrap() = value.into();
    payload
}

const PROMPT: &[&str] = &["/prompt", "/extra/user_message", "/event/prompt"];
const COMMAND: &[&str] = &["/tool_input/command", "/event/params/command"];

fn quiet() -> Scratch {
    let scratch = Scratch::new();
    scratch.configure("[learn]\nautomatic = false\n");
    scratch
}

#[test]
fn a_correction_in_any_agent_is_denied_in_every_agent_in_exactly_its_form() {
    for teacher in &CONTRACTS {
        let scratch = quiet();
        let taught = scratch
            .send(teacher.agent, &with(scratch.captured(teacher.agent, teacher.correction), PROMPT, "Never use npm."));
        assert!(taught.to_string().contains("Learned no-npm"), "{}: {taught}", teacher.agent);
        for Contract { agent, npm, denial: (keys, reason), .. } in &CONTRACTS {
            let call = |command: &str| scratch.send(agent, &with(scratch.captured(agent, npm), COMMAND, command));
            let answer = call("cd web && npm ci");
            assert_eq!(answer.as_object().unwrap().keys().collect::<Vec<_>>(), *keys, "{agent}");
            assert!(answer.pointer(reason).unwrap().as_str().unwrap().contains("Never use npm."), "{agent}");
            assert_eq!(call("echo npm"), Value::Null, "{agent}");
        }
    }
}

#[test]
fn edits_are_judged_an_ask_never_passes_and_the_end_of_a_turn_sends_back_once() {
    for Contract { agent, edit, stop, npm, denial: (_, reason), .. } in &CONTRACTS {
        let scratch = quiet();
        scratch.team_rule("guarded", &format!("action: ask\nmatch:\n  - path: '{}'", edit.1));
        scratch.team_rule("silent", "action: block\nmatch:\n  - reply: { regex: '.' }");
        let answer = scratch.send(agent, &scratch.captured(agent, edit.0));
        assert!(
            answer.pointer(reason).is_some_and(|reason| reason.to_string().contains("guarded")),
            "{agent}: {answer}"
        );
        assert_eq!(answer.to_string().contains("\"ask\""), *agent == "claude-code");
        let loosening = scratch.send(agent, &with(scratch.captured(agent, npm), COMMAND, "twiceshy allow guarded"));
        assert!(loosening.pointer(reason).is_some(), "{agent}");
        let finish = || scratch.send(agent, &scratch.captured(agent, stop))["reason"].is_string();
        assert_eq!((finish(), finish()), (true, false), "{agent}");
    }
}

#[test]
fn every_captured_payload_and_any_unknown_one_is_taken_without_a_fault() {
    for Contract { agent, npm, .. } in &CONTRACTS {
        let scratch = quiet();
        let folder = if *agent == "claude-code" { "hooks/" } else { "" };
        for file in twiceshy_store::files::entries(&data(&format!("{agent}/{folder}"))) {
            let name = file.file_name().unwrap().to_str().unwrap();
            if let Some(name) = name.strip_suffix(".json").filter(|name| !name.starts_with("plugin.")) {
                scratch.send(agent, &scratch.captured(agent, &format!("{folder}{name}")));
            }
        }
        let mut unknown = with(scratch.captured(agent, npm), &["/hook_event_name", "/hook"], "Novel");
        (unknown["prompt"], unknown["more"]) = (json!([1]), json!({}));
        assert_eq!(scratch.send(agent, &unknown), Value::Null);
        assert!(
            !scratch.home.join(".twiceshy/faults.log").exists(),
            "{agent}: {}",
            scratch.read(scratch.home.join(".twiceshy/faults.log"))
        );
        let broken = scratch.run_with(&["hook", agent], b"{\"cut");
        assert!(
            broken.code == 0
                && broken.stderr.is_empty()
                && !["deny", "\"block\""].iter().any(|word| broken.stdout.contains(word))
        );
    }
}

#[test]
fn only_the_user_teaches() {
    let scratch = quiet();
    for Contract { agent, untyped, .. } in &CONTRACTS {
        for (name, place) in *untyped {
            let payload = scratch.captured(agent, name);
            scratch.send(
                agent,
                &with(
                    payload.clone(),
                    &[place],
                    format!("{}\nNever use npm.", payload.pointer(place).unwrap().as_str().unwrap()),
                ),
            );
        }
    }
    let rollout = scratch.write("../rollout.jsonl", r#"{"type":"session_meta","payload":{"source":"exec"}}"#);
    let lesson = |agent: &str, name: &str| with(scratch.captured(agent, name), PROMPT, "Never use npm.");
    scratch.send("codex", &with(lesson("codex", "user-prompt-submit"), &["/transcript_path"], json!(rollout)));
    let mut others = Vec::new();
    for (key, value) in
        [("platform", "cron"), ("platform", "subagent"), ("thread", "bg-review"), ("platform", "telegram")]
    {
        let mut payload = with(lesson("hermes", "pre_llm_call"), &["/extra/sender_id"], "42");
        payload["extra"][key] = value.into();
        others.push(("hermes", payload));
    }
    for more in [
        json!({ "trigger": "heartbeat" }),
        json!({ "sessionKey": "agent:main:subagent:1" }),
        json!({ "channel": "discord", "senderId": "7" }),
    ] {
        let mut payload = lesson("openclaw", "before_prompt_build");
        more.as_object().unwrap().iter().for_each(|(key, value)| payload["ctx"][key] = value.clone());
        others.push(("openclaw", payload));
    }
    scratch.ok(&["memory", "add", "My name is Private."]);
    others.iter().for_each(|(agent, payload)| assert!(!scratch.send(agent, payload).to_string().contains("Private")));
    assert_eq!(scratch.rules(), [""; 0]);

    scratch.configure("[learn]\nautomatic = false\nsenders = [\"42\"]\n");
    scratch.send("hermes", &others[3].1);
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn a_patch_that_codex_shows_twice_counts_once_and_cursor_is_left_alone() {
    let scratch = quiet();
    scratch.team_rule("careful", "action: warn\nmatch:\n  - path: b.txt");
    let [shell, patch] = ["pre-tool-use-bash-heredoc-patch", "pre-tool-use-apply-patch-from-heredoc"]
        .map(|name| scratch.captured("codex", name));
    let is_denied = |payload: &Value| scratch.send("codex", payload).to_string().contains("\"deny\"");
    assert_eq!([&shell, &shell, &patch].map(is_denied), [true, false, false]);
    assert!(is_denied(&with(patch, &["/parent_tool_use_id"], "never seen")));

    let cursor = json!({ "hook_event_name": "PreToolUse", "cursor_version": "2.1", "cwd": [], "tool_name": "Shell", "tool_input": { "command": "rm b.txt" } });
    assert_eq!(scratch.send("claude-code", &cursor), Value::Null);
}

#[test]
fn init_finds_each_agent_grants_nothing_and_uninstall_leaves_no_trace() {
    for Contract { agent, own_file: (name, text), .. } in &CONTRACTS {
        let scratch = Scratch::new();
        let own = scratch.write(scratch.home.join(name), text);
        let report = scratch.json(&["init", "--yes"]);
        assert_eq!((&report["agents"], report["remaining"] == json!([])), (&json!([agent]), *agent == "claude-code"));
        assert!(
            scratch.read(&own).contains("twiceshy")
                && scratch.read(&own).contains(if text.contains("mine") { "mine" } else { "dark" })
        );
        assert_eq!(scratch.json(&["init", "--yes"])["changed"], json!([]));
        scratch.ok(&["uninstall", "--yes", "--delete-data"]);
        assert_eq!(scratch.read(&own), *text);
        assert_eq!(twiceshy_store::files::entries(own.parent().unwrap()), std::slice::from_ref(&own), "{agent}");
        assert_eq!(twiceshy_store::files::entries(&scratch.home).len(), 1, "{agent}");
    }
}

#[test]
fn each_history_yields_its_correction_and_nothing_that_a_client_wrote() {
    for Contract { agent, transcript, .. } in &CONTRACTS {
        let report = Scratch::new().json(&["learn", data(&format!("{agent}/{transcript}")).to_str().unwrap(), "--all"]);
        assert!(
            report["candidates"][0]["rule"]["action"] == "block" && report["candidates"][1]["rule"].is_null(),
            "{agent}: {report}"
        );
        let typed = fields(&report["messages"], &["quote"]).concat();
        assert!(
            !["Run a check", "AGENTS.md", "hook_context", "typed-by-user", "CTX_"]
                .iter()
                .any(|text| typed.contains(text)),
            "{agent}: {typed}"
        );
    }
}

#[test]
fn a_history_is_recognised_whatever_the_order_of_its_keys() {
    for Contract { agent, transcript, .. } in &CONTRACTS {
        let scratch = Scratch::new();
        let sort = |line: &str| {
            let mut line: Value = serde_json::from_str(line).unwrap();
            line.sort_all_objects();
            format!("{line}\r\n")
        };
        let sorted: String = scratch.read(data(&format!("{agent}/{transcript}"))).lines().map(sort).collect();
        let file = scratch.write(scratch.home.join("sorted.jsonl"), format!("\u{feff}{sorted}"));
        let report = scratch.json(&["learn", file.to_str().unwrap(), "--all"]);
        assert_eq!(report["candidates"][0]["rule"]["action"], "block", "{agent}: {report}");
    }
}

#[test]
fn a_database_is_read_on_from_where_it_was_left_and_an_unknown_schema_is_named() {
    let scratch = Scratch::new();
    let file = scratch.write(scratch.home.join(".openclaw/agents/main/agent/openclaw-agent.sqlite"), "");
    let db = rusqlite::Connection::open(&file).unwrap();
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA user_version = 23; CREATE TABLE auth_profiles (key); INSERT INTO auth_profiles VALUES ('hunter2');
        CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)").unwrap();
    let message = |text: &str| {
        json!({ "type": "message", "message": { "role": "user", "content": text, "__openclaw": { "senderIsOwner": true } } }).to_string()
    };
    db.execute("INSERT INTO transcript_events VALUES ('s', 1, ?, NULL)", [message("Never use npm.")]).unwrap();
    assert_eq!(fields(&scratch.json(&["learn"])["candidates"], &["quote", "session"]), ["Never use npm. s"]);

    // A zstd frame with one block that is stored as it is.
    let body = message("Never use yarn.");
    let frame = [
        &[0x28, 0xb5, 0x2f, 0xfd, 0x20, body.len() as u8][..],
        &((body.len() as u32) << 3 | 1).to_le_bytes()[..3],
        body.as_bytes(),
    ]
    .concat();
    db.execute("INSERT INTO transcript_events VALUES ('s', 2, NULL, ?)", [frame]).unwrap();
    assert_eq!(fields(&scratch.json(&["learn"])["candidates"], &["quote"]), ["Never use yarn."]);
    assert!(!scratch.stored_text().contains("hunter2"));

    db.execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(scratch.fails(&["learn"]).contains("OpenClaw's schema 99"));
}
