//! Finds the newest release in a list in GitHub's format, and downloads it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use semver::Version;
use serde::Deserialize;
use twiceshy_system::net;

use crate::archive::{self, CHECKSUMS};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: u32 = 5;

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

impl Release {
    pub(crate) fn newest(url: &str) -> Result<Option<Self>> {
        let listing = serde_json::from_str(&get_text(url)?).ok();
        Ok(Self::newest_in(listing.with_context(|| format!("{url} is no list of releases in GitHub's format"))?))
    }

    /// Drafts, pre-releases and tags that are not versions are passed over.
    fn newest_in(listing: Listing) -> Option<Self> {
        let listed = match listing {
            Listing::Many(all) => all,
            Listing::One(one) => vec![one],
        };
        let published = listed.into_iter().filter(|listed| !listed.draft && !listed.prerelease);
        let releases = published.filter_map(|listed| {
            Some(Self { version: listed.tag_name.trim_start_matches('v').parse().ok()?, assets: listed.assets })
        });
        releases.filter(|release| release.version.pre.is_empty()).max_by(|a, b| a.version.cmp(&b.version))
    }

    /// Downloads the release into `scratch`, verifies it with `key`, and returns the bytes of its binary.
    pub(crate) fn fetch(&self, key: &str, scratch: &Path, progress: &dyn Fn(u64, u64)) -> Result<Vec<u8>> {
        let key = archive::public_key(key)?;
        let url = self.url_of(&archive::name(&self.version))?;
        let checksums = get_text(self.url_of(CHECKSUMS)?)?;
        let signature = get_text(self.url_of(&format!("{CHECKSUMS}.minisig"))?)?;
        let checksum = archive::signed_checksum(&checksums, &signature, &key, &self.version)?;
        let file = scratch.join("archive");
        net::download(url, &file, None, progress)?;
        archive::verified_binary(&file, url, checksum, &self.version)
    }

    fn url_of(&self, name: &str) -> Result<&str> {
        let asset = self.assets.iter().find(|asset| asset.name == name);
        Ok(&asset.with_context(|| format!("the release {} has no {name}", self.version))?.browser_download_url)
    }
}

fn get_text(url: &str) -> Result<String> {
    let get = || net::agent(url, TIMEOUT, MAX_REDIRECTS).get(url).call()?.body_mut().read_to_string();
    get().with_context(|| format!("cannot get {url}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn newest(listing: Value) -> Option<String> {
        Release::newest_in(serde_json::from_value(listing).unwrap()).map(|release| release.version.to_string())
    }

    #[test]
    fn the_highest_version_is_chosen_wherever_it_is_listed() {
        let listing = json!([{ "tag_name": "v1.9.0" }, { "tag_name": "1.10.0" }, { "tag_name": "v1.2.0" }]);
        assert_eq!(newest(listing).unwrap(), "1.10.0");
        assert_eq!(newest(json!({ "tag_name": "v2.0.0" })).unwrap(), "2.0.0");
    }

    #[test]
    fn drafts_prereleases_and_other_tags_are_passed_over() {
        let listing = json!([
            { "tag_name": "v5.0.0", "draft": true },
            { "tag_name": "v4.0.0", "prerelease": true },
            { "tag_name": "v3.0.0-rc.1" },
            { "tag_name": "nightly" },
        ]);
        assert_eq!(newest(listing), None);
    }
}
