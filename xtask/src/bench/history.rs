//! A long history, over the same ninety days however many conversations it has.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::sandbox::{Sandbox, bash};

const EVENTS_EACH: usize = 500;
const SPAN: i64 = 90 * 24 * 3_600_000;

pub(super) fn write(sandbox: &Sandbox, conversations: usize) -> Result<()> {
    // One conversation goes through the hook, and its log is copied to other times.
    sandbox.hook("UserPromptSubmit", "seed", json!({ "prompt": "Fix the build." }))?;
    for number in 0..EVENTS_EACH / 2 {
        let mut call = bash(&if number % 50 == 0 { "npm test".to_owned() } else { format!("pnpm test part-{number}") });
        call["tool_use_id"] = number.to_string().into();
        if !crate::sandbox::is_stopped(&sandbox.hook("PreToolUse", "seed", call.clone())?) {
            sandbox.hook(if number % 20 == 1 { "PostToolUseFailure" } else { "PostToolUse" }, "seed", call)?;
        }
    }
    let logs = sandbox.logs()?;
    let seed = fs::read_to_string(logs.join("claude-code.seed.jsonl"))?;
    let records: Vec<(i64, &str)> = seed
        .lines()
        .skip(2)
        .filter_map(|line| line.strip_prefix("{\"at\":")?.split_once(','))
        .map(|(at, rest)| (at.parse().unwrap_or(0), rest))
        .collect();
    ensure!(records.len() >= EVENTS_EACH, "the log has another layout");
    for number in 1..=conversations as i64 {
        let copy: String = records
            .iter()
            .map(|(at, rest)| format!("{{\"at\":{},{rest}\n", at - number * SPAN / conversations as i64))
            .collect();
        fs::write(logs.join(format!("claude-code.copy-{number}.jsonl")), copy)?;
    }
    let stopped = sandbox.json(&["stats", "--json"])?["repeats"]["stopped"].clone();
    println!("{} events in {conversations} conversations, with {stopped} stops", records.len() * conversations);
    crate::succeed(&mut std::process::Command::new("sync"))
}
