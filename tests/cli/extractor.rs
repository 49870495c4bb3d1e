//! The extractor, against a stand-in for an OpenAI-compatible server on loopback.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::scratch::Scratch;

const KEY: &str = "plain-words-for-a-key";
const ANSWER: &str = r#"{"id": "no-destroy", "lesson": "Keep terraform destroy away from this project.",
    "match": [{"command": "terraform destroy"}], "examples": {"stop": ["terraform destroy"]}}"#;
/// In place of a reply: the server keeps the connection open, and says nothing.
pub(crate) const SILENCE: String = String::new();

/// The bodies of the requests so far.
pub(crate) type Requests = Arc<Mutex<Vec<Value>>>;

/// Gives the `replies` in turn.
pub(crate) fn serve(replies: Vec<String>) -> (String, Requests) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, requests) = (format!("http://{}", listener.local_addr().unwrap()), Requests::default());
    let (seen, mut replies, mut kept_open) = (Arc::clone(&requests), VecDeque::from(replies), Vec::new());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let head = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let length =
                head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse::<usize>().ok());
            let mut body = vec![0; length.sum()];
            stream.read_exact(&mut body).unwrap();
            seen.lock().unwrap().push(serde_json::from_slice(&body).unwrap_or_default());
            let next = replies.pop_front().unwrap_or_else(|| reply("500 Error", ""));
            stream.get_mut().write_all(next.as_bytes()).unwrap();
            kept_open.push(stream);
        }
    });
    (address, requests)
}

/// `status` may go on with more header lines.
pub(crate) fn reply(status: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}", body.len())
}

fn choice(choice: Value) -> String {
    reply("200 OK", json!({ "choices": [choice] }))
}

pub(crate) fn content(content: impl Into<Value>) -> String {
    choice(json!({ "message": { "content": content.into(), "refusal": null }, "finish_reason": "stop" }))
}

/// A project with one open job, and a budget of one call.
fn with_job(replies: Vec<String>, timeout_seconds: u32) -> (Scratch, Requests) {
    let mut scratch = Scratch::teaching(&["Keep terraform's destroy away from this project, whatever happens"]);
    let (address, requests) = serve(replies);
    scratch.variables.push(("MODEL_KEY", KEY.into()));
    scratch.configure(&format!(
        "[extractor]\nprovider = 'openai'\nmodel = 'm'\nurl = '{address}/v1'\nkey_env = 'MODEL_KEY'\n\
         daily_calls = 1\ntimeout_seconds = {timeout_seconds}"
    ));
    (scratch, requests)
}

#[track_caller]
fn assert_learns(scratch: &Scratch) {
    let warnings = scratch.run(&["learn"]).stderr;
    assert_eq!(scratch.rules(), ["no-destroy warn"], "{warnings}");
}

#[test]
fn a_failing_service_costs_no_try_and_no_budget() {
    let failures = [
        (
            reply("429 Slow", json!({ "error": { "message": "slow down" } })),
            "rate limit or quota (HTTP 429: slow down)",
        ),
        (reply("503 Down", "<html>"), "not available"),
        (reply("500 Error", ""), "HTTP 500"),
        (reply("200 OK", json!({ "error": { "code": 429, "message": "upstream" } })), "rate limit"),
        (reply("200 OK", "<html>Log in"), "not answer with a chat completion"),
        (reply("404 Missing", ""), "extractor.model"),
        (reply("401 No", json!({ "error": { "message": format!("Wrong: {KEY}") } })), "refused the key in MODEL_KEY"),
        (SILENCE, "no answer in 2 seconds"),
    ];
    let (scratch, _) = with_job(failures.iter().map(|(reply, _)| reply.clone()).chain([content(ANSWER)]).collect(), 2);
    for (_, cause) in failures {
        let warning = scratch.run(&["learn"]).stderr;
        assert!(warning.contains(cause) && warning.contains("tried again later"), "{cause}: {warning}");
        assert!(!warning.contains(KEY) && !scratch.stored_text().contains(KEY));
    }
    assert_eq!(scratch.json(&["job", "list"])[0]["tries"], 0);
    assert_learns(&scratch);
}

#[test]
fn later_processes_wait_as_long_as_the_server_asked_and_the_background_backs_off() {
    let (scratch, requests) = with_job(vec![reply("429 Slow\r\nretry-after: 3600", ""), content(ANSWER)], 60);
    let history = || rusqlite::Connection::open(scratch.home.join(".twiceshy/history.db")).unwrap();
    scratch.ok(&["learn", "--background"]);
    assert!(scratch.run(&["learn"]).stderr.contains("ends in 60 minutes"));
    history().execute_batch("UPDATE extractor_pause SET asked_until = 0").unwrap();
    scratch.ok(&["learn", "--background"]);
    assert_eq!(requests.lock().unwrap().len(), 1);
    history().execute_batch("UPDATE extractor_pause SET until = 0").unwrap();
    scratch.ok(&["learn", "--background"]);
    assert_eq!(scratch.rules(), ["no-destroy warn"]);
}

#[test]
fn a_new_key_ends_the_pause() {
    let (mut scratch, _) = with_job(vec![reply("401 No", ""), content(ANSWER)], 60);
    let key = scratch.variables.pop().unwrap();
    assert!(scratch.run(&["learn"]).stderr.contains("MODEL_KEY is not set"));
    scratch.variables.push(key);
    scratch.ok(&["learn", "--background"]);
    assert_eq!(scratch.rules(), ["no-destroy warn"]);
}

#[test]
fn a_question_that_always_breaks_the_server_is_left_to_the_agent() {
    let (scratch, requests) = with_job(Vec::new(), 60);
    let warnings = [(); 5].map(|()| scratch.run(&["learn"]).stderr);
    assert!(warnings[3].contains("left to your agent") && requests.lock().unwrap().len() == 4, "{warnings:?}");
}

#[test]
fn an_answer_is_read_after_reasoning_and_from_parts() {
    let (start, end) = ANSWER.split_at(20);
    let thought = json!({ "type": "reasoning", "text": "{\"lasting\": false}" });
    for reply in [
        content(format!("<think>Is it {{\"lasting\": false}}? No. {{</think>\n{ANSWER}")),
        content(json!([thought, { "type": "text", "text": start }, { "type": "text", "text": end }])),
    ] {
        assert_learns(&with_job(vec![reply], 60).0);
    }
}

#[test]
fn an_answer_of_no_use_is_named_and_its_job_left_to_the_agent() {
    for (reply, cause) in [
        (choice(json!({ "message": { "content": null, "refusal": "I will not." } })), "refused to answer: I will not"),
        (content(json!([{ "type": "refusal", "refusal": "No." }])), "refused to answer: No"),
        (choice(json!({ "message": {}, "finish_reason": "content_filter" })), "content filter"),
        (choice(json!({ "message": { "content": &ANSWER[..120] }, "finish_reason": "length" })), "cut off"),
        (reply("413 Large", ""), "did not take the question"),
    ] {
        let (scratch, _) = with_job(vec![reply], 60);
        let warning = scratch.run(&["learn"]).stderr;
        assert!(warning.contains(cause) && warning.contains("left to your agent"), "{cause}: {warning}");
        assert_eq!(scratch.json(&["job", "list"])[0]["tries"], 0);
    }
}

#[test]
fn the_schema_is_sent_as_the_format_or_else_as_text() {
    let (scratch, requests) = with_job(vec![reply("400 Bad", "unknown field"), content(ANSWER)], 60);
    let schema = scratch.json(&["job", "next"])["schema"].take();
    assert_learns(&scratch);
    let requests = requests.lock().unwrap();
    assert_eq!(requests[0]["response_format"]["json_schema"]["schema"], schema);
    assert!(requests[1]["response_format"].is_null());
    assert!(requests[1]["messages"][0]["content"].as_str().unwrap().ends_with(&schema.to_string()));
}

#[test]
fn a_server_on_this_machine_is_not_asked_through_a_proxy() {
    let ((mut scratch, _), (proxy, proxied)) = (with_job(vec![content(ANSWER)], 60), serve(Vec::new()));
    scratch.variables.extend(["HTTPS_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, proxy.clone())));
    assert_learns(&scratch);
    assert!(proxied.lock().unwrap().is_empty());
}
