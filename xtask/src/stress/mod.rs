//! Faults on purpose: a crowd, kills, a full disk and damaged files. It runs with mounts of its own.

mod crowd;
mod damage;
mod kills;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::sandbox::{Sandbox, bash, is_stopped};

pub(crate) const ISOLATED: &str = "stress-isolated";

/// The same seed gives the same choices. The moments at which they land are the machine's.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    let seed = arguments
        .iter()
        .find(|word| **word != "--quick")
        .map_or(Ok(1), |seed| seed.parse())
        .context("a seed is a number")?;
    let (calls, kills) = if arguments.contains(&"--quick") { (3200, 60) } else { (100_000, 500) };
    let part = |work: &dyn Fn(&Sandbox) -> Result<String>| {
        let sandbox = Sandbox::new()?;
        let outcome = work(&sandbox)?;
        settle(&sandbox).map(|()| println!("ok    {outcome}"))
    };
    part(&|sandbox| crowd::run(sandbox, calls, seed))?;
    part(&|sandbox| kills::run(sandbox, kills, &mut Dice(seed)))?;
    part(&damage::full_disk)?;
    part(&|sandbox| damage::broken_files(sandbox, &mut Dice(seed)))?;
    println!("ok    no process was left behind; the seed was {seed}");
    Ok(())
}

fn teach_standing_rule(sandbox: &Sandbox) -> Result<()> {
    sandbox.twiceshy(&["teach", "Use pnpm, not npm."]).map(drop)
}

fn require_enforcement(sandbox: &Sandbox) -> Result<()> {
    let stops = |command| sandbox.hook("PreToolUse", "probe", bash(command)).map(|answer| is_stopped(&answer));
    ensure!(stops("cd web && npm ci")? && !stops("pnpm install")?, "the hook gave a wrong verdict");
    sandbox.twiceshy(&["rule", "test"]).map(drop)
}

fn calls_counted(stats: &Value, session: &str) -> Option<u64> {
    stats["sessions"].as_array()?.iter().find(|one| one["id"] == session)?["terms"]["calls"].as_u64()
}

/// Waits until no process has its working directory in the sandbox.
fn settle(sandbox: &Sandbox) -> Result<()> {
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
