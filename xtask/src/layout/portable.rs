//! Writes the linker script that every release build uses. Out of date, it only helps less.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use anyhow::Result;

use crate::sandbox::output;

/// A name that more functions than this share is a generic's. The copy that ran is named with its hash, which
/// another compiler changes. So all copies follow, after the rest.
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

    let flags = ["--tool=callgrind", "--demangle=no", "--compress-strings=no"];
    let profiles = super::observe(&crate::binary(), &flags, "--callgrind-out-file")?;
    let called = profiles.iter().flat_map(|profile| profile.lines()).filter_map(|line| line.strip_prefix("fn="));
    let (mut first, mut namesakes_too) = (BTreeSet::new(), BTreeSet::new());
    for symbol in called {
        match namesakes.get(&pattern(symbol)) {
            Some(&count) if count > MAX_NAMESAKES => {
                first.insert(format!("{}*", bare(symbol)));
                namesakes_too.insert(pattern(symbol));
            }
            Some(_) => drop(first.insert(pattern(symbol))),
            None => {}
        }
    }
    let sections =
        |names: BTreeSet<String>| names.iter().map(|name| format!("    .text*.{name}\n")).collect::<String>();
    let script = format!(
        "/* Written by `cargo xtask layout`. */\nSECTIONS {{ .text.hot : {{\n  *(\n{}  )\n  *(\n{}  )\n}} }} INSERT BEFORE .text;\n",
        sections(first),
        sections(namesakes_too)
    );
    Ok(std::fs::write(crate::workspace().join("src/platform/hot.ld"), script)?)
}

/// Without what valgrind and LLVM add to it.
fn bare(symbol: &str) -> &str {
    symbol.split('\'').next().unwrap_or_default().split(".llvm.").next().unwrap_or_default()
}

/// The symbol without the hashes that change from one build to the next.
fn pattern(symbol: &str) -> String {
    let symbol = bare(symbol);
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
