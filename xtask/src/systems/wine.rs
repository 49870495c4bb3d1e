//! Builds for Windows, and runs tests under Wine, in a prefix of its own and with a cleared environment.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::{WINDOWS, WINDOWS_COMPILER, needs, require_windows_compiler};
use crate::tools::{cargo, on_path, succeed, target, workspace};

/// The crates whose own tests run, besides those of the binary.
const CRATES: [&str; 3] = ["twiceshy-system", "twiceshy-store", "twiceshy-update"];
/// Parts of the names of the tests to run. The demo is one of the hook's.
const TESTS: [&str; 7] = ["hook::", "last_resort::", "bad_input::", "windows::", "files::", "outbox::", "swap::"];
/// These run git, which Wine does not have.
const SKIPPED: [&str; 2] = ["also_in_a_worktree", "only_on_its_branches"];

/// `chosen` are parts of the names of other tests to run.
pub(crate) fn run(chosen: &[&str]) -> Result<()> {
    require_windows_compiler()?;
    on_path("wine").context("running the tests for Windows needs Wine")?;
    let folder = target().join("wine");
    let runner = runner(&folder);
    create_prefix(&folder, &runner)?;

    let mut test = cargo();
    test.args(["test", "--locked", "--no-fail-fast", "--target", WINDOWS]);
    test.args(["--config", &format!("target.{WINDOWS}.runner = {}", json!(runner))]);
    test.args(["--package=twiceshy", "--test=cli", "--lib"]).args(CRATES.map(|name| format!("--package={name}")));
    test.arg("--");
    if chosen.is_empty() {
        test.args(TESTS).args(SKIPPED.map(|name| format!("--skip={name}")));
    }
    succeed(test.args(chosen)).with_context(|| needs(WINDOWS))
}

/// The words that go before a Windows program.
fn runner(folder: &Path) -> Vec<String> {
    let (folder, path) = (folder.display(), std::env::var("PATH").unwrap_or_default());
    let places = [format!("HOME={folder}"), format!("WINEPREFIX={folder}/prefix"), format!("PATH={path}")];
    // Wine would offer to download .NET and a browser. It reads file names in the locale's encoding.
    let settings = ["WINEDLLOVERRIDES=mscoree,mshtml=", "WINEDEBUG=-all", "LC_ALL=C.UTF-8", "wine"];
    ["env", "-i"].map(String::from).into_iter().chain(places).chain(settings.map(String::from)).collect()
}

fn create_prefix(folder: &Path, runner: &[String]) -> Result<()> {
    let random = folder.join("prefix/drive_c/windows/system32/bcryptprimitives.dll");
    if !random.exists() {
        std::fs::create_dir_all(folder)?;
        succeed(Command::new(&runner[0]).args(&runner[1..]).args(["wineboot", "--init"]))?;
    }
    // A newer Wine has just put its own there.
    if !random.exists() {
        let source = workspace().join("xtask/src/systems/process_prng.c");
        succeed(Command::new(WINDOWS_COMPILER).arg("-shared").arg(source).arg("-o").arg(random))?;
    }
    Ok(())
}
