//! Benchmarks, evaluations, real-client and stress tests, and packaging. All of them drive the binary from outside.
// Only packaging is needed on Windows.
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod bench;
mod dist;
#[cfg(unix)]
mod e2e;
#[cfg(unix)]
mod eval;
#[cfg(unix)]
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod stress;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask bench [PART] | eval [PUBLIC_DATA] [PART…] | episode tools|N [TOOL] | e2e AGENT|mcp [STORY] | stress [--quick] [SEED] | dist";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    #[cfg(unix)]
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["dist"] => dist::run(),
        other => examine(other),
    }
}

#[cfg(unix)]
fn examine(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["bench", part @ ..] if part.len() < 2 => bench::run(part.first().copied()),
        ["eval", rest @ ..] => eval::run(rest),
        ["episode", rest @ ..] => eval::converse(rest),
        ["e2e", agent, only @ ..] if only.len() < 2 => e2e::run(agent, only.first().unwrap_or(&"")),
        [e2e::ISOLATED, agent, only] => e2e::run_isolated(agent, only),
        ["stress", rest @ ..] => build().and_then(|()| again_in_namespace('m', &[&[stress::ISOLATED], rest].concat())),
        [stress::ISOLATED, rest @ ..] => stress::run(rest),
        _ => bail!(USAGE),
    }
}

#[cfg(not(unix))]
fn examine(_: &[&str]) -> Result<()> {
    bail!("only `dist` runs here; {USAGE}")
}

/// Runs this program again, with a network (`n`) or mounts (`m`) of its own.
#[cfg(unix)]
fn again_in_namespace(kind: char, arguments: &[&str]) -> Result<()> {
    // SAFETY: `geteuid` has no preconditions.
    let as_root = if unsafe { libc::geteuid() } == 0 { "" } else { "r" };
    succeed(Command::new("unshare").arg(format!("-{as_root}{kind}")).arg(std::env::current_exe()?).args(arguments))
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace().join("target"), |folder| workspace().join(folder))
}

fn binary() -> PathBuf {
    target().join("release/twiceshy")
}

fn build() -> Result<()> {
    succeed(cargo().args(["build", "--release", "--locked"]))
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // What `cargo run` sets for xtask itself would make build scripts run again.
    for (name, _) in std::env::vars_os().filter(|(name, _)| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
    }) {
        cargo.env_remove(name);
    }
    cargo.current_dir(workspace());
    cargo
}

fn succeed(command: &mut Command) -> Result<()> {
    ensure!(command.status().with_context(|| format!("cannot run {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}

/// Installs one pinned package under `target/`, without running its scripts, and returns its `node_modules`.
fn npm_install(package: &str) -> Result<PathBuf> {
    let folder = target().join("npm").join(package.replace(['/', '@'], "_"));
    if !folder.join("installed").exists() {
        std::fs::create_dir_all(&folder)?;
        succeed(
            Command::new("npm")
                .args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"])
                .arg(&folder)
                .arg(package),
        )?;
        std::fs::write(folder.join("installed"), "")?;
    }
    Ok(folder.join("node_modules"))
}

/// Installs pinned packages into an environment under `target/`, and returns its `bin`.
fn pip_install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let environment = target().join(name);
    let (python, receipt) = (environment.join("bin/python"), environment.join(packages.concat()));
    if !receipt.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        succeed(Command::new(&python).args(["-m", "pip", "install", "--quiet"]).args(packages))?;
        std::fs::write(receipt, "")?;
    }
    Ok(environment.join("bin"))
}

fn on_path(program: &str) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|candidate| candidate.is_file())
        .with_context(|| format!("{program} is not on PATH"))
}

/// Collects the targets that were missed, so that every figure is printed before the run fails.
#[derive(Default)]
struct Targets(Vec<String>);

impl Targets {
    fn check(&mut self, is_met: bool, figure: String) {
        println!("{} {figure}", if is_met { "  ok    " } else { "  MISSED" });
        self.0.extend((!is_met).then_some(figure));
    }

    fn finish(self) -> Result<()> {
        ensure!(self.0.is_empty(), "missed: {}", self.0.join("; "));
        Ok(())
    }
}
