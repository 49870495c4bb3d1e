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
mod opencode;
mod stories;
mod terminal;

use std::process::Command;

use anyhow::{Result, ensure};
use clients::{CLAUDE_CODE, CLIENTS, CODEX};
use harness::{Client, Story};

use crate::tools::{self, Namespace, succeed};

/// The task's name when xtask runs it again inside the namespace.
pub(crate) const ISOLATED: &str = "e2e-isolated";

/// Each version of the agent's client that is tested.
fn clients(agent: &str) -> Result<Vec<&'static Client>> {
    let found: Vec<_> = CLIENTS.iter().copied().filter(|client| client.agent == agent).collect();
    ensure!(!found.is_empty(), "there is no real-client test for `{agent}`");
    Ok(found)
}

/// Runs the stories whose names contain `only`. Clients are installed first, while there is still a network.
pub(crate) fn run(agent: &str, only: &str) -> Result<()> {
    if agent == "mcp" {
        return mcp::run();
    }
    for client in clients(agent)?.into_iter().chain([&CLAUDE_CODE]) {
        (client.install)()?;
    }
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
    more.extend(opencode::STORIES.iter().filter(|_| agent == opencode::VERSION_1.agent));
    let (all, clients) = ([stories::STORIES, advice::STORIES, own, &more].concat(), clients(agent)?);
    for (number, &client) in (1..).zip(&clients) {
        let label = if clients.len() > 1 { format!("{agent} {number}") } else { agent.to_owned() };
        for (name, story) in all.iter().filter(|(name, _)| format!("{label}: {name}").contains(only)) {
            match story(client) {
                Ok(()) => println!("ok    {label}: {name}"),
                Err(error) => {
                    println!("FAIL  {label}: {name}: {error:#}");
                    failures += 1;
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} stories failed");
    Ok(())
}
