//! The only code that opens a connection. No hook calls it.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use ring::digest;
use twiceshy_core::Error;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// One request of a download ends after this long. If it brought anything, the download goes on in a new one.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;
const MAX_REDIRECTS: u32 = 5;

/// An HTTP client for `url`. It trusts the system's root certificates, so that it works behind a company's proxy.
pub fn agent(url: &str, timeout: Duration, redirects: u32) -> ureq::Agent {
    #[expect(deprecated, reason = "the other provider takes minutes to build")]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = ureq::Agent::config_builder().tls_config(tls).max_redirects(redirects);
    // A proxy cannot reach this machine's servers, and must not see what is meant for them.
    let config = if is_on_this_machine(url) { config.proxy(None) } else { config };
    config.timeout_connect(Some(CONNECT_TIMEOUT)).timeout_global(Some(timeout)).build().new_agent()
}

fn is_on_this_machine(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// What a server answered, whatever the status.
pub struct Reply {
    pub status: u16,
    pub retry_after: Option<String>,
    pub body: String,
}

pub enum NoReply {
    /// The server took the request, and did not finish its answer in time.
    TimedOut,
    TooLarge,
    Unreachable(String),
}

/// Redirects are not followed, so the key goes to no other server.
pub fn post_json(url: &str, key: Option<&str>, json: &str, timeout: Duration, limit: u64) -> Result<Reply, NoReply> {
    let mut request = agent(url, timeout, 0).post(url).config().http_status_as_error(false).build();
    if let Some(key) = key {
        request = request.header("authorization", format!("Bearer {key}"));
    }
    let exchange = || {
        let mut response = request.content_type("application/json").send(json)?;
        let retry_after = header(&response, "retry-after").map(str::to_owned);
        let body = response.body_mut().with_config().limit(limit).read_to_vec()?;
        Ok(Reply { status: response.status().as_u16(), retry_after, body: String::from_utf8_lossy(&body).into_owned() })
    };
    exchange().map_err(|error| match error {
        ureq::Error::Timeout(ureq::Timeout::Resolve | ureq::Timeout::Connect) => {
            NoReply::Unreachable(error.to_string())
        }
        ureq::Error::Timeout(_) => NoReply::TimedOut,
        ureq::Error::BodyExceedsLimit(_) => NoReply::TooLarge,
        error => NoReply::Unreachable(error.to_string()),
    })
}

fn header<'a>(response: &'a ureq::http::Response<ureq::Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The checksum that a model hub announces for a large file.
///
/// The hub announces it in the redirect to its storage. A redirect without one leads to a renamed repository.
pub fn announced_sha256(url: &str) -> Result<Option<String>> {
    let mut address = url.to_owned();
    for _ in 0..=MAX_REDIRECTS {
        let response = agent(&address, CONNECT_TIMEOUT, 0).head(&address).call();
        let response = response.map_err(|error| Error::system(format!("cannot get {address}: {error}")))?;
        let tags = ["x-linked-etag", "etag"].map(|name| header(&response, name));
        // A tag of another length is not a SHA-256.
        let mut checksums = tags.iter().flatten().map(|tag| tag.trim_start_matches("W/").trim_matches('"'));
        let checksum = checksums.find(|tag| tag.len() == 64);
        match header(&response, "location") {
            Some(location) if response.status().is_redirection() && checksum.is_none() && tags[0].is_none() => {
                address = redirected(&address, location)?;
            }
            _ => return Ok(checksum.map(str::to_owned)),
        }
    }
    bail!(Error::system(format!("{url} is redirected more than {MAX_REDIRECTS} times")))
}

/// The address that a `Location` header names, which may be relative to `from`.
fn redirected(from: &str, location: &str) -> Result<String> {
    let uri: Uri = from.parse()?;
    let (scheme, host) = (uri.scheme_str().unwrap_or("https"), uri.authority().map_or("", |host| host.as_str()));
    if location.starts_with("http://") || location.starts_with("https://") {
        let drops_tls = scheme == "https" && location.starts_with("http://");
        ensure!(!drops_tls, Error::system(format!("{from} is redirected to an address without TLS")));
        return Ok(location.to_owned());
    }
    if location.starts_with("//") {
        return Ok(format!("{scheme}:{location}"));
    }
    let mut path: Vec<&str> = if location.starts_with('/') { Vec::new() } else { uri.path().split('/').collect() };
    path.pop();
    for segment in location.split('/') {
        match segment {
            ".." => path.truncate(path.len().saturating_sub(1).max(1)),
            "." => {}
            _ => path.push(segment),
        }
    }
    Ok(format!("{scheme}://{host}{}", path.join("/")))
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
    let request = agent(url, REQUEST_TIMEOUT, MAX_REDIRECTS).get(url);
    let request = if offset > 0 { request.header("range", format!("bytes={offset}-")) } else { request };
    let response = match request.call() {
        // There is nothing past the offset.
        Err(ureq::Error::StatusCode(416)) => return Ok(()),
        other => other?,
    };
    let mut done = if response.status() == 206 { offset } else { 0 };
    let total = response.body().content_length().map_or(0, |length| done + length);
    // Windows cannot cut a file that is open only for appending.
    let mut file = OpenOptions::new().create(true).write(true).truncate(false).open(part)?;
    file.set_len(done)?;
    file.seek(SeekFrom::Start(done))?;
    let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 256 << 10]);
    while let read @ 1.. = body.read(&mut buffer)? {
        done += read as u64;
        ensure!(done.max(total) <= MAX_DOWNLOAD_BYTES, "it is larger than the limit of 2 GiB");
        file.write_all(&buffer[..read])?;
        progress(total, done);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_this_machine_is_known() {
        for host in ["localhost:80", "LOCALHOST.", "llm.localhost", "127.8.0.1:1", "[::1]:80", "[::ffff:127.0.0.1]"] {
            assert!(is_on_this_machine(&format!("http://{host}/v1")), "{host}");
        }
        for host in ["localhost.example", "127.0.0.1.example", "localhost@example.com", "192.0.2.1"] {
            assert!(!is_on_this_machine(&format!("http://{host}/v1")), "{host}");
        }
    }

    #[test]
    fn a_location_is_relative_to_its_address() {
        let from = "https://hub.example:8/old/m/file?x=1";
        for (location, address) in [
            ("/new/m/file?y", "https://hub.example:8/new/m/file?y"),
            ("../../../new/./file", "https://hub.example:8/new/file"),
            ("other", "https://hub.example:8/old/m/other"),
            ("//mirror.example/file", "https://mirror.example/file"),
            ("https://mirror.example/file", "https://mirror.example/file"),
        ] {
            assert_eq!(redirected(from, location).unwrap(), address);
        }
        assert!(redirected(from, "http://hub.example/file").is_err());
    }
}
