//! What the stress tests share.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::sandbox::{Sandbox, bash, is_stopped};

/// A seeded random number generator. A seed repeats a test's choices, but not its timing.
pub(super) struct Random(pub u64);

impl Random {
    pub(super) fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

/// A harmless call, with `number` as its id.
pub(super) fn numbered_call(number: usize) -> Value {
    let mut call = bash(&format!("pnpm run part-{number}"));
    call["tool_use_id"] = number.to_string().into();
    call
}

pub(super) fn teach_no_npm(sandbox: &Sandbox) -> Result<()> {
    sandbox.twiceshy(&["teach", "Use pnpm, not npm."]).map(drop)
}

/// Fails unless the rule against npm still holds, and every rule passes its own examples.
pub(super) fn require_enforcement(sandbox: &Sandbox) -> Result<()> {
    let stops = |command| sandbox.hook("PreToolUse", "probe", bash(command)).map(|answer| is_stopped(&answer));
    ensure!(stops("cd web && npm ci")? && !stops("pnpm install")?, "the hook gave a wrong verdict");
    sandbox.twiceshy(&["rule", "test"]).map(drop)
}

/// How many calls the output of `stats --json` has for a conversation.
pub(super) fn calls_counted(stats: &Value, session: &str) -> Option<u64> {
    stats["sessions"].as_array()?.iter().find(|one| one["id"] == session)?["terms"]["calls"].as_u64()
}

/// Waits until no process has its working directory in the sandbox.
pub(super) fn wait_for_processes(sandbox: &Sandbox) -> Result<()> {
    let (since, top) = (Instant::now(), sandbox.path(""));
    let is_inside = |process: std::fs::DirEntry| {
        std::fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&top))
    };
    while std::fs::read_dir("/proc")?.flatten().any(is_inside) {
        ensure!(since.elapsed() < Duration::from_secs(120), "a process was left behind");
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
