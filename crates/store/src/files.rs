//! Writes that a kill or a full disk cannot leave half done.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail};
use twiceshy_core::{Error, text};

/// Replaces the file in one step. A symlink stays a symlink, and the file keeps its permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside(path, bytes, true).with_context(|| format!("cannot write {}", path.display()))
}

/// The same for text that was read with its line ends made plain.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    let keeps_crlf = fs::read(path).is_ok_and(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n"));
    replace(path, if keeps_crlf { text.replace('\n', "\r\n") } else { text.to_owned() }.as_bytes())
}

/// The same without waiting for the disk, for files that can be made again.
pub fn replace_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_beside(path, bytes, false)
}

const DRAFT_PREFIX: &str = ".twiceshy-";

pub(crate) fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX))
}

fn write_beside(path: &Path, bytes: &[u8], durable: bool) -> io::Result<()> {
    let target = fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|link| path.with_file_name(link)))
        .unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).suffix(".tmp").make_in(folder, create)?;
    if let Ok(existing) = fs::metadata(&target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    if durable {
        draft.as_file().sync_data()?;
    }
    draft.persist(&target).map(drop).map_err(|error| error.error)
}

/// Adds one line in a single write, so that writers never interleave. The line end in front of it closes a torn line.
pub fn append_line(file: &mut File, line: &[u8]) -> io::Result<()> {
    file.write_all(&[b"\n", line, b"\n"].concat())
}

pub fn open_for_append(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).open(path)
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// A JSON object with a `version`. `None` if it is missing or damaged, and an error if it is newer than `known`.
pub fn read_versioned<T: serde::de::DeserializeOwned>(path: &Path, known: u32) -> Result<Option<T>> {
    let value: serde_json::Value =
        serde_json::from_slice(&read_if_present(path)?.unwrap_or_default()).unwrap_or_default();
    require_known(path, value["version"].as_u64().unwrap_or(0), known)?;
    Ok(serde_json::from_value(value).ok())
}

pub fn require_known(path: &Path, version: u64, known: u32) -> Result<()> {
    if version > known.into() {
        bail!(Error::too_new(format!("{} has format {version}, which is newer than this twiceshy", path.display())));
    }
    Ok(())
}

/// A file that a person may have saved, in any usual encoding and with any line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let describe = || format!("cannot read {}", path.display());
    text::decode(&fs::read(path).with_context(describe)?).with_context(describe)
}

/// The entries of a folder by name; none if it is missing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Holds an exclusive lock until it is dropped, or the process dies.
pub fn lock(path: &Path) -> Result<File> {
    let file = open_for_append(path).with_context(|| format!("cannot open {}", path.display()))?;
    file.lock().with_context(|| format!("cannot lock {}", path.display()))?;
    Ok(file)
}

/// Text from outside, made safe as one file name. Ordinary ids stay readable.
pub fn safe_name(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    match !name.is_empty() && name.len() <= 80 && name.chars().all(is_plain) {
        true => name.to_owned(),
        false => {
            format!("{}~{}", name.chars().filter(|&c| is_plain(c)).take(24).collect::<String>(), text::digest(name))
        }
    }
}

/// Changes whenever the file is written or replaced.
pub fn stamp(metadata: &fs::Metadata) -> [u64; 3] {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        metadata.ino() ^ (metadata.ctime_nsec() as u64) << 32
    };
    #[cfg(not(unix))]
    let identity = 0;
    [modified.as_nanos() as u64, metadata.len(), identity]
}
