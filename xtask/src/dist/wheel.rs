//! The Python wheel. It has the binary as a script, which installers put on `PATH` as it is.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{LICENSE, OLDEST_MACOS, Packed, SUMMARY, read};

const PROGRAM: u32 = 0o755;
const TEXT: u32 = 0o644;

pub(super) fn pack(binary: &Path, version: &str) -> Result<Packed> {
    let (version, platforms) = (python_version(version)?, platforms(OS, ARCH)?);
    let (name, readme) = (format!("twiceshy-{version}"), read("README.md")?);
    let metadata = format!(
        "Metadata-Version: 2.4\nName: twiceshy\nVersion: {version}\nSummary: {SUMMARY}\n\
         License-Expression: {LICENSE}\nLicense-File: LICENSE\nDescription-Content-Type: text/markdown\n\n{readme}"
    );
    let tags: String = platforms.iter().map(|platform| format!("Tag: py3-none-{platform}\n")).collect();
    let wheel = format!("Wheel-Version: 1.0\nGenerator: twiceshy-xtask\nRoot-Is-Purelib: false\n{tags}");
    let mut files = vec![
        (format!("{name}.data/scripts/twiceshy{EXE_SUFFIX}"), PROGRAM, fs::read(binary)?),
        (format!("{name}.dist-info/METADATA"), TEXT, metadata.into()),
        (format!("{name}.dist-info/WHEEL"), TEXT, wheel.into()),
        (format!("{name}.dist-info/licenses/LICENSE"), TEXT, read("LICENSE")?.into()),
    ];
    let record: String = files.iter().map(|(path, _, bytes)| record_line(path, bytes)).collect();
    files.push((format!("{name}.dist-info/RECORD"), TEXT, format!("{record}{name}.dist-info/RECORD,,\n").into()));

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, mode, bytes) in files {
        zip.start_file(path, SimpleFileOptions::default().unix_permissions(mode))?;
        zip.write_all(&bytes)?;
    }
    Ok(Packed { name: format!("{name}-py3-none-{}.whl", platforms.join(".")), bytes: zip.finish()?.into_inner() })
}

fn record_line(path: &str, bytes: &[u8]) -> String {
    format!("{path},sha256={},{}\n", URL_SAFE_NO_PAD.encode(digest(&SHA256, bytes)), bytes.len())
}

/// Sorted, as a file's name has to have them.
fn platforms(os: &str, arch: &str) -> Result<Vec<String>> {
    Ok(match (os, arch) {
        // The binary is static, so it runs with either C library.
        ("linux", "x86_64" | "aarch64") => {
            ["manylinux2014", "manylinux_2_17", "musllinux_1_1"].map(|system| format!("{system}_{arch}")).into()
        }
        ("macos", "x86_64") => vec![format!("macosx_{OLDEST_MACOS}_0_x86_64")],
        ("macos", "aarch64") => vec![format!("macosx_{OLDEST_MACOS}_0_arm64")],
        ("windows", "x86_64") => vec!["win_amd64".into()],
        _ => bail!("there is no wheel for {os} on {arch}"),
    })
}

/// Python writes `1.0.0-rc.1` as `1.0.0rc1`.
fn python_version(version: &str) -> Result<String> {
    let Some((release, stage)) = version.split_once('-') else { return Ok(version.into()) };
    let short = [("alpha.", "a"), ("beta.", "b"), ("rc.", "rc")]
        .iter()
        .find_map(|(long, short)| Some(format!("{release}{short}{}", stage.strip_prefix(long)?.parse::<u32>().ok()?)));
    short.with_context(|| format!("a wheel cannot have the version {version}: end it in -alpha.N, -beta.N or -rc.N"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prerelease_gets_pythons_spelling_or_is_refused() {
        let spelt = ["1.2.0", "1.2.0-rc.1", "1.2.0-beta.10", "1.2.0-nightly"].map(|own| python_version(own).ok());
        assert_eq!(spelt, [Some("1.2.0".into()), Some("1.2.0rc1".into()), Some("1.2.0b10".into()), None]);
    }

    #[test]
    fn a_record_has_the_digest_in_base64_for_addresses_without_padding() {
        assert_eq!(record_line("a", b""), "a,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n");
    }
}
