//! Copies of other programs' settings from before `init`, so that `uninstall` can give back the very bytes, and
//! of other files that twiceshy replaces.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use twiceshy_core::text::digest;

use crate::{Home, InHome, files};

/// Copies a file into the backups before something that a person wrote in it is replaced. Returns the copy.
pub fn keep_copy(home: &Home, file: &Path) -> Result<PathBuf> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let copy = place_of_copy(home, file, &bytes);
    home.create(&home.path(InHome::Backups)).with_context(|| format!("cannot create {}", home.folder.display()))?;
    files::replace(&copy, &bytes)?;
    Ok(copy)
}

/// The name depends on the content, so that a later copy never replaces an earlier one.
pub fn place_of_copy(home: &Home, file: &Path, bytes: &[u8]) -> PathBuf {
    let mark = digest(&format!("{}\n{}", file.display(), bytes.escape_ascii()));
    home.path(InHome::Backups).join(format!("{mark}-{}", file.file_name().unwrap_or_default().display()))
}

pub struct Backup {
    copy: PathBuf,
    /// Holds a digest of what twiceshy wrote.
    receipt: PathBuf,
    settings: PathBuf,
}

impl Backup {
    pub fn of(home: &Home, settings: &Path) -> Self {
        let name = format!(
            "{}-{}",
            digest(&settings.to_string_lossy()),
            settings.file_name().unwrap_or_default().to_string_lossy()
        );
        let folder = home.path(InHome::Backups);
        Self { receipt: folder.join(format!("{name}.written")), copy: folder.join(name), settings: settings.to_owned() }
    }

    /// `original` is `None` when there was no file.
    pub fn save(&self, home: &Home, original: Option<&str>, written: &str) -> Result<()> {
        home.create(&home.path(InHome::Backups)).with_context(|| format!("cannot create {}", home.folder.display()))?;
        match original {
            Some(text) => files::replace(&self.copy, text.as_bytes())?,
            None => drop(fs::remove_file(&self.copy)),
        }
        let missing = self.settings.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        if missing > 0 {
            files::replace(&self.copy.with_added_extension("folders"), missing.to_string().as_bytes())?;
        }
        files::replace(&self.receipt, digest(written).as_bytes())
    }

    /// The folders that were made to hold the file.
    pub fn new_folders(&self) -> Vec<PathBuf> {
        let count =
            fs::read_to_string(self.copy.with_added_extension("folders")).ok().and_then(|count| count.parse().ok());
        self.settings.ancestors().skip(1).take(count.unwrap_or(0)).map(Path::to_owned).collect()
    }

    /// Whether somebody is known to have changed the file since twiceshy wrote it.
    pub fn is_edited(&self, current: &str) -> bool {
        fs::read_to_string(&self.receipt).is_ok_and(|receipt| receipt != digest(current))
    }

    /// What the file held before `init`, which is `Some(None)` if there was no file.
    /// `None` if somebody has changed the file since twiceshy wrote it.
    pub fn original(&self, current: &str) -> Option<Option<String>> {
        if fs::read_to_string(&self.receipt).ok()? != digest(current) {
            return None;
        }
        Some(fs::read_to_string(&self.copy).ok())
    }
}
