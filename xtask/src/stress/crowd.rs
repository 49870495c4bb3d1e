//! Many conversations at once, while rules change and the learner runs.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::support::{Random, calls_counted, teach_no_npm, wait_for_processes};
use crate::sandbox::{Sandbox, bash, is_stopped};

const CONVERSATIONS: usize = 32;
const CALLS_IN_A_TURN: usize = 40;

/// How many calls a conversation sent, and how many of them the hook let through.
#[derive(Default)]
struct Sent {
    calls: usize,
    passed: u64,
}

pub(super) fn run(sandbox: &Sandbox, hook_calls: usize, seed: u64) -> Result<String> {
    teach_no_npm(sandbox)?;
    let is_over = AtomicBool::new(false);
    let (sent, changes) = std::thread::scope(|threads| {
        let changer = threads.spawn(|| change_rules(sandbox, &is_over));
        let talk = |number: usize| {
            threads.spawn(move || {
                converse(sandbox, number, hook_calls.div_ceil(CONVERSATIONS), Random(seed + number as u64))
            })
        };
        let talkers: Vec<_> = (0..CONVERSATIONS).map(talk).collect();
        let sent: Vec<_> = talkers.into_iter().map(|talker| talker.join().expect("it does not panic")).collect();
        is_over.store(true, Ordering::Relaxed);
        (sent, changer.join().expect("it does not panic"))
    });
    let (sent, changes) = (sent.into_iter().collect::<Result<Vec<Sent>>>()?, changes?);
    wait_for_processes(sandbox)?;

    let (stats, logs) = (sandbox.json(&["stats", "--json"])?, sandbox.logs()?);
    for (number, sent) in sent.iter().enumerate() {
        let ids = logged_call_ids(&logs.join(format!("claude-code.talk-{number}.jsonl")))?;
        ensure!(
            ids.len() == sent.calls && ids.iter().collect::<HashSet<_>>().len() == sent.calls,
            "{} calls were sent, and {} logged",
            sent.calls,
            ids.len()
        );
        let counted = calls_counted(&stats, &format!("talk-{number}"));
        ensure!(counted == Some(sent.passed), "{} calls ran, and the history has {counted:?}", sent.passed);
    }
    let faults = std::fs::read_to_string(sandbox.home.join(".twiceshy/faults.log")).unwrap_or_default();
    ensure!(faults.is_empty(), "there were faults: {faults}");
    Ok(format!(
        "{hook_calls} hook calls in {CONVERSATIONS} conversations, during {changes} changes of rules: \
         none lost, doubled or misjudged"
    ))
}

fn logged_call_ids(log: &Path) -> Result<Vec<Value>> {
    let mut ids = Vec::new();
    for line in std::fs::read_to_string(log)?.lines().filter(|line| !line.is_empty()) {
        let mut record: Value = serde_json::from_str(line).context("a log line is torn")?;
        if record["kind"] == "call" {
            ids.push(record["id"].take());
        }
    }
    Ok(ids)
}

fn converse(sandbox: &Sandbox, number: usize, hook_calls: usize, mut random: Random) -> Result<Sent> {
    let (session, mut sent) = (format!("talk-{number}"), Sent::default());
    while sent.calls + (sent.passed as usize) < hook_calls {
        if sent.calls.is_multiple_of(CALLS_IN_A_TURN) {
            sandbox.hook(
                "Stop",
                &session,
                json!({ "last_assistant_message": format!("Part {} is done.", sent.calls) }),
            )?;
            sandbox.hook(
                "UserPromptSubmit",
                &session,
                json!({ "prompt": format!("Go on with part {}.", sent.calls) }),
            )?;
        }
        let is_banned = random.below(5) == 0;
        let mut call = bash(&format!("{} run part-{}", if is_banned { "npm" } else { "pnpm" }, sent.calls));
        call["tool_use_id"] = sent.calls.to_string().into();
        let answer = sandbox.hook("PreToolUse", &session, call.clone())?;
        ensure!(is_stopped(&answer) == is_banned, "{call} was answered with {answer}");
        sent.calls += 1;
        if !is_banned {
            sandbox.hook("PostToolUse", &session, call)?;
            sent.passed += 1;
        }
    }
    Ok(sent)
}

/// Teaches, disables, enables and then shares or reverts one rule after another. Each change has to hold at the
/// very next call. Returns the number of changes.
fn change_rules(sandbox: &Sandbox, is_over: &AtomicBool) -> Result<usize> {
    let mut changes = 0;
    while !is_over.load(Ordering::Relaxed) {
        let (tool, step) = (format!("tool{}", changes / 4), changes % 4);
        let id = format!("no-{tool}");
        // The first 25 rules and then one in ten are kept. That takes the index past the size up to which the hook
        // checks every rule file for changes.
        let is_kept = changes % 40 == 3 || changes < 100;
        match step {
            0 => sandbox.twiceshy(&["teach", &format!("Never run `{tool}`.")])?,
            1 => sandbox.twiceshy(&["rule", "disable", &id])?,
            2 => sandbox.twiceshy(&["rule", "enable", &id])?,
            _ if is_kept => sandbox.twiceshy(&["rule", "share", &id])?,
            _ => (0..3).map(|_| sandbox.twiceshy(&["rule", "revert", &id])).collect::<Result<_>>()?,
        };
        let should_stop = step == 0 || step == 2 || (step == 3 && is_kept);
        ensure!(
            is_stopped(&sandbox.hook("PreToolUse", "changer", bash(&tool))?) == should_stop,
            "a wrong verdict after step {step} for {id}"
        );
        changes += 1;
    }
    Ok(changes)
}
