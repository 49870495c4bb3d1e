//! How the binary uses each adapter. `crates/agents/tests/contract` tests the adapters themselves.

#[allow(dead_code, reason = "the adapters' own tests use the rest of the table")]
#[path = "../../crates/agents/tests/contract/captures.rs"]
mod captures;

use std::collections::HashSet;

use serde_json::{Value, json};
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Action;
use twiceshy_store::files::entries;

use self::captures::{Captures, with, with_fields};
use crate::scratch::{Scratch, fields};
use crate::system::in_json;

const LESSON: &str = "Never use npm.";

impl Scratch {
    /// Runs the agent's hook in this project. Returns `null` when the hook says nothing.
    #[track_caller]
    fn send(&self, captures: &Captures, payload: &Value) -> Value {
        let payload = payload.to_string().replace(captures::PROJECT, &in_json(&self.project));
        let output = self.run_with(&["hook", captures.agent.as_str()], payload.as_bytes());
        assert_eq!((output.code, output.stderr.as_str()), (0, ""));
        // Lines of progress may come before the answer.
        output.stdout.lines().last().map_or(Value::Null, |answer| serde_json::from_str(answer).unwrap())
    }

    /// The reason for which the hook stops the call, or an empty string.
    #[track_caller]
    fn reason_to_stop(&self, captures: &Captures, payload: &Value) -> String {
        let answer = self.send(captures, payload);
        answer.pointer(captures.denial_reason).and_then(Value::as_str).unwrap_or_default().to_owned()
    }
}

fn without_background_learning() -> Scratch {
    let scratch = Scratch::new();
    scratch.configure("[learn]\nautomatic = false\n");
    scratch
}

#[test]
fn a_correction_in_any_agent_is_denied_in_every_agent() {
    for teacher in captures::ALL {
        let scratch = without_background_learning();
        let taught = scratch.send(teacher, &teacher.prompt_saying(LESSON));
        assert!(taught.to_string().contains("Learned no-npm"), "{}: {taught}", teacher.agent);
        for learner in captures::ALL {
            let reason = scratch.reason_to_stop(learner, &learner.call_running("cd web && npm ci"));
            assert!(reason.contains(LESSON), "{} after {}", learner.agent, teacher.agent);
        }
        assert_eq!(scratch.send(teacher, &teacher.call_running("echo npm")), Value::Null, "{}", teacher.agent);
    }
}

#[test]
fn an_ask_never_passes_and_the_end_of_a_turn_sends_back_once() {
    for captures in captures::ALL {
        let agent = captures.agent;
        let scratch = without_background_learning();
        scratch.team_rule("guarded", &format!("action: ask\nmatch:\n  - path: '{}'", captures.edited_file));
        scratch.team_rule("silent", "action: block\nmatch:\n  - reply: { regex: '.' }");

        let answer = scratch.send(captures, &captures.payload(captures.edit));
        let reason = answer.pointer(captures.denial_reason).and_then(Value::as_str).unwrap_or_default();
        assert!(reason.contains("guarded"), "{agent}: {answer}");
        assert_eq!(answer.to_string().contains("\"ask\""), captures.adapter().abilities().asks, "{agent}");
        assert_ne!(scratch.reason_to_stop(captures, &captures.call_running("twiceshy allow guarded")), "", "{agent}");

        let is_sent_back = || scratch.send(captures, &captures.payload(captures.stop))["reason"].is_string();
        assert_eq!((is_sent_back(), is_sent_back()), (true, false), "{agent}");
    }
}

#[test]
fn each_kind_of_event_is_taken_without_a_fault_and_a_broken_payload_stops_nothing() {
    for captures in captures::ALL {
        let scratch = without_background_learning();
        let mut kinds_sent = HashSet::new();
        for payload in captures.all_payloads() {
            let kind = captures.decode(&payload).as_ref().map(std::mem::discriminant);
            if kinds_sent.insert(kind) {
                let answer = scratch.send(captures, &payload);
                assert!(kind.is_some() || answer.is_null(), "{}: {answer}", captures.agent);
            }
        }
        let faults = scratch.home.join(".twiceshy/faults.log");
        assert!(!faults.exists(), "{}: {}", captures.agent, scratch.read(&faults));

        let broken = scratch.run_with(&["hook", captures.agent.as_str()], b"{\"cut");
        assert_eq!((broken.code, broken.stderr.as_str()), (0, ""));
        assert!(!broken.stdout.contains("deny") && !broken.stdout.contains("\"block\""), "{}", broken.stdout);
    }
}

#[test]
fn only_the_user_teaches_and_only_the_user_is_shown_their_memory() {
    let [gemini, hermes, openclaw] = [Agent::Gemini, Agent::Hermes, Agent::OpenClaw].map(captures::of);
    let scratch = without_background_learning();
    scratch.send(gemini, &gemini.prompt_saying(&format!("<hook_context>A headless run.</hook_context>\n{LESSON}")));

    scratch.ok(&["memory", "add", "My name is Private."]);
    let telegram =
        with_fields(hermes.prompt_saying(LESSON), "extra", json!({ "platform": "telegram", "sender_id": "42" }));
    let discord = with_fields(openclaw.prompt_saying(LESSON), "ctx", json!({ "channel": "discord", "senderId": "7" }));
    for (captures, payload) in [(hermes, &telegram), (openclaw, &discord)] {
        assert!(!scratch.send(captures, payload).to_string().contains("Private"), "{}", captures.agent);
    }
    assert_eq!(scratch.rules(), [""; 0]);

    scratch.configure("[learn]\nautomatic = false\nsenders = [\"42\"]\n");
    scratch.send(hermes, &telegram);
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn a_patch_that_codex_shows_twice_counts_once() {
    let codex = captures::of(Agent::Codex);
    let scratch = without_background_learning();
    scratch.team_rule("careful", "action: warn\nmatch:\n  - path: b.txt");
    let shell = codex.payload("pre-tool-use-bash-heredoc-patch");
    let patch = codex.payload("pre-tool-use-apply-patch-from-heredoc");
    let is_denied = |payload: &Value| scratch.send(codex, payload).to_string().contains("\"deny\"");
    assert_eq!([&shell, &shell, &patch].map(is_denied), [true, false, false]);
    assert!(is_denied(&with(patch, &["/parent_tool_use_id"], "never seen")));
}

#[test]
fn init_finds_each_agent_and_uninstall_leaves_no_trace() {
    for captures in captures::ALL {
        let agent = captures.agent;
        let scratch = Scratch::new();
        let file = scratch.write(scratch.home.join(captures.settings_file), captures.settings_text);
        let report = scratch.json(&["init", "--yes"]);
        assert_eq!(report["agents"], json!([agent]));
        assert_eq!(report["remaining"] != json!([]), captures.needs_consent, "{agent}");
        assert!(scratch.read(&file).contains("twiceshy"), "{agent}");
        assert_eq!(scratch.json(&["init", "--yes"])["changed"], json!([]), "{agent}");

        scratch.ok(&["uninstall", "--yes", "--delete-data"]);
        assert_eq!(scratch.read(&file), captures.settings_text);
        assert_eq!(entries(file.parent().unwrap()), std::slice::from_ref(&file), "{agent}");
        assert_eq!(entries(&scratch.home).len(), 1, "{agent}");
    }
}

#[test]
fn learn_makes_one_rule_from_each_agents_transcript() {
    for captures in captures::ALL {
        let report = Scratch::new().json(&["learn", captures.transcript_path().to_str().unwrap(), "--all"]);
        assert_eq!(report["candidates"][0]["rule"]["action"], "block", "{}: {report}", captures.agent);
        assert!(report["candidates"][1]["rule"].is_null(), "{}: {report}", captures.agent);
    }
}

#[test]
fn learn_finds_a_database_sees_it_grow_and_stores_none_of_its_keys() {
    let scratch = Scratch::new();
    let file = scratch.write(scratch.home.join(".openclaw/agents/main/agent/openclaw-agent.sqlite"), "");
    let database = rusqlite::Connection::open(&file).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
                  CREATE TABLE auth_profiles (key);
                  INSERT INTO auth_profiles VALUES ('hunter2');
                  CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)";
    database.execute_batch(schema).unwrap();
    for (number, text) in [(1, LESSON), (2, "Never use yarn.")] {
        let message = json!({ "role": "user", "content": text, "__openclaw": { "senderIsOwner": true } });
        let event = json!({ "type": "message", "message": message }).to_string();
        database.execute("INSERT INTO transcript_events VALUES ('s', ?, ?, NULL)", (number, event)).unwrap();
        assert_eq!(fields(&scratch.json(&["learn"])["candidates"], &["quote", "session"]), [format!("{text} s")]);
    }
    assert!(!scratch.stored_text().contains("hunter2"));

    database.execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(scratch.fails(&["learn"]).contains("OpenClaw's schema 99"));
}

#[test]
fn explain_says_what_each_client_is_really_answered() {
    for action in Action::ALL {
        let scratch = without_background_learning();
        scratch.team_rule("no-npm", &format!("action: {action}\nmatch:\n  - command: npm"));
        for captures in captures::ALL {
            let answer = scratch.send(captures, &captures.call_running("npm ci")).to_string();
            let outcomes = [("This call was not run", "deny"), ("needs the user's approval", "ask"), ("", "pass")];
            let (_, answered) = outcomes.into_iter().find(|(words, _)| answer.contains(words)).unwrap();
            let explained = scratch.json(&["explain", "npm ci", "--agent", captures.agent.as_str()]);
            assert_eq!(explained["decision"], answered, "{action} in {}", captures.agent);
        }
    }
}

#[test]
fn a_client_that_is_silent_after_compaction_is_briefed_once_with_the_next_result() {
    let (scratch, copilot) = (without_background_learning(), captures::of(Agent::Copilot));
    scratch.ok(&["memory", "add", "The staging database is called orion."]);
    let send = |name: &str, mut fields: Value| {
        let mut payload = copilot.payload(name);
        fields["session_id"] = "talk".into();
        payload.as_object_mut().unwrap().append(fields.as_object_mut().unwrap());
        scratch.send(copilot, &payload)["additionalContext"].to_string().matches("called orion").count()
    };
    assert_eq!([send("pre-compact", json!({})), send("pre-compact", json!({}))], [0, 0]);
    assert_eq!(send("post-tool-use-edit", json!({ "agent_id": "helper", "parent_agent_id": "talk" })), 0);
    assert_eq!([send("post-tool-use-edit", json!({})), send("post-tool-use-edit", json!({}))], [1, 0]);
}
