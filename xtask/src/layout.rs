//! Writes the linker script that puts the functions of a passing call side by side. Out of date, it only helps less.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use anyhow::Result;

use crate::sandbox::{Sandbox, bash, output};

const COMMAND: &str = "cd web && pnpm test --run 2>&1 | tail -n 20 && git status --short";
/// A name that more functions than this share is a generic's. Its copies come after the rest, since most of them are never run.
const MAX_NAMESAKES: usize = 3;

pub(crate) fn run() -> Result<()> {
    crate::succeed(crate::cargo().args([
        "rustc",
        "--release",
        "--locked",
        "--bin",
        "twiceshy",
        "--",
        "-C",
        "strip=none",
    ]))?;
    let mut namesakes = HashMap::<String, usize>::new();
    let symbols = output(Command::new("nm").args(["--defined-only", "--just-symbols"]).arg(crate::binary()), "")?;
    symbols.lines().for_each(|symbol| *namesakes.entry(pattern(symbol)).or_default() += 1);

    let (sandbox, mut called) = (Sandbox::new()?, BTreeSet::new());
    sandbox.twiceshy(&["teach", "Use pnpm, not npm."])?;
    let profile = sandbox.path("profile");
    for event in ["PreToolUse", "PostToolUse"] {
        // The first call builds the index.
        sandbox.hook(event, "profile", bash(COMMAND))?;
        let mut valgrind = sandbox.command(crate::on_path("valgrind")?);
        valgrind.args([
            "--tool=callgrind",
            "--demangle=no",
            "--compress-strings=no",
            &format!("--callgrind-out-file={}", profile.display()),
        ]);
        output(
            valgrind.arg(crate::binary()).args(["hook", "claude-code"]),
            &sandbox.payload(event, "profile", bash(COMMAND)),
        )?;
        let names = std::fs::read_to_string(&profile)?;
        called.extend(
            names
                .lines()
                .filter_map(|line| line.strip_prefix("fn="))
                .map(pattern)
                .filter(|name| namesakes.contains_key(name)),
        );
    }
    let (generic, own): (Vec<&String>, Vec<&String>) = called.iter().partition(|name| namesakes[*name] > MAX_NAMESAKES);
    let sections = |names: &[&String]| names.iter().map(|name| format!("    .text*.{name}\n")).collect::<String>();
    let script = format!(
        "/* Written by `cargo xtask layout`. */\nSECTIONS {{ .text.hot : {{\n  *(\n{}  )\n  *(\n{}  )\n}} }} INSERT BEFORE .text;\n",
        sections(&own),
        sections(&generic)
    );
    Ok(std::fs::write(crate::workspace().join("src/platform/hot.ld"), script)?)
}

/// The symbol without the hashes that change from one build to the next.
fn pattern(symbol: &str) -> String {
    let symbol = symbol.split('\'').next().unwrap_or_default().split(".llvm.").next().unwrap_or_default();
    if let Some((path, _)) = symbol.rsplit_once("17h").filter(|_| symbol.starts_with("_ZN")) {
        return format!("{path}17h*");
    }
    let mut parts = symbol.split("Cs");
    let first = parts.next().unwrap_or_default().to_owned();
    match symbol.starts_with("_R") {
        true => {
            parts.fold(first, |all, part| format!("{all}Cs*_{}", part.split_once('_').map_or(part, |(_, rest)| rest)))
                + "*"
        }
        false => symbol.to_owned(),
    }
}
