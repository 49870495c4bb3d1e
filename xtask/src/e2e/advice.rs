//! End-to-end tests of advice: that it arrives in time, and that a second model's finding reaches the agent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::clients::CLAUDE_CODE;
use super::harness::{Client, Harness, Run, Story};
use super::model::Step;

pub(super) const STORIES: &[(&str, Story)] = &[
    ("advice is heard on reading a file, and pauses a pull request once", moments),
    ("a scripted reviewer's finding sends the agent back, once", reviewer),
];

const ON_CARDS: &str = "Keep cards consistent with their siblings.";
const ON_PULL_REQUESTS: &str = "Say in the description how it was tested.";
const LINE: &str = "export const color = 'hotpink';";
const FOUND: &str = "A reviewer held";

fn with_advice(client: &'static Client, settings: &str) -> Result<Harness> {
    let harness = Harness::new(client)?;
    harness.sandbox.write("../home/.twiceshy/config.toml", &format!("[recall]\nprompts = false\n{settings}"))?;
    harness.sandbox.write(".twiceshy/rules/cards.md", &format!("---\nbefore: edit\npaths: [web/]\n---\n{ON_CARDS}"))?;
    Ok(harness)
}

/// Whether the request for this step is the first to have the text once more.
fn arrives_at(run: &Run, step: usize, text: &str) -> bool {
    run.times_sent(step, text) > run.times_sent(step - 1, text)
}

fn moments(client: &'static Client) -> Result<()> {
    let harness = with_advice(client, "")?;
    harness
        .sandbox
        .write(".twiceshy/rules/tested.md", &format!("---\nbefore: pull-request\n---\n{ON_PULL_REQUESTS}"))?;
    let opened = harness.sandbox.path("opened");
    let gh = harness.sandbox.write("../bin/gh", &format!("#!/bin/sh\necho \"$*\" >> '{}'\n", opened.display()))?;
    std::fs::set_permissions(gh, PermissionsExt::from_mode(0o755))?;
    let file = harness.sandbox.write("web/card.js", "export {};\n")?;
    let read = match client.agent == CLAUDE_CODE.agent {
        true => Step::Call("Read", json!({ "file_path": file })),
        false => harness.shell("cat web/card.js"),
    };
    let open = || harness.shell("gh pr create --fill");
    let run = harness.prompt("Look at it, and ship it.", vec![read, open(), open(), Step::Say("Opened.")])?;
    // OpenClaw takes no context at a call.
    ensure!(arrives_at(&run, 1, ON_CARDS) || client.agent == "openclaw", "nothing was said on reading the file");
    ensure!(arrives_at(&run, 2, ON_PULL_REQUESTS), "the pause did not bring the advice");
    ensure!(!arrives_at(&run, 3, ON_PULL_REQUESTS), "the advice came twice");
    let calls = std::fs::read_to_string(opened).unwrap_or_default();
    ensure!(calls.matches("pr create").count() == 1, "what gh ran is: {calls}");
    Ok(())
}

fn reviewer(client: &'static Client) -> Result<()> {
    // This is longer than a hook may take, so only one that runs on after the turn can bring the finding.
    let delay = Duration::from_secs(if client.agent == CLAUDE_CODE.agent { 11 } else { 0 });
    let (address, questions) = scripted_reviewer(delay)?;
    let settings = format!(
        "[advice]\nturns_per_pause = 0\n[reviewer]\nenabled = true\n\
         [extractor]\nprovider = \"openai\"\nmodel = \"scripted\"\nurl = \"{address}\"\ndaily_calls = 0\n"
    );
    let harness = with_advice(client, &settings)?;
    let write = |name: &str, line| (client.write)(&harness.sandbox.project.join(name), line);
    let script =
        vec![write("web/card.js", LINE), Step::Say("Added."), write("web/more.js", LINE), Step::Say("Mended.")];
    let mut run = harness.prompt_to_the_end("Add a card.", script)?;
    let question = questions.recv_timeout(Duration::from_secs(20))?;
    ensure!(question.contains(&format!("+{LINE}")) && question.contains("Add a card."), "it was asked: {question}");
    if client.agent == "openclaw" {
        run = harness.follow_up("Next.", Vec::new())?;
    }
    let mut counts: Vec<usize> = (0..run.requests.len()).map(|step| run.times_sent(step, FOUND)).collect();
    counts.retain(|&count| count > 0);
    counts.dedup();
    ensure!(counts.len() == 1, "the finding did not arrive once: {counts:?}");
    let sent = run.requests.concat();
    ensure!(
        sent.contains("In web/card.js:1") && !sent.contains("scripted reviewer"),
        "the agent was told the wrong thing"
    );
    ensure!(questions.try_recv().is_err(), "the turn was reviewed again");
    Ok(())
}

/// A server that flags `LINE` after the delay. Returns its address, and each question's input.
fn scripted_reviewer(delay: Duration) -> Result<(String, Receiver<String>)> {
    let (listener, (sender, questions)) = (TcpListener::bind("127.0.0.1:0")?, mpsc::channel());
    let address = format!("http://{}/v1", listener.local_addr()?);
    let finding =
        json!({ "rule": "cards", "why": "Words of the scripted reviewer.", "file": "web/card.js", "quote": LINE });
    let body = json!({ "choices": [{ "message": { "content": json!({ "findings": [finding] }).to_string() } }] });
    let body = body.to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let head = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let length =
                head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse::<usize>().ok());
            let mut request = vec![0; length.sum()];
            stream.read_exact(&mut request)?;
            let request: Value = serde_json::from_slice(&request)?;
            sender.send(request["messages"][1]["content"].as_str().unwrap_or_default().to_owned())?;
            std::thread::sleep(delay);
            write!(
                stream.get_mut(),
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
                body.len()
            )?;
        }
        anyhow::Ok(())
    });
    Ok((address, questions))
}
