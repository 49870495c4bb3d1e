//! Verifies and unpacks a release's archive.
//!
//! The signature covers the list of checksums, and the list covers the archive by a name that has the version in it.
//! So an old archive cannot be passed off as a new release.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use minisign_verify::{PublicKey, Signature};
use semver::Version;
use twiceshy_system::net;

pub(crate) const CHECKSUMS: &str = "SHA256SUMS";
const MAX_BINARY_BYTES: u64 = 256 << 20;

/// The name of the archive for this processor and system.
pub(crate) fn name(version: &Version) -> String {
    format!("twiceshy-{version}-{ARCH}-{OS}.tar.gz")
}

pub(crate) fn public_key(text: &str) -> Result<PublicKey> {
    PublicKey::from_base64(text.trim()).map_err(|error| anyhow!("`public_key` is no minisign key: {error}"))
}

/// The checksum that `list` gives for the archive of `version`, if `key` has signed the list.
pub(crate) fn signed_checksum<'a>(
    list: &'a str,
    signature: &str,
    key: &PublicKey,
    version: &Version,
) -> Result<&'a str> {
    let verified = Signature::decode(signature).and_then(|signature| key.verify(list.as_bytes(), &signature, false));
    if let Err(error) = verified {
        bail!("the signature of the release {version} does not hold ({error}), so nothing was installed");
    }
    let name = name(version);
    let mut entries = list.lines().filter_map(|line| line.split_once(' '));
    let entry = entries.find(|(_, file)| file.trim_start_matches([' ', '*']) == name);
    entry.map(|(checksum, _)| checksum).with_context(|| format!("{CHECKSUMS} does not list {name}"))
}

/// The binary in `archive`, which was downloaded from `url`. Nothing is unpacked unless the checksum is right.
pub(crate) fn verified_binary(archive: &Path, url: &str, checksum: &str, version: &Version) -> Result<Vec<u8>> {
    let found = net::sha256(File::open(archive)?)?;
    ensure!(
        found.eq_ignore_ascii_case(checksum),
        "{url} has the checksum {found} and not {checksum}, so it was thrown away"
    );
    let name = name(version);
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?)).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() && entry.path()?.ends_with(format!("bin/twiceshy{EXE_SUFFIX}")) {
            ensure!(entry.size() <= MAX_BINARY_BYTES, "the binary in {name} is larger than the limit of 256 MiB");
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            return Ok(bytes);
        }
    }
    bail!("{name} holds no bin/twiceshy")
}

#[cfg(test)]
mod tests {
    use minisign::KeyPair;

    use super::*;

    const VERSION: Version = Version::new(2, 0, 0);

    /// The public key of a new pair, and its signature of `list`.
    fn signed(list: &str) -> (PublicKey, String) {
        let keys = KeyPair::generate_unencrypted_keypair().unwrap();
        let signature = minisign::sign(None, &keys.sk, list.as_bytes(), None, None).unwrap();
        (public_key(&keys.pk.to_base64()).unwrap(), signature.into_string())
    }

    /// Packs one file, and unpacks the binary with the archive's true checksum or with another.
    fn unpacked(path: &str, checksum: Option<&str>) -> Result<Vec<u8>> {
        let mut header = tar::Header::new_gnu();
        header.set_size(6);
        let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        builder.append_data(&mut header, path, &b"binary"[..])?;
        let bytes = builder.into_inner()?.finish()?;
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, &bytes)?;
        verified_binary(file.path(), "the address", checksum.unwrap_or(&net::sha256(&bytes[..])?), &VERSION)
    }

    #[test]
    fn a_signed_list_gives_the_checksum_of_this_systems_archive() {
        let list = format!("aaa  twiceshy-2.0.0-other.tar.gz\nbbb *{}\n", name(&VERSION));
        let (key, signature) = signed(&list);
        assert_eq!(signed_checksum(&list, &signature, &key, &VERSION).unwrap(), "bbb");
    }

    #[test]
    fn a_changed_list_another_key_and_a_broken_signature_are_refused() {
        let list = format!("aaa  {}\n", name(&VERSION));
        let ((key, signature), (_, foreign)) = (signed(&list), signed(&list));
        for (list, signature) in [(&list.replace("aaa", "bbb"), &*signature), (&list, &foreign), (&list, "")] {
            let error = signed_checksum(list, signature, &key, &VERSION).unwrap_err();
            assert!(error.to_string().contains("does not hold"), "{error}");
        }
    }

    #[test]
    fn the_signed_list_of_an_older_release_is_refused() {
        let list = format!("aaa  {}\n", name(&Version::new(1, 0, 0)));
        let (key, signature) = signed(&list);
        assert!(signed_checksum(&list, &signature, &key, &VERSION).unwrap_err().to_string().contains("does not list"));
    }

    #[test]
    fn only_an_archive_with_the_right_checksum_is_unpacked() {
        let path = format!("twiceshy-2.0.0/bin/twiceshy{EXE_SUFFIX}");
        assert_eq!(unpacked(&path, None).unwrap(), b"binary");
        assert!(unpacked(&path, Some(&"0".repeat(64))).unwrap_err().to_string().contains("thrown away"));
    }

    #[test]
    fn an_archive_without_the_binary_is_refused() {
        assert!(unpacked("share/twiceshy", None).unwrap_err().to_string().contains("holds no bin/twiceshy"));
    }
}
