//! What a folder's own files say about which checkout it is.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::text::digest;
use twiceshy_judge::FileState;
use twiceshy_system::folders::RealPath;

use super::address::{self, Address};
use crate::checkout::Checkout;
use crate::{clock, files};

const MAX_REFLOG_LINE_BYTES: u64 = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Marks {
    /// The main checkout, without symlinks.
    pub path: PathBuf,
    /// See [`serial`].
    pub serial: Option<String>,
    pub is_git: bool,
    /// The repository's own remote comes first.
    pub addresses: Vec<Address>,
    /// A digest of the reflog's first line, which says when and how this clone began. Only a copy has the same one.
    pub birth: Option<String>,
    /// Changes with each commit.
    pub reflog: Option<[u64; 3]>,
}

impl Marks {
    pub(super) fn read(main: &Path) -> Self {
        let git_dir = git_dir(main);
        let addresses = match git_dir.as_ref().map(|git_dir| files::read_state(&git_dir.join("config"))) {
            Some(FileState::Text(config)) => address::of_config(&config, main),
            _ => Vec::new(),
        };
        Self {
            path: super::storable(main),
            serial: serial(main),
            is_git: git_dir.is_some(),
            addresses,
            birth: git_dir.as_deref().and_then(first_of_reflog).map(|line| digest(&line)),
            reflog: git_dir.and_then(|git_dir| files::stamp_at(&git_dir.join("logs/HEAD"))),
        }
    }

    pub(super) fn origin(&self) -> Option<&Address> {
        self.addresses.first()
    }

    pub(super) fn is_same_folder(&self, other: &Self) -> bool {
        self.serial.is_some() && self.serial == other.serial
    }

    /// Whether both are one clone, or one is a copy of the other.
    pub(super) fn is_same_clone(&self, other: &Self) -> bool {
        self.birth.is_some() && self.birth == other.birth
    }

    /// Whether the folder is now beside its old path, under another name.
    pub(super) fn was_renamed(&self) -> bool {
        let siblings = || self.path.parent().map(files::entries).unwrap_or_default();
        self.serial.is_some()
            && siblings().iter().any(|sibling| *sibling != self.path && serial(sibling) == self.serial)
    }

    /// The marks that this checkout has now. `None` if it has gone, or something else has taken its place.
    pub(super) fn again(&self) -> Option<Self> {
        let now = Self::read(&self.path.real_path().ok().filter(|real| real.is_dir())?);
        let is_it = match (self.is_git, now.is_git) {
            (false, false) => true,
            (true, true) if self.is_same_clone(&now) => true,
            // A folder that was emptied may hold a clone of something else.
            (true, true) if self.birth.is_some() && self.origin() != now.origin() => false,
            _ => self.serial == now.serial,
        };
        is_it.then_some(now)
    }
}

/// Tells a folder from every other, and stays the same when it is moved within its file system. It needs the time of
/// the folder's creation, since a deleted folder's inode number is soon given to another.
pub(super) fn serial(folder: &Path) -> Option<String> {
    let metadata = fs::metadata(folder).ok()?;
    let created = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|time| !time.is_zero())?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(windows)]
    let inode = twiceshy_system::folders::number_of(folder).ok()?;
    Some(format!("{inode:x}-{:x}", created.as_nanos()))
}

/// When the repository at `main` was made or cloned. A copy is a new folder, but has the original's reflog.
pub(super) fn began(main: &Path) -> Option<Millis> {
    let line = first_of_reflog(&git_dir(main)?).unwrap_or_default();
    // The line's first field ends in the seconds and the time zone.
    let seconds = line.split('\t').next().and_then(|field| field.rsplit(' ').nth(1)?.parse::<Millis>().ok());
    let created = fs::metadata(main).and_then(|folder| folder.created()).ok().map(clock::millis);
    seconds.map(|seconds| seconds.saturating_mul(1000)).into_iter().chain(created).min()
}

/// Where git keeps the repository whose main checkout, or whose bare folder, is `main`.
pub(super) fn git_dir(main: &Path) -> Option<PathBuf> {
    let is_bare = || main.join("HEAD").is_file() && main.join("objects").is_dir();
    Checkout::at(main).map(|checkout| checkout.git_dir).or_else(|| is_bare().then(|| main.to_owned()))
}

pub(super) fn is_shallow(git_dir: &Path) -> bool {
    git_dir.join("shallow").exists()
}

/// The remote that `git clone` was given, whatever the config has come to say since.
pub(super) fn cloned_from(git_dir: &Path) -> Option<Address> {
    Address::parse(first_of_reflog(git_dir)?.split_once("\tclone: from ")?.1, git_dir)
}

pub(super) fn first_of_reflog(git_dir: &Path) -> Option<String> {
    let line = BufReader::new(open_reflog(git_dir)?.take(MAX_REFLOG_LINE_BYTES)).split(b'\n').next()?.ok()?;
    Some(String::from_utf8_lossy(&line).into_owned())
}

pub(super) fn open_reflog(git_dir: &Path) -> Option<File> {
    // Opening a pipe could wait for ever.
    File::open(Some(git_dir.join("logs/HEAD")).filter(|reflog| reflog.is_file())?).ok()
}
