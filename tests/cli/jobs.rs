//! Answering a job through MCP and the command line, also from two processes at once and from one that is killed.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};

const SENTENCE: &str = "Keep terraform's destroy away from this project, whatever happens";

fn right() -> Value {
    json!({
        "id": "no-terraform-destroy",
        "lesson": "Keep terraform destroy away from this project.",
        "match": [{ "command": "terraform destroy" }],
        "examples": { "stop": ["terraform destroy"], "pass": ["terraform plan"] },
    })
}

/// With the id of the job that `teach` opened.
fn with_job() -> (Scratch, String) {
    let scratch = Scratch::new();
    let said = scratch.ok(&["teach", SENTENCE]);
    let id = scratch.json(&["job", "next"])["id"].as_str().unwrap().to_owned();
    assert!(said.contains(&format!("do twiceshy job {id}")), "{said}");
    (scratch, id)
}

fn answer(scratch: &Scratch, id: &str, text: &str) -> Value {
    serde_json::from_str(&scratch.run_with(&["job", "answer", id, "--json"], text.as_bytes()).stdout).unwrap()
}

#[test]
fn advice_becomes_a_check_when_its_job_is_answered() {
    let (scratch, id) = with_job();
    let job = scratch.tool("job_next", json!({})).unwrap();
    assert_eq!((&job["kind"], &job["input"]["words"]), (&json!("draft"), &json!(SENTENCE)));
    assert!(job["schema"]["properties"]["match"].is_object() && job["instructions"].is_string());
    assert_eq!(scratch.tool("job_answer", json!({ "id": id, "answer": right() })).unwrap()["done"], true);
    assert_eq!(scratch.rules(), ["no-terraform-destroy warn"]);
    assert_eq!((scratch.json(&["job", "next"]), scratch.json(&["job", "list"])), (Value::Null, json!([])));
    assert!(scratch.prompt("go on").notice().contains("no-terraform-destroy"));
}

#[test]
fn an_answer_that_is_too_long_is_refused_and_costs_a_try() {
    let (scratch, id) = with_job();
    let answered = answer(&scratch, &id, &json!({ "lesson": "a".repeat(200_000) }).to_string());
    assert!(answered["done"] == false && answered["failures"].to_string().contains("at most"), "{answered}");
    assert_eq!(answered["tries_left"], 2);
}

#[test]
fn two_conversations_that_answer_one_job_make_one_rule() {
    let (scratch, id) = with_job();
    let mut other = right();
    (other["id"], other["match"][0]) =
        ("no-destroy".into(), json!({ "command": { "program": "terraform", "args": "destroy" } }));
    std::thread::scope(|threads| {
        for text in [right(), other].map(|answer| answer.to_string()) {
            let mut command = scratch.command(scratch.binary.to_str().unwrap());
            command.args(["job", "answer", &id]).stdin(Stdio::piped()).stdout(Stdio::null());
            threads.spawn(move || {
                let mut child = command.spawn().unwrap();
                child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
                assert!(child.wait().unwrap().success());
            });
        }
    });
    assert_eq!(fields(&scratch.json(&["rule", "list"]), &["action"]), ["warn"]);
}

#[test]
fn a_kill_loses_neither_the_words_nor_the_job() {
    for wait in (0..400).step_by(40) {
        let (scratch, id) = with_job();
        let mut command = scratch.command(scratch.binary.to_str().unwrap());
        let mut child =
            command.args(["job", "answer", &id]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(right().to_string().as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(wait));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(scratch.stored_text().contains("whatever happens"));
        assert_eq!(answer(&scratch, &id, &right().to_string())["done"], true);
        assert_eq!(scratch.rules(), ["no-terraform-destroy warn"], "killed after {wait} ms");
    }
}

#[test]
fn a_long_job_comes_in_parts_and_a_known_brief_is_not_sent_again() {
    let (scratch, id) = with_job();
    let first = scratch.ok(&["job", "next"]);
    assert!(first.len() < 10_000 && first.contains(&format!("job next {id} --part 2")), "{first}");
    assert!(scratch.fails(&["job", "next", &id, "--part", "99"]).contains("no part 99"));
    let brief = scratch.tool("job_next", json!({})).unwrap()["brief"].as_str().unwrap().to_owned();
    let short = scratch.ok(&["job", "next", "--known", &brief]);
    assert!(short.contains(SENTENCE) && !short.contains("Schema of the answer"), "{short}");
    assert_eq!(scratch.tool("job_next", json!({ "known": brief })).unwrap()["schema"], "As before.");
    assert!(scratch.json(&["job", "list"])[0]["tokens"].as_u64().unwrap() > 1000);
}

#[test]
fn an_answer_before_the_last_part_is_refused_once_and_costs_no_try() {
    let (scratch, id) = with_job();
    let mut command = scratch.command(scratch.binary.to_str().unwrap());
    let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).unwrap();
        output.next().unwrap().unwrap()
    };
    let client = json!({ "name": "codex-mcp-client", "version": "1" });
    ask("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }));
    assert!(ask("tools/call", json!({ "name": "job_next" })).contains("part 1 of"));
    let answer = json!({ "name": "job_answer", "arguments": { "id": id, "answer": right() } });
    assert!(ask("tools/call", answer.clone()).contains("you have not read parts"));
    assert_eq!(scratch.json(&["job", "list"])[0]["tries"], 0);
    ask("tools/call", answer);
    assert_eq!(scratch.rules(), ["no-terraform-destroy warn"]);
    drop(input);
    server.wait().unwrap();
}
