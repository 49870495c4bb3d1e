//! Builds what a release ships for this machine, into `target/release-files`.

mod archive;
mod npm;
mod wheel;

use std::env::consts::{EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ring::digest::{SHA256, digest};

use crate::{succeed, target, workspace};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str = "Correct your coding agent once, and it never repeats the mistake.";
const LICENSE: &str = env!("CARGO_PKG_LICENSE");
const OLDEST_MACOS: u32 = 11;

/// The three files that carry one binary.
pub(crate) struct Packages {
    pub archive: PathBuf,
    pub npm: PathBuf,
    pub wheel: PathBuf,
}

pub(crate) fn run() -> Result<()> {
    let Packages { archive, npm, wheel } = pack(&build()?, VERSION, &target().join("release-files"))?;
    [archive, npm, wheel].iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}

/// Returns the shipped binary. It is linked statically where the system allows, so that it loads no libraries.
pub(crate) fn build() -> Result<PathBuf> {
    let host = stdout(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let flags = match OS {
        // `build.rs` says why the binary has a fixed address.
        "linux" => "-C target-feature=+crt-static -C relocation-model=static",
        "windows" => "-C target-feature=+crt-static",
        _ => "",
    };
    // With a target named, the flags do not reach build scripts and macros.
    let mut cargo = crate::cargo();
    cargo.args(["build", "--locked", "--bin", "twiceshy", "--profile", "dist", "--target", host.trim()]);
    // Without the variable, the C parts would ask for the macOS of the machine that builds them.
    succeed(cargo.env("RUSTFLAGS", flags).env("MACOSX_DEPLOYMENT_TARGET", format!("{OLDEST_MACOS}.0")))?;
    Ok(target().join(host.trim()).join(format!("dist/twiceshy{EXE_SUFFIX}")))
}

/// Writes the packages into `folder`, with their checksums and the install script.
pub(crate) fn pack(binary: &Path, version: &str, folder: &Path) -> Result<Packages> {
    fs::create_dir_all(folder)?;
    let mut checksums = String::new();
    let mut save = |file: Packed| {
        let checksum: String = digest(&SHA256, &file.bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        checksums += &format!("{checksum}  {}\n", file.name);
        let path = folder.join(file.name);
        fs::write(&path, file.bytes).map(|()| path)
    };
    let packages = Packages {
        archive: save(archive::pack(binary, version)?)?,
        npm: save(npm::pack(binary, version)?)?,
        wheel: save(wheel::pack(binary, version)?)?,
    };
    fs::write(folder.join("SHA256SUMS"), checksums)?;
    fs::write(folder.join("install.sh"), read("install.sh")?)?;
    Ok(packages)
}

struct Packed {
    name: String,
    bytes: Vec<u8>,
}

/// A compressed tar file of one folder, which has the binary in `bin`, and these texts.
fn tarball(name: String, folder: &str, binary: &Path, texts: &[(String, String)]) -> Result<Packed> {
    let scratch = tempfile::tempdir()?;
    let place = |path: &str| {
        let path = scratch.path().join(folder).join(path);
        fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).map(|()| path)
    };
    texts.iter().try_for_each(|(path, text)| fs::write(place(path)?, text))?;
    fs::copy(binary, place(&format!("bin/twiceshy{EXE_SUFFIX}"))?)?;
    // The variable keeps macOS from adding a `._` file beside each one.
    succeed(
        Command::new("tar").args(["-czf", &name, folder]).env("COPYFILE_DISABLE", "1").current_dir(scratch.path()),
    )?;
    Ok(Packed { bytes: fs::read(scratch.path().join(&name))?, name })
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(workspace().join(path)).with_context(|| format!("cannot read {path}"))
}

fn stdout(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
