//! The npm package. Its command is the binary itself, so it needs no script and no Node to run.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::json;

use super::{LICENSE, Packed, SUMMARY, read, tarball};

pub(super) fn pack(binary: &Path, version: &str) -> Result<Packed> {
    let (os, cpu) = platform(OS, ARCH)?;
    let manifest = json!({
        "name": "twiceshy",
        "version": version,
        "description": SUMMARY,
        "license": LICENSE,
        // Each system's package has this name and version, and a registry would keep only the first.
        "private": true,
        "bin": { "twiceshy": format!("bin/twiceshy{EXE_SUFFIX}") },
        "os": [os],
        "cpu": [cpu],
    });
    let texts = [
        ("package.json".into(), format!("{manifest:#}\n")),
        ("LICENSE".into(), read("LICENSE")?),
        ("README.md".into(), read("README.md")?),
    ];
    tarball(format!("twiceshy-{version}-{ARCH}-{OS}-npm.tgz"), "package", binary, &texts)
}

/// Node's `process.platform` and `process.arch`.
fn platform(os: &str, arch: &str) -> Result<(&'static str, &'static str)> {
    Ok(match (os, arch) {
        ("linux", "x86_64") => ("linux", "x64"),
        ("linux", "aarch64") => ("linux", "arm64"),
        ("macos", "x86_64") => ("darwin", "x64"),
        ("macos", "aarch64") => ("darwin", "arm64"),
        ("windows", "x86_64") => ("win32", "x64"),
        _ => bail!("there is no npm package for {os} on {arch}"),
    })
}
