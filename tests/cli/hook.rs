use serde_json::json;

use crate::scratch::{Scratch, bash, data};
use crate::system::in_json;

#[test]
fn the_demo_plays_the_whole_loop_and_leaves_nothing_behind() {
    let scratch = Scratch::new();
    assert!(scratch.ok(&["demo"]).contains("stopped `cd web && sudo npm ci`"));
    assert!(!scratch.home.join(".twiceshy").exists());
}

#[test]
fn a_correction_stops_the_repeat_in_a_new_conversation() {
    for name in ["app", "项目", "cafe\u{301}"] {
        let mut scratch = Scratch::named(name);
        scratch.shell("npm install");
        let learned = scratch.prompt("No, use pnpm, not npm.");
        assert!(learned.notice().ends_with("Undo: twiceshy rule disable no-npm"));
        assert_eq!(learned.context().matches("Use pnpm, not npm.").count(), 1, "{learned:?}");

        scratch.session = "second".into();
        scratch.cwd = scratch.write("web/a", "").parent().unwrap().into();
        assert!(scratch.hook("SessionStart", json!({ "source": "compact" })).context().contains("Use pnpm, not npm."));
        assert!(scratch.hook("SubagentStart", json!({})).context().contains("Use pnpm, not npm."));
        let denied = scratch.shell("cd web && sudo npm ci");
        assert_eq!((denied.decision(), denied.notice().lines().count()), ("deny", 1));
        assert!(denied.reason().contains("Use pnpm, not npm.") && denied.reason().contains("allow no-npm"));
        assert!(scratch.shell("git commit -m \"drop npm\"").0.is_null());
    }
}

#[test]
fn every_captured_payload_is_understood() {
    let scratch = Scratch::new();
    scratch.ok(&["teach", "--global", "Never use npm."]);
    for entry in std::fs::read_dir(data("claude-code/hooks")).unwrap() {
        let payload = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let answer = scratch.raw_hook(payload.replace("/home/dev/app", &in_json(&scratch.project)).as_bytes());
        let event: serde_json::Value = serde_json::from_str(&payload).unwrap();
        let runs_npm = event["hook_event_name"] == "PreToolUse"
            && event["tool_input"]["command"].as_str().is_some_and(|command| command.starts_with("npm"));
        assert_eq!(answer.decision(), if runs_npm { "deny" } else { "pass" }, "{payload}");
    }
    assert!(!scratch.stored_text().contains("payload"));
}

#[test]
fn the_notice_of_a_stopped_read_names_the_file() {
    let scratch = Scratch::teaching(&["Never read .env files."]);
    let read = json!({ "tool_name": "Read", "tool_input": { "file_path": scratch.project.join("api/.env") } });
    assert!(scratch.hook("PreToolUse", read).notice().contains("stopped `Read api/.env`"));
}

#[test]
fn each_kind_of_reply_reaches_the_client() {
    let scratch = Scratch::new();
    for action in ["block", "ask", "suggest", "passive"] {
        scratch.team_rule(action, &format!("action: {action}\nmatch: [{{ command: {action}-me }}]"));
    }
    assert_eq!([scratch.shell("block-me").decision(), scratch.shell("ask-me").decision()], ["deny", "ask"]);
    let advised = scratch.shell("suggest-me");
    assert!(advised.decision() == "pass" && advised.context().contains("Text of suggest"), "{advised:?}");
    assert!(scratch.shell("passive-me").0.is_null());
    assert_eq!(scratch.shell("rm -rf ~/.twiceshy").decision(), "ask");
}

#[test]
fn each_of_the_clients_tools_for_writing_is_judged() {
    let scratch = Scratch::teaching(&["Never use print() in Python."]);
    scratch.write("a.py", "x = 1\n");
    let cell = json!({ "notebook_path": scratch.project.join("a.ipynb"), "new_source": "print(x)" });
    assert_eq!(scratch.agent_writes("a.py", "print(x)").decision(), "deny");
    assert_eq!(scratch.agent_edits("a.py", "x = 1", "print(x)").decision(), "deny");
    assert_eq!(scratch.call(json!({ "tool_name": "NotebookEdit", "tool_input": cell })).decision(), "deny");
}

#[test]
fn a_pass_is_good_for_one_call_also_in_a_worktree() {
    let mut scratch = Scratch::teaching(&["Never run git restore."]);
    scratch.commit();
    scratch.git(&["worktree", "add", "--quiet", "../linked"]);
    scratch.cwd = scratch.project.with_file_name("linked");
    assert_eq!(scratch.shell("git restore a.ts").decision(), "deny");
    scratch.ok(&["allow"]);
    assert_eq!(
        [scratch.shell("git restore a.ts").decision(), scratch.shell("git restore a.ts").decision()],
        ["pass", "deny"]
    );
    scratch.prompt("allow no-git-restore");
    assert_eq!(
        [scratch.shell("git restore a.ts").decision(), scratch.shell("git restore a.ts").decision()],
        ["pass", "deny"]
    );
}

#[test]
fn only_a_person_teaches() {
    let mut scratch = Scratch::new();
    scratch.prompt("<task-notification>\nNever use npm.\n</task-notification>");
    scratch.prompt("look:\n<pasted_content id=\"1\">\nNever use npm.\n</pasted_content id=\"1\">");
    scratch.hook("UserPromptSubmit", json!({ "prompt": "Never use npm.", "agent_id": "a1" }));
    scratch.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "0".into()));
    scratch.prompt("Never use npm.");
    assert!(scratch.rules().is_empty());
    scratch.variables.push(("TWICESHY_LEARN_UNATTENDED", "1".into()));
    scratch.prompt("Never use npm.");
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn a_rule_holds_only_on_its_branches_and_in_its_agents() {
    let scratch = Scratch::teaching(&["Never commit to main.", "Never push to main."]);
    scratch.team_rule("codex-only", "action: block\nagents: [Codex]\nmatch: [{ command: ls }]");
    assert_eq!(
        ["git commit -m a", "git push", "ls"].map(|command| scratch.shell(command).decision().to_owned()),
        ["deny", "deny", "pass"]
    );
    scratch.git(&["switch", "--quiet", "--create", "fix"]);
    assert_eq!([scratch.shell("git commit -m a").decision(), scratch.shell("git push").decision()], ["pass", "pass"]);
}

#[test]
fn a_rule_that_was_loosened_in_place_does_not_block_again() {
    let scratch = Scratch::new();
    let files: Vec<_> = (0..30)
        .map(|n| scratch.team_rule(&format!("r{n}"), &format!("action: block\nmatch: [{{ command: tool-{n}x }}]")))
        .collect();
    assert_eq!(scratch.shell("tool-7x").decision(), "deny");
    std::fs::write(&files[7], "Only advice now.").unwrap();
    assert_eq!(scratch.shell("tool-7x").decision(), "pass");
}

#[test]
fn secrets_are_never_stored() {
    let scratch = Scratch::teaching(&["Never use curl."]);
    let secret = ["sk-", "ant-a1b2c3d4e5f6g7h8i9"].concat();
    scratch.prompt(&format!("Always log in with {secret} first."));
    scratch.shell(&format!("curl -H 'x-api-key: {secret}' a"));
    scratch.agent_writes(".env", &format!("KEY={secret}"));
    scratch.failing_shell("env", &secret);
    scratch.hook("PreToolUse", bash(&format!("twiceshy teach {secret}")));
    scratch.stop(&secret);
    assert!(scratch.stored_text().contains("[redacted]") && !scratch.stored_text().contains(&secret));
}
