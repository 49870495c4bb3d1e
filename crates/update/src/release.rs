//! Releases in GitHub's format. The signature vouches for the checksums, and they for an archive with its version in its name.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use minisign_verify::{PublicKey, Signature};
use semver::Version;
use serde::Deserialize;
use twiceshy_store::net;

const SUMS: &str = "SHA256SUMS";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BINARY_BYTES: u64 = 256 << 20;

pub struct Release {
    pub version: Version,
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    browser_download_url: String,
}

#[derive(Deserialize)]
struct Listed {
    tag_name: String,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    prerelease: bool,
    #[serde(default)]
    assets: Vec<Asset>,
}

/// `…/releases` gives a list, and `…/releases/latest` one.
#[derive(Deserialize)]
#[serde(untagged)]
enum Listing {
    Many(Vec<Listed>),
    One(Listed),
}

fn text(url: &str) -> Result<String> {
    let get = || net::agent(TIMEOUT, 5).get(url).call()?.body_mut().read_to_string();
    get().with_context(|| format!("cannot get {url}"))
}

impl Release {
    pub(crate) fn newest(url: &str) -> Result<Option<Self>> {
        let listed = match serde_json::from_str(&text(url)?)
            .ok()
            .with_context(|| format!("{url} is no list of releases in GitHub's format"))?
        {
            Listing::Many(all) => all,
            Listing::One(one) => vec![one],
        };
        let released = listed.into_iter().filter(|listed| !listed.draft && !listed.prerelease);
        let versioned = released.filter_map(|one| {
            Some(Self { version: one.tag_name.trim_start_matches('v').parse().ok()?, assets: one.assets })
        });
        Ok(versioned.filter(|release| release.version.pre.is_empty()).max_by(|a, b| a.version.cmp(&b.version)))
    }

    fn address(&self, name: &str) -> Result<&str> {
        let asset = self.assets.iter().find(|asset| asset.name == name);
        Ok(&asset.with_context(|| format!("the release {} has no {name}", self.version))?.browser_download_url)
    }

    /// The binary's bytes. Nothing is unpacked before it has been verified.
    pub(crate) fn fetch(&self, key: &str, scratch: &Path, progress: &dyn Fn(u64, u64)) -> Result<Vec<u8>> {
        let key =
            PublicKey::from_base64(key.trim()).map_err(|error| anyhow!("`public_key` is no minisign key: {error}"))?;
        let name = format!("twiceshy-{}-{ARCH}-{OS}.tar.gz", self.version);
        let (address, sums) = (self.address(&name)?, text(self.address(SUMS)?)?);
        Signature::decode(&text(self.address(&format!("{SUMS}.minisig"))?)?)
            .and_then(|signature| key.verify(sums.as_bytes(), &signature, false))
            .map_err(|error| {
                anyhow!(
                    "the signature of the release {} does not hold ({error}), so nothing was installed",
                    self.version
                )
            })?;
        let listed = sums
            .lines()
            .filter_map(|line| line.split_once(' '))
            .find(|(_, file)| file.trim_start_matches([' ', '*']) == name);
        let archive = scratch.join("archive");
        net::download(
            address,
            &archive,
            Some(listed.with_context(|| format!("{SUMS} does not list {name}"))?.0),
            progress,
        )?;

        for entry in tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?)).entries()? {
            let mut entry = entry?;
            if entry.header().entry_type().is_file() && entry.path()?.ends_with(format!("bin/twiceshy{EXE_SUFFIX}")) {
                ensure!(entry.size() <= MAX_BINARY_BYTES, "the binary in {name} is larger than the limit of 256 MiB");
                let mut bytes = Vec::new();
                return Ok(entry.read_to_end(&mut bytes).map(|_| bytes)?);
            }
        }
        Err(anyhow!("{name} holds no bin/twiceshy"))
    }
}
