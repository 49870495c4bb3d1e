//! Stress tests: many conversations at once, killed writers, a full disk and damaged files.

mod crowd;
mod damage;
mod kills;
mod support;

use anyhow::{Context, Result};
use support::{Random, wait_for_processes};

use crate::sandbox::Sandbox;
use crate::tools::{self, Namespace};

/// The task's name when xtask runs it again inside the namespace.
pub(crate) const ISOLATED: &str = "stress-isolated";

/// The tests get mounts of their own, because one of them mounts a small disk to fill.
pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    tools::build()?;
    tools::rerun_in(Namespace::Mounts, &[&[ISOLATED], arguments].concat())
}

pub(crate) fn run_isolated(arguments: &[&str]) -> Result<()> {
    let seed = match arguments.iter().find(|word| **word != "--quick") {
        Some(seed) => seed.parse().context("a seed is a number")?,
        None => 1,
    };
    let (calls, kills) = if arguments.contains(&"--quick") { (3200, 60) } else { (100_000, 500) };
    let part = |work: &dyn Fn(&Sandbox) -> Result<String>| {
        let sandbox = Sandbox::new()?;
        let outcome = work(&sandbox)?;
        wait_for_processes(&sandbox)?;
        println!("ok    {outcome}");
        anyhow::Ok(())
    };
    part(&|sandbox| crowd::run(sandbox, calls, seed))?;
    part(&|sandbox| kills::run(sandbox, kills, &mut Random(seed)))?;
    part(&damage::full_disk)?;
    part(&|sandbox| damage::broken_files(sandbox, &mut Random(seed)))?;
    println!("ok    no process was left behind; the seed was {seed}");
    Ok(())
}
