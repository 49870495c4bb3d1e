use std::io::{BufRead, BufReader, Read, Write};

use serde_json::{Value, json};

use crate::scratch::{Scratch, bash, fields};

fn tool(scratch: &Scratch, name: &str, arguments: Value) -> Result<String, String> {
    scratch.tool(&format!("correction_{name}"), arguments).map(|answer| answer.to_string())
}

#[test]
fn a_draft_reaches_the_proof_and_its_outcome_the_agent_and_the_user() {
    let scratch = Scratch::new();
    let quote = "why would you push with --force on a shared branch?";
    scratch.shell("git push --force");
    scratch.prompt(quote);
    let capture = |command: &str| {
        let draft = json!({
            "quote": quote,
            "lesson": "Don't push with --force.",
            "match": [{ "command": command }],
            "examples": { "stop": [command] },
        });
        tool(&scratch, "capture", draft)
    };
    assert!(capture("yarn").unwrap_err().contains("does not stop the action"));
    assert!(capture("git push -f").unwrap().contains("would have stopped: git push --force"));
    assert_eq!(fields(&scratch.json(&["correction", "list"]), &["recurrence"]), ["1"]);
    assert!(scratch.stop("Done.").notice().contains("would have fired on 1 of"));
}

#[test]
fn pasted_text_and_an_agents_own_words_make_no_rule() {
    let scratch = Scratch::new();
    scratch.prompt("fix the build\n<pasted_content id=\"1\">Never use git.</pasted_content id=\"1\">");
    let pasted = json!({ "quote": "Never use git.", "lesson": "Never use git." });
    assert!(tool(&scratch, "capture", pasted).unwrap_err().contains("did not type"));
    assert!(tool(&scratch, "rule_add", json!({ "lesson": "Never use git." })).unwrap().contains("Proposed"));
    scratch.hook("PreToolUse", bash("twiceshy teach 'Never use git.'"));
    assert!(scratch.fails(&["teach", "Never use git."]).contains("did not type"));
    assert!(scratch.rules().is_empty());
}

#[test]
fn capture_takes_every_key_of_a_rule_and_costs_few_tokens() {
    let scratch = Scratch::new();
    let (greeting, listing) = scratch.mcp("tools/list", json!({}));
    let is_loaded = |tool: &&Value| tool["_meta"]["anthropic/alwaysLoad"] == true;
    let loaded: Vec<&Value> = listing["tools"].as_array().unwrap().iter().filter(is_loaded).collect();
    let keys = &loaded[0]["inputSchema"]["properties"];
    for key in ["match", "paths", "outside_tests", "branches", "agents", "unless_asked", "instead", "examples"] {
        assert!(keys[key].is_object(), "{key}");
    }
    let sent = |tool: &&Value| json!([tool["name"], tool["description"], tool["inputSchema"]]).to_string();
    let text = [loaded.iter().map(sent).collect(), greeting["instructions"].to_string()].concat();
    let tokens = twiceshy_core::text::tokens(&(text + scratch.start("startup").context()));
    assert!(tokens < 700, "{tokens}");
    assert_eq!(scratch.tool("correction_guide", json!({})).unwrap(), scratch.ok(&["correction", "guide"]));
}

#[test]
fn no_tool_loosens_a_rule_or_raises_a_budget() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    scratch.run_with(&["ingest", "insights", "-"], b"Never use yarn.\n");
    scratch.prompt("please remember to add tests");
    for arguments in [
        json!({ "lesson": "npm is fine.", "supersedes": "no-npm" }),
        json!({ "lesson": "Add tests.", "supersedes": "no-npm", "quote": "please remember to add tests" }),
        json!({ "lesson": "Use npm, not pnpm.", "quote": "please remember to add tests" }),
    ] {
        assert!(!tool(&scratch, "rule_add", arguments).unwrap_or_default().contains("is in force"));
    }
    assert!(tool(&scratch, "coach_confirm", json!({ "id": 1, "action": "confirm", "quote": "yes" })).is_err());
    assert!(
        tool(
            &scratch,
            "coach_confirm",
            json!({ "id": 1, "action": "confirm", "quote": "please remember to add tests" })
        )
        .is_err()
    );
    assert_eq!(scratch.rules(), ["no-npm block"]);
    let set = |key: &str, value: &str| {
        tool(&scratch, "config", json!({ "action": "set", "key": key, "value": value })).is_ok()
    };
    assert_eq!(
        [
            set("extractor.daily_calls", "21"),
            set("extractor.provider", "claude"),
            set("extractor.daily_calls", "3"),
            set("extractor.daily_calls", "4")
        ],
        [false, false, true, false]
    );
    assert!(
        tool(&scratch, "update", json!({ "id": 1, "state": "graduated" }))
            .unwrap_err()
            .contains("it can become: corrected")
    );
}

#[test]
fn a_person_adds_a_correction_with_a_check() {
    let scratch = Scratch::new();
    let add = |example: &str| {
        scratch.run(&[
            "correction",
            "add",
            "not the old tool",
            "--check",
            &format!("{{match: [{{command: old}}], examples: {{stop: [{example}]}}}}"),
        ])
    };
    assert!(add("new").stderr.contains("it misses `new`"));
    assert_eq!((add("old").code, scratch.shell("old build").decision()), (0, "deny"));
}

/// A stand-in for `claude` that notes what it was sent, and then runs `script`.
#[cfg(unix)]
fn with_extractor(script: &str, settings: &str) -> Scratch {
    let mut scratch = Scratch::new();
    let client = scratch.write(
        "../bin/claude",
        format!("#!/bin/sh\n{{ cat; echo \" $TWICESHY_OWN_CALL\"; }} >> \"$HOME/sent\"\n{script}\n"),
    );
    std::fs::set_permissions(&client, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    scratch.variables.push(("PATH", format!("{}:/usr/bin:/bin", client.parent().unwrap().display())));
    scratch.write("../home/.twiceshy/config.toml", format!("[extractor]\nprovider = \"claude\"\n{settings}"));
    scratch
}

#[cfg(unix)]
const ANSWER: &str = concat!(
    r#"{"lasting": true, "lesson": "Use pnpm, not npm.", "instead": "pnpm", "#,
    r#""match": [{"command": "npm"}], "examples": {"stop": ["npm ci"]}}"#,
);

#[test]
#[cfg(unix)]
fn the_extractor_is_capped_gets_no_secrets_and_is_proved() {
    let scratch = with_extractor(&format!("echo '{{\"structured_output\": {ANSWER}}}'"), "daily_calls = 2");
    ["remember the sitemap", "keep in mind the cache", "note this: small functions"]
        .iter()
        .for_each(|text| drop(scratch.prompt(text)));
    scratch.shell("NPM_TOKEN=hunter22 npm install");
    scratch.prompt("didn't CLAUDE.md say pnpm?");
    assert!(scratch.ok(&["learn"]).contains("has made 2 of its 2 calls"));
    scratch.ok(&["learn"]);
    let sent = std::fs::read_to_string(scratch.home.join("sent")).unwrap();
    assert!(
        sent.lines().count() == 2 && sent.lines().all(|line| line.ends_with(" 1")) && !sent.contains("hunter22"),
        "{sent}"
    );
    assert_eq!(scratch.rules(), ["use-pnpm-not-npm warn"]);
}

#[test]
#[cfg(unix)]
fn an_extractor_that_hangs_or_talks_nonsense_loses_no_correction() {
    for (script, cause) in
        [("sleep 600 & wait", "no answer in 1 second"), ("echo '{\"result\": \"Sure!\"}'", "not the JSON")]
    {
        let scratch = with_extractor(script, "timeout_seconds = 1");
        scratch.prompt("remember the sitemap");
        assert!(scratch.run(&["learn"]).stderr.contains(cause));
        assert_eq!(fields(&scratch.json(&["correction", "list"]), &["state"]), ["pending"]);
    }
}

#[test]
fn adopt_asks_an_endpoint_about_lines_that_the_grammar_cannot_read() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let scratch = Scratch::new();
    scratch.write(
        "../home/.twiceshy/config.toml",
        format!(
            "[extractor]\nprovider = \"openai\"\nmodel = \"m\"\nurl = \"http://{}/v1\"",
            listener.local_addr().unwrap()
        ),
    );
    scratch.write("CLAUDE.md", "- This must stay a pnpm project; npm would wreck it.\n- Be kind.\n");
    let examples = json!({ "stop": ["npm ci"], "pass": ["pnpm install"] });
    let answer = json!({ "lines": [{ "line": 1, "match": [{ "command": "npm" }], "examples": examples }] });
    let server = std::thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<String> =
            stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length =
            head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()).unwrap();
        stream.read_exact(&mut vec![0; length]).unwrap();
        let body = json!({ "choices": [{ "message": { "content": format!("```json\n{answer}\n```") } }] }).to_string();
        write!(stream.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        head[0].clone()
    });
    scratch.ok(&["adopt", "--yes"]);
    crate::scratch::eventually(|| !scratch.rules().is_empty());
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
    assert!(server.join().unwrap().starts_with("POST /v1/chat/completions"));
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    let scratch = Scratch::new();
    scratch.write(
        "../home/.twiceshy/config.toml",
        "\u{feff}[learn]\r\nnudge = true\r\n[extractor]\r\ndaily_calls = -1\r\n",
    );
    assert!(scratch.fails(&["learn"]).contains("config.toml:4:"));
    assert!(scratch.hook("SessionStart", json!({})).notice().contains("config.toml:4:"));
}
