//! The real clients, from npm and PyPI, against a scripted model in a network namespace that has only loopback.

mod advice;
mod claude_code;
mod clients;
mod copilot;
mod first_run;
mod flow;
mod follower;
mod harness;
mod mcp;
mod model;
mod stories;
mod terminal;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use clients::{CLAUDE_CODE, CLIENTS, CODEX};
use harness::{Client, Story};

use crate::tools::{self, Namespace, succeed};

/// The task's name when xtask runs it again inside the namespace.
pub(crate) const ISOLATED: &str = "e2e-isolated";

fn client(agent: &str) -> Result<&'static Client> {
    CLIENTS
        .into_iter()
        .find(|client| client.agent == agent)
        .with_context(|| format!("there is no real-client test for `{agent}`"))
}

/// Runs the stories whose names contain `only`. Clients are installed first, while there is still a network.
pub(crate) fn run(agent: &str, only: &str) -> Result<()> {
    if agent == "mcp" {
        return mcp::run();
    }
    (client(agent)?.install)()?;
    (CLAUDE_CODE.install)()?;
    tools::build()?;
    tools::rerun_in(Namespace::Network, &[ISOLATED, agent, only])
}

pub(crate) fn run_isolated(agent: &str, only: &str) -> Result<()> {
    succeed(Command::new("ip").args(["link", "set", "lo", "up"]))?;
    let across: &[(&str, Story)] = &[("what Claude Code was taught is stopped here", stories::across)];
    let own = if agent == CLAUDE_CODE.agent { claude_code::STORIES } else { across };
    let mut failures = 0;
    let is_copilot = agent == copilot::COPILOT.agent;
    let is_executor = is_copilot || [CLAUDE_CODE.agent, CODEX.agent].contains(&agent);
    let mut more = if is_executor { [flow::STORIES, first_run::STORIES].concat() } else { Vec::new() };
    more.extend(copilot::STORIES.iter().filter(|_| is_copilot));
    for (name, story) in
        stories::STORIES.iter().chain(advice::STORIES).chain(own).chain(&more).filter(|(name, _)| name.contains(only))
    {
        match story(client(agent)?) {
            Ok(()) => println!("ok    {agent}: {name}"),
            Err(error) => {
                println!("FAIL  {agent}: {name}: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} stories failed");
    Ok(())
}
