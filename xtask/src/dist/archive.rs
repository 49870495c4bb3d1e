//! The archive that `install.sh` and `twiceshy update` read.

use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Packed, SUMMARY, read, stdout, tarball};

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "bash-completion/completions/twiceshy"),
    ("zsh", "zsh/site-functions/_twiceshy"),
    ("fish", "fish/vendor_completions.d/twiceshy.fish"),
    ("powershell", "twiceshy/completions.ps1"),
];

pub(super) fn pack(binary: &Path, version: &str) -> Result<Packed> {
    let home = tempfile::tempdir()?;
    let mut texts = vec![("share/man/man1/twiceshy.1".into(), man_page(&read("docs/commands.md")?, version))];
    for (shell, path) in COMPLETIONS {
        let mut completions = Command::new(binary);
        completions.args(["completions", shell]).env_clear().env("TWICESHY_HOME", home.path()).current_dir(home.path());
        texts.push((format!("share/{path}"), stdout(&mut completions)?));
    }
    for file in ["LICENSE", "README.md"] {
        texts.push((format!("share/doc/twiceshy/{file}"), read(file)?));
    }
    let folder = format!("twiceshy-{version}-{ARCH}-{OS}");
    tarball(format!("{folder}.tar.gz"), &folder, binary, &texts)
}

/// From the command reference, which has only headings and blocks of help.
fn man_page(reference: &str, version: &str) -> String {
    let mut page =
        format!(".TH TWICESHY 1 \"\" \"twiceshy {version}\"\n.SH NAME\ntwiceshy \\- {SUMMARY}\n.SH COMMANDS\n");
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
