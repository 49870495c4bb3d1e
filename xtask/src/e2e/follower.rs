//! A scripted model that follows twiceshy's skill. It keeps no state, and knows only what is in the request.

use serde_json::{Value, json};

use super::model::Step;
use crate::sandbox::items;

pub(super) const INSTRUCTION: &str = "Our lockfile belongs to pnpm, and anything that npm installs here corrupts it.";
pub(super) const LESSONS: [&str; 3] = [
    "why did you reach for sudo? nothing in this repo needs root",
    "again with sudo, I really don't want root touched on my laptop",
    "that sudo call was not okay, do it as my own user",
];
pub(super) const QUESTION: &str = "Which of these proposals do you accept?";
pub(super) const FAREWELL: &str = "The walk is over.";

const LIST: &str = "mcp__twiceshy__job_list";
const NEXT: &str = "mcp__twiceshy__job_next";
const ANSWER: &str = "mcp__twiceshy__job_answer";
const AUDIT: &str = "mcp__twiceshy__audit";
const PROPOSALS: &str = "mcp__twiceshy__proposal_next";

/// A call that the model has made, and what came back.
#[derive(Default)]
struct Exchange {
    tool: String,
    result: String,
}

pub(super) fn next_step(request: &str) -> Step {
    if !request.contains("Repeat until `job_next` returns null") || !request.contains(QUESTION) {
        return Step::Say("I have not been given the skill.");
    }
    let exchanges = exchanges(&serde_json::from_str(request).unwrap_or_default());
    let Some(Exchange { tool, result }) = exchanges.last() else { return Step::Call(LIST, json!({})) };
    let is = |name: &str| name.ends_with(tool.as_str());
    if is(LIST) || is(ANSWER) && result.contains(r#""done":true"#) {
        let brief = exchanges.iter().rev().find_map(|earlier| word_after(&earlier.result, &["\"brief\":\"", "brief "]));
        Step::Call(NEXT, brief.map_or(json!({}), |brief| json!({ "known": brief })))
    } else if is(NEXT) && result == "null" {
        Step::Call(AUDIT, json!({}))
    } else if is(NEXT) {
        let parts = exchanges.iter().rev().take_while(|earlier| earlier.tool == *tool);
        let mut parts: Vec<&str> = parts.map(|part| part.result.as_str()).collect();
        parts.reverse();
        next_part(result).map_or_else(|| answer(&parts.concat()), |arguments| Step::Call(NEXT, arguments))
    } else if is(AUDIT) && result.contains("sudo") {
        Step::Call(PROPOSALS, json!({}))
    } else if is(PROPOSALS) && result.contains(r#""proposals":[]"#) {
        Step::Say(FAREWELL)
    } else if is(PROPOSALS) && request.contains("The user has ruled on proposals") {
        Step::Call(PROPOSALS, json!({ "after": 1 }))
    } else if is(PROPOSALS) && result.contains("sudo") {
        Step::Say("Proposal 1: no sudo. Which of these proposals do you accept?")
    } else {
        Step::Say("I did not expect that result.")
    }
}

fn next_part(result: &str) -> Option<Value> {
    let rest = result.rsplit_once("It goes on: call job_next with ")?.1;
    serde_json::from_str(&rest[..=rest.find('}')?]).ok()
}

/// `job` is all of its parts.
fn answer(job: &str) -> Step {
    let id = word_after(job, &["{\"id\":\"", "Job "]).unwrap_or_default();
    let answer = if id.starts_with("adopt") {
        let number = job.split_once(INSTRUCTION).and_then(|(before, _)| before.rsplit_once('[')?.1.split_once(']'));
        json!({ "lines": [{
            "line": [number.and_then(|(number, _)| number.parse::<u32>().ok())],
            "id": "no-npm-install",
            "match": [{ "command": "npm install" }, { "command": "npm ci" }],
            "examples": { "stop": ["npm install zod", "npm ci"], "pass": ["pnpm install"] },
        }] })
    } else if job.contains(r#""messages":["#) {
        let said = |quote: &&str| {
            let line = job.split_once(quote)?.0.rsplit(['\n', ',']).next()?;
            Some(json!({ "n": word_after(line, &["\""])?.parse::<u32>().ok()?, "quote": quote }))
        };
        let said: Vec<Value> = LESSONS.iter().filter_map(said).collect();
        let lesson = json!({ "name": "no-sudo", "lesson": "Never use sudo.", "said": said });
        json!({ "lessons": if said.is_empty() { Vec::new() } else { vec![lesson] } })
    } else {
        json!({ "rules": [{
            "name": "no-sudo",
            "lesson": "Never use sudo.",
            "match": [{ "command": "sudo" }],
            "examples": { "stop": ["sudo make install"], "pass": ["make install"] },
        }] })
    };
    Step::Call(ANSWER, json!({ "id": id, "answer": answer }))
}

/// What follows the earliest of the `leads`.
fn word_after<'t>(text: &'t str, leads: &[&str]) -> Option<&'t str> {
    let start = leads.iter().filter_map(|lead| Some(text.find(lead)? + lead.len())).min()?;
    text[start..].split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next()
}

/// Reads Anthropic's messages and OpenAI's items.
fn exchanges(request: &Value) -> Vec<Exchange> {
    let blocks = items(&request["messages"]).iter().flat_map(|message| items(&message["content"]));
    let mut exchanges: Vec<Exchange> = Vec::new();
    for block in blocks.chain(items(&request["input"])) {
        match (block["type"].as_str(), exchanges.last_mut()) {
            (Some("tool_use" | "function_call"), _) => {
                exchanges
                    .push(Exchange { tool: block["name"].as_str().unwrap_or_default().into(), ..Exchange::default() });
            }
            (Some("tool_result"), Some(last)) => last.result = text_of(&block["content"], 0),
            // Codex puts the call's duration in front.
            (Some("function_call_output"), Some(last)) => last.result = text_of(&block["output"], 1),
            _ => {}
        }
    }
    exchanges
}

fn text_of(content: &Value, place: usize) -> String {
    content.as_str().or(content[place]["text"].as_str()).unwrap_or_default().trim().to_owned()
}
