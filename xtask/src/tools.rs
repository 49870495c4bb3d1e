//! Where things are in the workspace, and the outside programs that the tasks run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What a process gets for itself alone.
pub(crate) enum Namespace {
    Network,
    Mounts,
}

/// Runs xtask again with these arguments, in a new Linux namespace.
#[cfg(unix)]
pub(crate) fn rerun_in(namespace: Namespace, arguments: &[&str]) -> Result<()> {
    let mut unshare = Command::new("unshare");
    // SAFETY: `geteuid` has no preconditions.
    if unsafe { libc::geteuid() } != 0 {
        unshare.arg("--map-root-user");
    }
    unshare.arg(match namespace {
        Namespace::Network => "--net",
        Namespace::Mounts => "--mount",
    });
    succeed(unshare.arg(std::env::current_exe()?).args(arguments))
}

pub(crate) fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

pub(crate) fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace().join("target"), |folder| workspace().join(folder))
}

pub(crate) fn binary() -> PathBuf {
    target().join("release/twiceshy")
}

pub(crate) fn build() -> Result<()> {
    succeed(cargo().args(["build", "--release", "--locked"]))
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // The variables that `cargo run` sets for xtask itself would make build scripts run again.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(workspace());
    cargo
}

pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    ensure!(command.status().with_context(|| format!("cannot run {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}

/// Installs one pinned package under `target/`, without running its scripts, and returns its `node_modules`.
pub(crate) fn npm_install(package: &str) -> Result<PathBuf> {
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
pub(crate) fn pip_install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let environment = target().join(name);
    let (python, receipt) = (environment.join("bin/python"), environment.join(packages.concat()));
    if !receipt.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        succeed(Command::new(&python).args(["-m", "pip", "install", "--quiet"]).args(packages))?;
        std::fs::write(receipt, "")?;
    }
    Ok(environment.join("bin"))
}

pub(crate) fn on_path(program: &str) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|candidate| candidate.is_file())
        .with_context(|| format!("{program} is not on PATH"))
}
