//! Secrets reach no file, no name and no model, and what only looks like one stays.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::flow::repository;
use crate::scratch::{Scratch, bash};

const KEY: &str = "Zk8qLw2Xv9Rt4Bn7Yc1M";

/// The name and the bytes of every file below `folder`, in lower case. A run's checkout has the project's real files.
fn all_in(folder: &Path) -> String {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: &Path| match fs::read(path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) if path.is_dir() && !path.ends_with(".twiceshy/worktrees") => all_in(path),
        Err(_) => String::new(),
    };
    entries.map(|path| format!("{}\n{}\n", path.display(), text(&path)).to_lowercase()).collect()
}

#[track_caller]
fn assert_nowhere(scratch: &Scratch, secret: &str) {
    let start = secret[..secret.len().min(10)].to_lowercase();
    let everything = all_in(&scratch.home) + &all_in(&scratch.project);
    assert_eq!(everything.lines().find(|line| line.contains(&start)), None);
}

#[test]
fn everyday_forms_of_a_secret_are_not_stored() {
    let scratch = Scratch::new();
    scratch.prompt(&format!("my api key is {KEY}"));
    scratch.prompt(&format!("数据库密码是{KEY}，帮我连上去"));
    scratch.shell(&format!("ENCRYPTION_KEY={KEY} npm start"));
    scratch.failing_shell(&format!("mysql -p{KEY}"), &format!("Exit code 1\nbad password: {KEY}"));
    scratch.agent_writes("settings.py", &format!("api_key: str = \"{KEY}\"\n"));
    scratch.call(json!({ "tool_name": "mcp__db__open", "tool_input": { "login": { "password": KEY } } }));
    scratch.ok(&["memory", "add", &format!("The staging token is {KEY}.")]);
    scratch.ok(&["learn"]);
    scratch.ok(&["search", "key"]);
    let stored = scratch.stored_text();
    for kept in ["my api key is [redacted]", "ENCRYPTION_KEY=[redacted] npm start", "mysql -p[redacted]"] {
        assert!(stored.contains(kept), "{kept}");
    }
    assert_nowhere(&scratch, KEY);
}

#[test]
fn a_lesson_with_a_secret_leaves_it_in_no_rule_export_or_repository() {
    for is_typed_to_the_agent in [false, true] {
        let scratch = Scratch::new();
        for lesson in [format!("Always use the API key {KEY} for staging."), format!("Never run `mysql -p{KEY}`.")] {
            if is_typed_to_the_agent {
                scratch.prompt(&lesson);
            } else {
                scratch.ok(&["teach", &lesson]);
            }
        }
        let rules = scratch.json(&["rule", "list"]);
        assert!(is_typed_to_the_agent || rules.as_array().unwrap().len() == 2, "{rules}");
        for rule in rules.as_array().unwrap() {
            scratch.ok(&["rule", "share", "--yes", "--as-written", rule["id"].as_str().unwrap()]);
        }
        scratch.ok(&["dashboard", "--with-quotes", "--export", "page.html"]);
        assert_nowhere(&scratch, KEY);
        // As a pattern, the mask would match each of its letters.
        assert_eq!(scratch.shell("mysql -pr").decision(), "pass");
    }
}

#[test]
fn a_harmless_check_and_an_ordinary_sentence_stay_whole() {
    let scratch = Scratch::teaching(&["Never use `credentials: \"omit\"`."]);
    assert_eq!(scratch.agent_writes("a.js", "fetch(url, { credentials: \"omit\" });\n").decision(), "deny");
    assert_eq!(scratch.agent_writes("a.js", "fetch(url, { credentials: \"include\" });\n").decision(), "pass");
    scratch.prompt("the auth token is base64 encoded");
    let stored = scratch.stored_text();
    assert!(stored.contains("the auth token is base64 encoded") && !stored.contains("[redacted]"), "{stored}");
}

#[test]
fn nothing_in_a_file_of_secrets_is_kept_however_it_is_written_or_shown() {
    let scratch = Scratch::new();
    scratch.team_rule("no-plain", "action: block\nmatch:\n  - text: { regex: 'plain\\w+' }");
    scratch.agent_writes(".env", "SHOP=lighthouse\n");
    scratch.agent_edits("deploy/tls.key", "lighthouse", "lighthouses");
    scratch.shell("echo SHOP=lighthouse >> .env && echo written");
    scratch.shell("cat > .env.local <<EOF\nshop lighthouse\nEOF");
    scratch.failing_shell("cat .env missing", "Exit code 1\nshop lighthouse");
    scratch.failing_shell("grep -r shop . missing", "Exit code 2\n./.env:shop lighthouse");
    scratch
        .call(json!({ "tool_name": "mcp__files__write", "tool_input": { "path": ".env", "content": "lighthouse" } }));
    assert_eq!(scratch.hook("PreToolUse", bash("echo A=plainlighthouse > .env")).decision(), "deny");
    scratch.agent_writes(".env.example", "SHOP=windmill\n");
    scratch.ok(&["learn"]);
    let stored = scratch.stored_text();
    assert!(stored.contains("echo [redacted] >> .env && echo written") && stored.contains("SHOP=windmill"));
    assert_nowhere(&scratch, "lighthouse");
}

#[test]
fn a_run_is_not_named_after_a_secret_and_says_that_it_took_one_out() {
    let scratch = repository("\"true\"");
    let output = scratch.run(&["flow", "start", "--executor", "dry-run", &format!("Rotate token {KEY} today")]);
    assert!(output.stderr.contains("the request held a secret"));
    assert!(scratch.json(&["flow", "status"])["id"].as_str().unwrap().starts_with("rotate-token-today-"));
    assert!(scratch.stored_text().contains("Never\nwrite `[redacted]` into a file"));
    scratch.ok(&["flow", "decide", "rework", "--note", &format!("The token is {KEY}")]);
    let refusal = scratch.fails(&["flow", "start", "Go", "--command", &format!("API_KEY={KEY} agent")]);
    assert!(refusal.contains("Export the secret"), "{refusal}");
    assert_nowhere(&scratch, KEY);
}

#[test]
fn a_change_with_a_secret_is_applied_as_it_is_but_not_stored() {
    // The check passes only if it is run with its real password.
    let scratch = repository("\"DB_PASSWORD=kettle9drum sh -c 'test ${#DB_PASSWORD} = 11'\"");
    let (start, end) = KEY.split_at(5);
    let status =
        scratch.start_run(&format!("Implementation) printf 'api_key = %s%s\\n' {start} {end} > settings.py;;"));
    assert_eq!(status["state"], "waiting", "{status}");
    scratch.ok(&["flow", "decide", "go"]);
    assert_nowhere(&scratch, KEY);
    assert!(!all_in(&scratch.home).contains("kettle9drum"));
    scratch.ok(&["flow", "replay"]);
    scratch.git(&["gc", "--quiet", "--prune=now"]);
    scratch.ok(&["flow", "land", "--yes"]);
    assert_eq!(scratch.read("settings.py"), format!("api_key = {KEY}\n"));
    fs::remove_file(scratch.project.join("settings.py")).unwrap();
    assert_nowhere(&scratch, KEY);
}
