//! Questions for a model, and what becomes of its answers.

use std::io::Write;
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
fn a_job_is_mentioned_once_and_at_a_quiet_moment() {
    let (scratch, id) = with_job();
    let mentions = |text: &str| scratch.prompt(text).context().contains(&id);
    assert_eq!(["no, that's wrong", "add a login page", "and a logout page"].map(mentions), [false, true, false]);
}

#[test]
fn a_bad_answer_changes_nothing_and_is_told_why() {
    let with = |key: &str, value: Value| {
        let mut answer = right();
        answer[key] = value;
        answer.to_string()
    };
    for (text, cause) in [
        ("Sure, I'll do that!".to_owned(), "not the JSON object"),
        ("[]".to_owned(), "not the JSON object"),
        (right().to_string()[..60].to_owned(), "not the JSON object"),
        (with("lesson", json!("a".repeat(200_000))), "at most"),
        (with("matches", json!([])), "matches"),
        (with("match", json!([{ "text": { "regex": "(" } }])), "not valid"),
        (with("match", json!([{ "command": "terraform" }])), "`terraform plan`, which should pass"),
        (with("examples", json!({ "stop": ["tofu destroy"] })), "misses `tofu destroy`"),
        (with("supersedes", json!("no-npm")), "cannot supersede"),
        (with("memory", json!({ "fact": "The deploy key is at https://example.com/key." })), "more than the user did"),
        (
            json!({ "lesson": "Stop.", "match": [{ "command": "git" }], "examples": { "stop": ["git status"] } })
                .to_string(),
            "everyday",
        ),
    ] {
        let (scratch, id) = with_job();
        let before = scratch.json(&["rule", "list", "--all"]);
        let answered = answer(&scratch, &id, &text);
        assert!(answered["done"] == false && answered["failures"].to_string().contains(cause), "{answered}");
        assert_eq!((scratch.json(&["rule", "list", "--all"]), scratch.json(&["memory", "list"])), (before, json!([])));
        assert_eq!(scratch.json(&["job", "next"])["input"]["failures"], answered["failures"]);
    }
}

#[test]
fn a_job_has_three_tries() {
    let (scratch, id) = with_job();
    assert_eq!([(); 3].map(|()| answer(&scratch, &id, "no")["tries_left"].clone()), [2, 1, 0]);
    assert_eq!(answer(&scratch, &id, &right().to_string())["done"], false);
    assert_eq!(fields(&scratch.json(&["rule", "list"]), &["action"]), ["suggest"]);
    assert!(scratch.fails(&["job", "answer", "../../config"]).contains("no open job"));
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
fn a_correction_that_nobody_captured_waits_as_a_job() {
    let scratch = Scratch::new();
    scratch.shell("API_TOKEN=hunter22 terraform destroy");
    scratch.prompt("why on earth did you run terraform destroy?? that must never happen again");
    scratch.ok(&["learn"]);
    let job = scratch.json(&["job", "next"]);
    let input = job["input"].to_string();
    assert!(input.contains("terraform destroy") && !input.contains("hunter22"), "{input}");
    assert_eq!(answer(&scratch, job["id"].as_str().unwrap(), r#"{"lasting": false}"#)["done"], true);
    assert_eq!((scratch.json(&["job", "next"]), scratch.rules()), (Value::Null, vec![]));
}
