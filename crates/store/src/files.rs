//! Reading, locking and writing files. A kill or a full disk cannot leave a write half done.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail};
use twiceshy_core::{Error, Millis, text};
use twiceshy_judge::{FileState, MAX_FILE_BYTES};
use twiceshy_system::folders::RealPath;

use crate::clock;

/// Replaces the file in one step. A symlink stays a symlink, and the file keeps its permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside(path, bytes, true).with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`replace`], for text with `\n` line ends. A file that has `\r\n` keeps them.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    let keeps_crlf = fs::read(path).is_ok_and(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n"));
    replace(path, if keeps_crlf { text.replace('\n', "\r\n") } else { text.to_owned() }.as_bytes())
}

/// Like [`replace`], without waiting for the disk. It is for files that can be made again.
pub fn replace_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_beside(path, bytes, false)
}

const DRAFT_PREFIX: &str = ".twiceshy-";

/// Whether this is the temporary file of a write, which a kill may have left behind.
pub fn is_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(DRAFT_PREFIX) && name.ends_with(".tmp")
}

/// Whether this is such a file, and too old for its writer to be still at work.
pub fn is_abandoned_draft(path: &Path) -> bool {
    is_draft(path) && modified(path).is_some_and(|at| clock::now() - at > 60_000)
}

fn write_beside(path: &Path, bytes: &[u8], durable: bool) -> io::Result<()> {
    let target = path
        .real_path()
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
    // It is closed first, because a program that is open for writing cannot be run.
    let mut draft = draft.into_temp_path();
    // On Windows `persist` fails while another process reads the target, and `rename` does not.
    fs::rename(&draft, &target)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Adds one line in a single write, so that writers never interleave. The line end in front of it closes a torn line.
pub fn append_line(file: &mut File, line: &[u8]) -> io::Result<()> {
    file.write_all(&[b"\n", line, b"\n"].concat())
}

pub fn open_for_append(path: &Path) -> io::Result<File> {
    // Windows refuses a lock to a handle that can only append.
    OpenOptions::new().read(cfg!(windows)).append(true).create(true).open(path)
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot delete {}", path.display())),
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

/// A project's file, as rules see it.
pub fn read_state(path: &Path) -> FileState {
    match fs::metadata(path) {
        Err(_) => FileState::Missing,
        // Reading a pipe or a device could wait for ever.
        Ok(metadata) if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES as u64 => FileState::Opaque,
        Ok(_) => fs::read(path).map_or(FileState::Opaque, FileState::from_bytes),
    }
}

/// When the file was last written.
pub fn modified(path: &Path) -> Option<Millis> {
    Some(clock::millis(fs::metadata(path).ok()?.modified().ok()?))
}

/// The clock that stamps files is up to this many milliseconds behind the real one.
pub(crate) const CLOCK_TICK: Millis = if cfg!(windows) { 16 } else { 10 };

/// When a file last changed, by the file system's clock.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Times {
    /// When it was written, renamed or given another mode. No program can set this back.
    pub changed: Millis,
    pub written: Millis,
    /// How much later the true times may be, on a file system that keeps only whole seconds or even ones.
    pub rounding: Millis,
}

impl Times {
    /// A link's own times, and not its target's.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&fs::symlink_metadata(path).ok()?))
    }

    pub(crate) fn of(metadata: &fs::Metadata) -> Self {
        let written = metadata.modified().map_or(0, clock::millis);
        #[cfg(unix)]
        let (changed, is_whole) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000, metadata.ctime_nsec() == 0)
        };
        #[cfg(not(unix))]
        let (changed, is_whole) = (written, written % 1000 == 0);
        Self { changed, written, rounding: if is_whole { 2000 } else { 0 } }
    }

    /// The latest that the change can really have happened.
    pub(crate) fn latest_change(&self) -> Millis {
        self.changed + self.rounding + CLOCK_TICK
    }
}

/// The entries of a folder, sorted by name, without those that macOS adds by itself. A missing folder has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = every_entry(folder);
    paths.retain(|path| !is_finder_file(path));
    paths
}

/// `.DS_Store`, or the `._NAME` that holds a file's attributes in an archive and on a foreign disk.
pub fn is_finder_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == ".DS_Store" || name.as_encoded_bytes().starts_with(b"._"))
}

pub fn every_entry(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The files in a folder and in those below it. Links are left out, since they may lead anywhere.
pub fn under(folder: &Path) -> Vec<PathBuf> {
    let within = |entry: PathBuf| match entry.is_dir() {
        _ if entry.is_symlink() => Vec::new(),
        true => under(&entry),
        false => vec![entry],
    };
    entries(folder).into_iter().flat_map(within).collect()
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
    if !name.is_empty() && name.len() <= 80 && name.chars().all(is_plain) {
        return name.to_owned();
    }
    let readable: String = name.chars().filter(|&c| is_plain(c)).take(24).collect();
    format!("{readable}~{}", text::digest(name))
}

/// The [`stamp`] of the file at `path`, if there is one.
pub fn stamp_at(path: &Path) -> Option<[u64; 3]> {
    Some(stamp(&fs::metadata(path).ok()?))
}

/// A value that changes whenever the file is written or replaced.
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

#[cfg(test)]
mod tests {
    use twiceshy_core::ErrorKind;

    use super::*;

    #[test]
    #[cfg(unix)]
    fn replacing_keeps_the_link_the_permissions_and_the_line_ends() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old\r\n").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        replace_text(&link, "new\n").unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "new\r\n");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(entries(folder.path()), [file, link]);
    }

    #[test]
    fn a_damaged_file_is_missing_and_a_newer_one_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let read = |text: &str| {
            fs::write(folder.path().join("file"), text).unwrap();
            read_versioned::<serde_json::Map<_, _>>(&folder.path().join("file"), 1)
        };
        assert!(read(r#"{"version": 1}"#).unwrap().is_some());
        assert!(read("{").unwrap().is_none());
        assert_eq!(Error::from(read(r#"{"version": 2}"#).unwrap_err()).kind, ErrorKind::TooNew);
    }

    #[test]
    fn a_safe_name_cannot_leave_its_folder_or_collide() {
        assert_eq!(safe_name("no-npm_2"), "no-npm_2");
        assert_eq!(safe_name("../a"), format!("a~{}", text::digest("../a")));
        assert_ne!(safe_name("a/b"), safe_name("a.b"));
    }
}
