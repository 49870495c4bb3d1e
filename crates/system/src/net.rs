//! The only code that opens a connection. No hook calls it.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use ring::digest;
use twiceshy_core::Error;
use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// One request of a download ends after this long. If it brought anything, the download goes on in a new one.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;
const MAX_REDIRECTS: u32 = 5;

/// An HTTP client that trusts the system's root certificates, so that it works behind a company's proxy.
pub fn agent(timeout: Duration, redirects: u32) -> ureq::Agent {
    #[expect(deprecated, reason = "the other provider takes minutes to build")]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = ureq::Agent::config_builder().tls_config(tls).max_redirects(redirects);
    config.timeout_connect(Some(CONNECT_TIMEOUT)).timeout_global(Some(timeout)).build().new_agent()
}

/// The checksum that a model hub announces for a large file.
pub fn announced_sha256(url: &str) -> Result<Option<String>> {
    let response = agent(CONNECT_TIMEOUT, 0).head(url).call();
    let response = response.map_err(|error| Error::system(format!("cannot get {url}: {error}")))?;
    for name in ["x-linked-etag", "etag"] {
        let Some(Ok(tag)) = response.headers().get(name).map(|value| value.to_str()) else { continue };
        let tag = tag.trim_start_matches("W/").trim_matches('"');
        // A tag of another length is not a SHA-256.
        if tag.len() == 64 {
            return Ok(Some(tag.to_owned()));
        }
    }
    Ok(None)
}

pub fn sha256(mut input: impl Read) -> Result<String> {
    let (mut context, mut buffer) = (digest::Context::new(&digest::SHA256), vec![0; 256 << 10]);
    while let read @ 1.. = input.read(&mut buffer)? {
        context.update(&buffer[..read]);
    }
    Ok(context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// `target` appears only once it is whole. What an earlier try left beside it is not fetched again.
/// `progress` is told of the total and of the bytes so far.
pub fn download(url: &str, target: &Path, checksum: Option<&str>, progress: &dyn Fn(u64, u64)) -> Result<()> {
    let part = target.with_added_extension("part");
    let length = || fs::metadata(&part).map_or(0, |metadata| metadata.len());
    // Without a checksum there is no telling whether two pieces belong to one file.
    let mut offset = if checksum.is_some() { length() } else { 0 };
    while let Err(error) = fetch(url, &part, offset, progress) {
        if length() <= offset {
            return Err(error.context(Error::system(format!("cannot download {url}"))));
        }
        offset = length();
    }
    if let Some(wanted) = checksum {
        let found = sha256(File::open(&part)?)?;
        if !found.eq_ignore_ascii_case(wanted) {
            fs::remove_file(&part)?;
            bail!(Error::system(format!("{url} has the checksum {found} and not {wanted}, so it was thrown away")));
        }
    }
    Ok(fs::rename(&part, target)?)
}

/// Makes one request, and appends to `part` from `offset`. A server that ignores the range starts the file again.
fn fetch(url: &str, part: &Path, offset: u64, progress: &dyn Fn(u64, u64)) -> Result<()> {
    let request = agent(REQUEST_TIMEOUT, MAX_REDIRECTS).get(url);
    let request = if offset > 0 { request.header("range", format!("bytes={offset}-")) } else { request };
    let response = match request.call() {
        // There is nothing past the offset.
        Err(ureq::Error::StatusCode(416)) => return Ok(()),
        other => other?,
    };
    let mut done = if response.status() == 206 { offset } else { 0 };
    let total = response.body().content_length().map_or(0, |length| done + length);
    let mut file = OpenOptions::new().create(true).append(true).open(part)?;
    file.set_len(done)?;
    let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 256 << 10]);
    while let read @ 1.. = body.read(&mut buffer)? {
        done += read as u64;
        ensure!(done.max(total) <= MAX_DOWNLOAD_BYTES, "it is larger than the limit of 2 GiB");
        file.write_all(&buffer[..read])?;
        progress(total, done);
    }
    Ok(())
}
