//! Lints the workspace for the systems that it is not being built on.

pub(crate) mod wine;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::tools::{self, cargo, succeed};

const MACOS: &str = "aarch64-apple-darwin";
const WINDOWS: &str = "x86_64-pc-windows-msvc";
/// A build script for MSVC looks for the library that it asked for.
const ARCHIVER: &str = "#!/bin/sh\nfor word; do case $word in -out:*) : >\"${word#-out:}\" ;; esac; done\n";

pub(crate) fn lint(only: &[&str]) -> Result<()> {
    match only {
        [] => lint_for(MACOS).and_then(|()| lint_for(WINDOWS)),
        ["macos"] => lint_for(MACOS),
        ["windows"] => lint_for(WINDOWS),
        _ => bail!("the systems are `macos` and `windows`"),
    }
}

/// A lint links nothing, and no Rust is generated from the dependencies' C. So neither system's C tools are needed.
fn lint_for(target: &str) -> Result<()> {
    let mut clippy = cargo();
    clippy.args(["clippy", "--locked", "--workspace", "--all-targets", "--keep-going", "--target", target]);
    clippy.env(format!("CC_{target}"), "true").env(format!("AR_{target}"), idle_archiver()?);
    succeed(clippy.args(["--", "-D", "warnings"])).with_context(|| needs(target))
}

fn idle_archiver() -> Result<PathBuf> {
    let script = tools::target().join("idle-archiver");
    fs::create_dir_all(tools::target())?;
    fs::write(&script, ARCHIVER)?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    Ok(script)
}

fn needs(target: &str) -> String {
    format!("the check for {target} failed; if `core` was not found, run `rustup target add {target}`")
}
