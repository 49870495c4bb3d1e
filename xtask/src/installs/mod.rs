//! Installs twiceshy in each way that the docs name, uses it, and upgrades it.

mod user;
mod ways;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::dist::{self, Packages, VERSION};
use crate::sandbox::output;
use crate::tools::{self, succeed};
use user::User;
use ways::{Format, WAYS, Way};

const ARCHIVE: &str = "archive";
const GIT: &str = "git";
const NEXT_VERSION: &str = "999.0.0";
const PNPM: &str = "pnpm@10.34.10";
const PYTHON_TOOLS: [&str; 2] = ["uv==0.14.0", "pipx==1.21.8"];

struct Release {
    binary: PathBuf,
    packages: Packages,
}

impl Release {
    fn of(binary: PathBuf, version: &str, folder: &Path) -> Result<Self> {
        Ok(Self { packages: dist::pack(&binary, version, &folder.join(version))?, binary })
    }

    /// A later release. Its binary has a few more bytes at the end, by which it is told from this one.
    fn next(&self, folder: &Path) -> Result<Self> {
        let binary = folder.join("twiceshy");
        fs::copy(&self.binary, &binary)?;
        fs::OpenOptions::new().append(true).open(&binary)?.write_all(NEXT_VERSION.as_bytes())?;
        Self::of(binary, NEXT_VERSION, folder)
    }

    fn file(&self, format: Format) -> &Path {
        match format {
            Format::Npm => &self.packages.npm,
            Format::Wheel => &self.packages.wheel,
        }
    }
}

pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    let (binary, named) = match arguments {
        ["--binary", file, named @ ..] => (Some(fs::canonicalize(file).context("no such binary")?), named),
        named => (None, named),
    };
    let all: Vec<&str> = [ARCHIVE, GIT].into_iter().chain(WAYS.iter().map(|way| way.name)).collect();
    ensure!(named.iter().all(|name| all.contains(name)), "the ways are: {}", all.join(", "));
    let mut failures = 0;
    let mut report = |name: &str, outcome: Result<PathBuf>| match outcome {
        Ok(hook) => println!("ok      {name:13} the hook runs ~/{}", hook.display()),
        Err(error) => {
            failures += 1;
            println!("FAILED  {name:13} {error:#}");
        }
    };
    // Whoever brings a binary wants to wait for no build.
    if named.contains(&GIT) || named.is_empty() && binary.is_none() {
        report(GIT, from_git());
    }
    if named != [GIT] {
        let is_wanted = |name: &str| named.is_empty() || named.contains(&name);
        let (folder, tools) = (tempfile::tempdir()?, package_managers()?);
        let first = Release::of(binary.map_or_else(dist::build, Ok)?, VERSION, folder.path())?;
        let next = first.next(folder.path())?;
        if is_wanted(ARCHIVE) {
            report(ARCHIVE, from_archive(&first));
        }
        for way in WAYS.iter().filter(|way| is_wanted(way.name)) {
            report(way.name, from_package(way, &tools, &first, &next));
        }
    }
    ensure!(failures == 0, "{failures} of the ways failed");
    Ok(())
}

/// The folders that hold them, and Node and Python.
fn package_managers() -> Result<Vec<PathBuf>> {
    let mut folders = vec![tools::pip_install("installers", &PYTHON_TOOLS)?, tools::npm_install(PNPM)?.join(".bin")];
    // A version manager's shim would not find Node from another home.
    let node = output(Command::new("node").args(["--print", "process.execPath"]), "")?;
    for program in [node.trim().into(), tools::on_path("npm")?] {
        folders.extend(program.parent().map(Path::to_owned));
    }
    Ok(folders)
}

fn from_archive(release: &Release) -> Result<PathBuf> {
    let (user, files) = (User::new(&[], "")?, release.packages.archive.parent().context("a file has a folder")?);
    user.types(&format!("sh FILE/install.sh {VERSION} --from FILE"), files)?;
    user.starts_with("twiceshy", files)?;
    user.comes_to_run(&release.binary)
}

/// Builds the last commit from nothing. Given `target`, cargo would install the binary that is there, whatever its age.
fn from_git() -> Result<PathBuf> {
    let (user, address) = (User::new(&[], "")?, format!("file://{}", tools::workspace().display()));
    let (root, mut cargo) = (user.sandbox.home.join(".local"), tools::cargo());
    cargo.args(["install", "--locked", "--git", &address, "twiceshy", "--root"]).arg(&root);
    succeed(cargo.env_remove("CARGO_TARGET_DIR").current_dir(&user.sandbox.project))?;
    user.starts_with("twiceshy", &root)?;
    user.comes_to_run(&root.join("bin/twiceshy"))
}

fn from_package(way: &Way, tools: &[PathBuf], first: &Release, next: &Release) -> Result<PathBuf> {
    let (user, file) = (User::new(tools, way.shell)?, first.file(way.format));
    user.types(&format!("set -e; {}\n{}", way.prepare, way.install), file)?;
    user.starts_with(way.twiceshy, file)?;
    user.comes_to_run(&first.binary)?;

    let refusal = user.types(&format!("! {} update --now 2>&1", way.twiceshy), file)?;
    ensure!(refusal.contains(way.install), "`update` does not name `{}`: {refusal}", way.install);
    user.types(way.install, next.file(way.format))?;
    user.is_protected().context("right after the upgrade")?;
    let hook = user.comes_to_run(&next.binary)?;
    user.is_protected().context("in the new version")?;

    if let Some(sweep) = way.sweep {
        user.types(sweep, file)?;
        user.is_protected().with_context(|| format!("after `{sweep}`"))?;
    }
    user.types(&format!("~/{} uninstall --delete-data --yes", hook.display()), file)?;
    ensure!(!user.sandbox.home.join(".twiceshy/program").exists(), "uninstalling left the copy of the binary");
    Ok(hook)
}
