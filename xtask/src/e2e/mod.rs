//! The real clients, installed from npm, against a scripted model in a network namespace that has only loopback.

mod claude_code;
mod mcp;
mod model;

use std::process::Command;

use anyhow::{Result, bail};

use crate::succeed;

/// The same program, run again inside the namespace.
pub(crate) const ISOLATED: &str = "e2e-isolated";

pub(crate) fn run(agent: &str) -> Result<()> {
    match agent {
        "claude-code" => drop(claude_code::install()?),
        "mcp" => return mcp::run(),
        _ => bail!("there is no real-client test for `{agent}`"),
    }
    crate::build()?;
    // SAFETY: `geteuid` has no preconditions.
    let flags = if unsafe { libc::geteuid() } == 0 { "-n" } else { "-rn" };
    succeed(Command::new("unshare").arg(flags).arg(std::env::current_exe()?).args([ISOLATED, agent]))
}

pub(crate) fn run_isolated(agent: &str) -> Result<()> {
    succeed(Command::new("ip").args(["link", "set", "lo", "up"]))?;
    for (name, story) in claude_code::STORIES {
        story()?;
        println!("ok  {agent}: {name}");
    }
    Ok(())
}
