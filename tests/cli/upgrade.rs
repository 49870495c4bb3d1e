//! A home that the first release wrote, with made-up secrets in its rules, facts, conversations, skills and run.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use crate::formats::restored;
use crate::scratch::{Scratch, eventually, fields};

const HOME: &str = "1-with-secrets";
/// How each secret starts. The last was the content of a `.env`.
const SECRETS: [&str; 7] = ["zq7vlm2x", "tb4nqw8e", "mw3krz9b", "hc6ynp2w", "kx9dvt3m", "jr5gxb1t", "plainhorse"];

/// The secrets that are in some file, or in its name.
fn secrets_in(scratch: &Scratch) -> Vec<&'static str> {
    let stored = format!("{:?}{}", scratch.stored_files(), scratch.stored_text()).to_lowercase();
    SECRETS.into_iter().filter(|secret| stored.contains(secret)).collect()
}

fn assert_whole_and_redacted(scratch: &Scratch) {
    let rules = scratch.json(&["rule", "list"]);
    assert_eq!(secrets_in(scratch), [""; 0]);
    assert_eq!(
        fields(&rules, &["text"]),
        ["Use pnpm, not npm.", "Always use the API key [redacted] for staging.", "Never force push."]
    );
    assert_eq!(
        fields(&scratch.json(&["memory", "list"]), &["key", "text"]),
        [
            "staging-database The staging database is called orion.",
            "signing-key The signing key is [redacted] for now."
        ]
    );
    let corrections = scratch.json(&["correction", "list"]);
    assert_eq!(fields(&corrections, &["quote", "rule", "recurrence"]), ["No, use pnpm, not npm. no-npm 1"]);
    assert_eq!(fields(&scratch.json(&["skill", "list"]), &["name"]), ["release-version-package"]);
    let mut calls = fields(&scratch.json(&["stats"])["sessions"], &["id", "score"]);
    calls.sort();
    assert_eq!(calls, ["monday 75", "thursday 100", "tuesday 100", "wednesday 100"]);
    assert!(scratch.ok(&["search", "billing"]).contains("my api key is [redacted]"));
    assert_eq!(fields(&json!([scratch.json(&["flow", "replay"])]), &["state"]), ["waiting"]);
    assert!(scratch.ok(&["flow", "list"]).contains("Rotate [redacted] in the billing"));

    // The rule has a new id, and its last change can still be undone.
    scratch.ok(&["rule", "revert", rules[1]["id"].as_str().unwrap()]);
    assert_eq!(scratch.rules(), ["no-npm block", "no-force-push block"]);
}

#[test]
fn the_first_command_redacts_everything_and_loses_nothing_else() {
    let (scratch, _) = restored(HOME);
    assert_eq!(secrets_in(&scratch), SECRETS);
    let home = scratch.home.join(".twiceshy");
    // An update keeps a copy of the history.
    scratch.write(home.join("updates/0.1.0/history.db"), fs::read(home.join("history.db")).unwrap());
    assert_whole_and_redacted(&scratch);
    let copy = rusqlite::Connection::open(home.join("updates/0.1.0/history.db")).unwrap();
    assert_eq!(copy.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
}

#[test]
fn a_conversations_start_upgrades_in_the_background() {
    let (scratch, _) = restored(HOME);
    scratch.start("startup");
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
    eventually(|| scratch.read(scratch.home.join(".twiceshy/format")) == "2\n");
    assert_eq!(secrets_in(&scratch), [""; 0]);
}

#[test]
fn an_upgrade_that_is_killed_is_finished_by_the_next_command() {
    const KILLS: u32 = 12;
    let (scratch, _) = restored(HOME);
    let since = Instant::now();
    scratch.ok(&["rule", "list"]);
    let lifetime = since.elapsed();
    for kill in 0..KILLS {
        let (scratch, _) = restored(HOME);
        let mut command = scratch.command(env!("CARGO_BIN_EXE_twiceshy"));
        let mut child = command.args(["rule", "list"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(lifetime * kill / KILLS);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(scratch.ok(&["explain", "npm ci"]).contains("no-npm"));
        assert_whole_and_redacted(&scratch);
    }
}

#[test]
fn what_the_hooks_of_an_earlier_version_went_on_storing_is_redacted_once_they_are_replaced() {
    let (scratch, project) = restored(HOME);
    let said = scratch.run(&["rule", "list"]).stderr;
    assert!(said.contains("is now redacted") && said.contains("is now use-api-key-"), "{said}");
    let call = json!({ "tool": "Bash", "op": "shell", "command": "echo A=plainhorse >> .env && npm start" });
    scratch
        .write(project.join("latest-denial.json"), json!({ "at": 1, "rules": ["no-npm"], "call": call }).to_string());
    let hook = json!({ "type": "command", "command": "/opt/old/twiceshy hook claude-code" });
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } });
    scratch.write(scratch.home.join(".claude/settings.json"), settings.to_string());
    scratch.ok(&["init", "--agent", "claude-code", "--yes"]);
    assert_eq!(secrets_in(&scratch), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_home_that_others_could_read_is_made_private() {
    let uses: [fn(&Scratch); 3] = [
        |scratch| drop(scratch.shell("ls")),
        |scratch| drop(scratch.start("startup")),
        |scratch| drop(scratch.ok(&["rule", "list"])),
    ];
    for use_it in uses {
        let scratch = Scratch::new();
        let home = scratch.home.join(".twiceshy");
        fs::create_dir(&home).unwrap();
        fs::set_permissions(&home, fs::Permissions::from_mode(0o755)).unwrap();
        use_it(&scratch);
        assert_eq!(home.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
}

#[test]
#[cfg(unix)]
fn in_a_folder_that_others_share_only_its_own_files_are_closed() {
    let scratch = Scratch::new();
    let home = scratch.home.join(".twiceshy");
    fs::create_dir(&home).unwrap();
    fs::set_permissions(&home, fs::Permissions::from_mode(0o1777)).unwrap();
    scratch.prompt("Hello.");
    scratch.ok(&["search", "hello"]);
    let others_may = |name: &str| home.join(name).metadata().unwrap().permissions().mode() & 0o077;
    assert_eq!(["", "projects", "history.db", "search.db"].map(others_may), [0o077, 0, 0, 0]);
}
