//! Builds what a release ships for this machine, into `target/release-files`.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{succeed, target, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "bash-completion/completions/twiceshy"),
    ("zsh", "zsh/site-functions/_twiceshy"),
    ("fish", "fish/vendor_completions.d/twiceshy.fish"),
    ("powershell", "twiceshy/completions.ps1"),
];

fn stdout(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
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
    succeed(cargo.env("RUSTFLAGS", flags))?;
    Ok(target().join(host.trim()).join(format!("dist/twiceshy{EXE_SUFFIX}")))
}

pub(crate) fn run() -> Result<()> {
    let (binary, scratch, files) = (build()?, tempfile::tempdir()?, target().join("release-files"));
    let name = format!("twiceshy-{VERSION}-{ARCH}-{OS}");
    let put = |path: &str, text: String| {
        let path = scratch.path().join(&name).join(path);
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        fs::write(path, text)
    };
    let read = |path: &str| fs::read_to_string(workspace().join(path));
    for (shell, path) in COMPLETIONS {
        let mut completions = Command::new(&binary);
        put(
            &format!("share/{path}"),
            stdout(
                completions
                    .args(["completions", shell])
                    .env_clear()
                    .env("TWICESHY_HOME", scratch.path())
                    .current_dir(scratch.path()),
            )?,
        )?;
    }
    put("share/man/man1/twiceshy.1", man_page(&read("docs/commands.md")?))?;
    ["LICENSE", "README.md"].iter().try_for_each(|file| put(&format!("share/doc/twiceshy/{file}"), read(file)?))?;
    fs::create_dir(scratch.path().join(&name).join("bin"))?;
    fs::copy(&binary, scratch.path().join(&name).join(format!("bin/twiceshy{EXE_SUFFIX}")))?;

    let archive = format!("{name}.tar.gz");
    succeed(Command::new("tar").args(["-czf", &archive, &name]).current_dir(scratch.path()))?;
    let bytes = fs::read(scratch.path().join(&archive))?;
    let checksum: String =
        ring::digest::digest(&ring::digest::SHA256, &bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    fs::create_dir_all(&files)?;
    fs::write(files.join(&archive), bytes)?;
    fs::write(files.join("SHA256SUMS"), format!("{checksum}  {archive}\n"))?;
    fs::write(files.join("install.sh"), read("install.sh")?)?;
    println!("{}", files.join(archive).display());
    Ok(())
}

/// From the command reference, which has only headings and blocks of help.
fn man_page(reference: &str) -> String {
    let summary = "correct your coding agent once, and it never repeats the mistake";
    let mut page =
        format!(".TH TWICESHY 1 \"\" \"twiceshy {VERSION}\"\n.SH NAME\ntwiceshy \\- {summary}\n.SH COMMANDS\n");
    for line in reference.lines().skip_while(|line| !line.starts_with("## ")) {
        page += &match line {
            "```text" => ".nf\n".to_owned(),
            "```" => ".fi\n".to_owned(),
            _ if line.starts_with("## ") => format!(".SS {}\n", &line[3..]),
            _ => format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-")),
        };
    }
    page
}
