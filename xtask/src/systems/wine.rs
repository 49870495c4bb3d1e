//! Builds for Windows, and runs tests under Wine, in a prefix of its own and with a cleared environment.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::needs;
use crate::tools::{cargo, on_path, succeed, target, workspace};

/// Releases are built for MSVC, whose tools do not run elsewhere. No Rust code here differs between the two.
const WINDOWS: &str = "x86_64-pc-windows-gnu";
const WINDOWS_COMPILER: &str = "x86_64-w64-mingw32-gcc";
/// Without git, these crates' own tests run, besides those of the binary.
const CRATES: [&str; 3] = ["twiceshy-system", "twiceshy-store", "twiceshy-update"];
/// Parts of the names of the tests that run without git. The demo is one of the hook's.
const TESTS: [&str; 7] = ["hook::", "last_resort::", "bad_input::", "windows::", "files::", "outbox::", "swap::"];
/// Those among them that need git after all.
const NEED_GIT: [&str; 2] = ["also_in_a_worktree", "only_on_its_branches"];
/// The tests that are left out also with git. The GitHub job for Windows reads this file too.
const SKIPPED: &str = include_str!("skipped_on_windows.txt");

/// `git` is a folder with `bin/git.exe` and `bin/sh.exe`. `chosen` are parts of the names of the tests to run.
pub(crate) fn run(git: Option<&Path>, chosen: &[&str]) -> Result<()> {
    on_path(WINDOWS_COMPILER).context("building for Windows needs mingw-w64")?;
    on_path("wine").context("running the tests for Windows needs Wine")?;
    let folder = target().join("wine");
    let runner = runner(&folder, git)?;
    create_prefix(&folder, &runner)?;

    let mut test = cargo();
    test.args(["test", "--locked", "--no-fail-fast", "--target", WINDOWS]);
    test.args(["--config", &format!("target.{WINDOWS}.runner = {}", json!(runner))]);
    let (usual, skipped): (&[&str], Vec<&str>) = if git.is_some() {
        test.args(["--workspace", "--exclude=xtask", "--tests"]);
        (&[], SKIPPED.lines().filter(|line| line.starts_with(char::is_lowercase)).collect())
    } else {
        test.args(["--package=twiceshy", "--test=cli", "--lib"]).args(CRATES.map(|name| format!("--package={name}")));
        (&TESTS, NEED_GIT.into())
    };
    test.arg("--");
    if chosen.is_empty() {
        test.args(usual).args(skipped.iter().map(|name| format!("--skip={name}")));
    }
    succeed(test.args(chosen)).with_context(|| needs(WINDOWS))
}

/// The words that go before a Windows program.
fn runner(folder: &Path, git: Option<&Path>) -> Result<Vec<String>> {
    let (folder, path) = (folder.display(), std::env::var("PATH").unwrap_or_default());
    let mut places = vec![format!("HOME={folder}"), format!("WINEPREFIX={folder}/prefix"), format!("PATH={path}")];
    // The snapshots' library would ask cargo, which is no Windows program.
    places.push(format!("INSTA_WORKSPACE_ROOT={}", in_wine(workspace())?));
    if let Some(git) = git {
        for program in ["bin/git.exe", "bin/sh.exe"] {
            ensure!(git.join(program).is_file(), "{} has no {program}", git.display());
        }
        places.push(format!("WINEPATH={}", in_wine(&git.join("bin"))?));
    }
    // Wine would offer to download .NET and a browser, and start a debugger at each crash that a test causes.
    // It reads file names in the locale's encoding.
    let settings = ["WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe=", "WINEDEBUG=-all", "LC_ALL=C.UTF-8", "wine"];
    Ok(["env", "-i"].map(String::from).into_iter().chain(places).chain(settings.map(String::from)).collect())
}

fn in_wine(path: &Path) -> Result<String> {
    Ok(format!("Z:{}", std::path::absolute(path)?.display()).replace('/', "\\"))
}

fn create_prefix(folder: &Path, runner: &[String]) -> Result<()> {
    let system = folder.join("prefix/drive_c/windows/system32");
    let compile = |flag: &str, source: &str, made: &Path| {
        let source = workspace().join("xtask/src/systems").join(source);
        succeed(Command::new(WINDOWS_COMPILER).arg(flag).arg(source).arg("-o").arg(made))
    };
    let random = system.join("bcryptprimitives.dll");
    if !random.exists() {
        std::fs::create_dir_all(folder)?;
        succeed(Command::new(&runner[0]).args(&runner[1..]).args(["wineboot", "--init"]))?;
    }
    // A newer Wine has just put its own there.
    if !random.exists() {
        compile("-shared", "process_prng.c", &random)?;
    }
    compile("-municode", "powershell.c", &system.join("WindowsPowerShell/v1.0/powershell.exe"))
}
