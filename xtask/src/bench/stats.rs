//! `stats` and the hook, with a million events behind them.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::hook::{PASSING_COMMAND, own_hook};
use super::{Contender, race, rules};
use crate::Targets;
use crate::sandbox::{Sandbox, bash};

const CONVERSATIONS: usize = 2000;
const EVENTS_EACH: usize = 500;

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let (fresh, used) = (Sandbox::new()?, Sandbox::new()?);
    [&fresh, &used].into_iter().try_for_each(|sandbox| rules::write(sandbox, 1000))?;
    // One conversation goes through the hook, and its log is copied to other times.
    used.hook("UserPromptSubmit", "seed", json!({ "prompt": "Fix the build." }))?;
    for number in 0..EVENTS_EACH / 2 {
        let mut call = bash(&if number % 50 == 0 { "npm test".to_owned() } else { format!("pnpm test part-{number}") });
        call["tool_use_id"] = number.to_string().into();
        if !crate::sandbox::is_stopped(&used.hook("PreToolUse", "seed", call.clone())?) {
            used.hook(if number % 20 == 1 { "PostToolUseFailure" } else { "PostToolUse" }, "seed", call)?;
        }
    }
    let logs = fs::read_dir(used.home.join(".twiceshy/projects"))?.next().context("no project")??.path().join("log");
    let seed = fs::read_to_string(logs.join("claude-code.seed.jsonl"))?;
    let records: Vec<(i64, &str)> = seed
        .lines()
        .skip(2)
        .filter_map(|line| line.strip_prefix("{\"at\":")?.split_once(','))
        .map(|(at, rest)| (at.parse().unwrap_or(0), rest))
        .collect();
    ensure!(records.len() >= EVENTS_EACH, "the log has another layout");
    for number in 1..=CONVERSATIONS as i64 {
        let copy: String =
            records.iter().map(|(at, rest)| format!("{{\"at\":{},{rest}\n", at - number * 3_600_000)).collect();
        fs::write(logs.join(format!("claude-code.copy-{number}.jsonl")), copy)?;
    }
    let stopped = used.json(&["stats", "--json"])?["repeats"]["stopped"].clone();
    println!(
        "{} events in {CONVERSATIONS} conversations, with {stopped} stops and 1,000 rules",
        records.len() * CONVERSATIONS
    );
    crate::succeed(&mut std::process::Command::new("sync"))?;

    let input = |sandbox: &Sandbox| {
        sandbox.write("../payload.json", &sandbox.payload("PreToolUse", "bench", bash(PASSING_COMMAND)))
    };
    let mut stats = used.command(crate::binary());
    stats.arg("stats");
    let [cat, stats] = race(
        30,
        [
            Contender { command: used.command(crate::on_path("cat")?), input: input(&used)? },
            Contender { command: stats, input: input(&used)? },
        ],
    );
    targets.check(
        stats.millis < 100.0 * cat.millis,
        format!("stats: {:.0} times cat (target 100), {:.0} ms", stats.millis / cat.millis, stats.millis),
    );
    let [without, with] = race(
        600,
        [
            Contender { command: own_hook(&fresh), input: input(&fresh)? },
            Contender { command: own_hook(&used), input: input(&used)? },
        ],
    );
    targets.check(
        with.millis <= 1.05 * without.millis,
        format!(
            "the hook: {:.2} times its cost with no history (target: the same, within 5%)",
            with.millis / without.millis
        ),
    );
    Ok(())
}
