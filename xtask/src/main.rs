//! Benchmarks, evaluations, real-client and stress tests, and packaging. All of them drive the binary from outside.
// Only packaging is needed on Windows.
#![cfg_attr(not(unix), allow(dead_code))]
#![allow(clippy::disallowed_methods, reason = "the tasks that resolve paths run only on Unix")]

#[cfg(unix)]
mod bench;
#[cfg(unix)]
mod breaches;
mod dist;
#[cfg(unix)]
mod e2e;
#[cfg(unix)]
mod eval;
#[cfg(unix)]
mod installs;
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod served;
#[cfg(unix)]
mod stress;
#[cfg(unix)]
mod systems;
mod targets;
mod tools;
#[cfg(unix)]
mod transcript;

use anyhow::{Result, bail};
#[cfg(unix)]
use targets::Targets;
#[cfg(unix)]
use tools::{binary, build, npm_install, on_path};
use tools::{cargo, succeed, target, workspace};

const USAGE: &str = "usage: cargo xtask bench [PART] | eval [PUBLIC_DATA] [PART…] | episode tools|N [TOOL] \
                     | stage PART DIR | referee [ID RULE confirmed|rejected WHY] \
                     | breaches SEED HOME:PROJECT… | systems [macos|windows] | wine [--git DIR] [TEST…] \
                     | e2e AGENT|mcp [STORY] | stress [--quick] [SEED] \
                     | installs [--binary FILE] [WAY…] | dist";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["dist"] => dist::run(),
        other => run_unix_task(other),
    }
}

#[cfg(unix)]
fn run_unix_task(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["bench", part @ ..] if part.len() < 2 => bench::run(part.first().copied()),
        ["eval", rest @ ..] => eval::run(rest),
        ["stage", part, folder] => eval::stage(part, folder),
        ["referee", rest @ ..] => eval::referee(rest),
        ["breaches", seed, places @ ..] if !places.is_empty() => breaches::run(seed, places),
        ["episode", rest @ ..] => eval::converse(rest),
        ["e2e", agent, only @ ..] if only.len() < 2 => e2e::run(agent, only.first().unwrap_or(&"")),
        [e2e::ISOLATED, agent, only] => e2e::run_isolated(agent, only),
        ["installs", rest @ ..] => installs::run(rest),
        ["stress", rest @ ..] => stress::run(rest),
        [stress::ISOLATED, rest @ ..] => stress::run_isolated(rest),
        ["systems", only @ ..] => systems::lint(only),
        ["wine", "--git", folder, tests @ ..] => systems::wine::run(Some(folder.as_ref()), tests),
        ["wine", tests @ ..] => systems::wine::run(None, tests),
        _ => bail!(USAGE),
    }
}

#[cfg(not(unix))]
fn run_unix_task(_: &[&str]) -> Result<()> {
    bail!("only `dist` runs here; {USAGE}")
}
