//! Lints the workspace for the systems that it is not being built on.

pub(crate) mod wine;

use anyhow::{Context, Result, bail};

use crate::tools::{cargo, on_path, succeed};

const MACOS: &str = "aarch64-apple-darwin";
/// Releases are built for MSVC, whose tools do not run elsewhere. No Rust code here differs between the two.
const WINDOWS: &str = "x86_64-pc-windows-gnu";
const WINDOWS_COMPILER: &str = "x86_64-w64-mingw32-gcc";

pub(crate) fn lint(only: &[&str]) -> Result<()> {
    match only {
        [] => lint_for(MACOS).and_then(|()| lint_for(WINDOWS)),
        ["macos"] => lint_for(MACOS),
        ["windows"] => lint_for(WINDOWS),
        _ => bail!("the systems are `macos` and `windows`"),
    }
}

fn lint_for(target: &str) -> Result<()> {
    let mut clippy = cargo();
    clippy.args(["clippy", "--locked", "--workspace", "--all-targets", "--keep-going", "--target", target]);
    if target == MACOS {
        // A lint links nothing, and no Rust is generated from the dependencies' C. So Apple's SDK is not needed.
        clippy.envs([format!("CC_{target}"), format!("AR_{target}")].map(|tool| (tool, "true")));
    } else {
        // The Wine task needs the real objects, and shares these.
        require_windows_compiler()?;
    }
    succeed(clippy.args(["--", "-D", "warnings"])).with_context(|| needs(target))
}

fn require_windows_compiler() -> Result<()> {
    on_path(WINDOWS_COMPILER).map(drop).context("building for Windows needs mingw-w64")
}

fn needs(target: &str) -> String {
    format!("the check for {target} failed; if `core` was not found, run `rustup target add {target}`")
}
