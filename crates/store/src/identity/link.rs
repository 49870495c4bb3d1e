//! A small file for each checkout, which names its project. It is all that a passing call reads, and is only a cache.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use twiceshy_core::text::digest;
use twiceshy_judge::Case;

use super::marks::serial;
use crate::{Home, InHome, files};

/// A link has a path in it, which is at most 4,096 bytes long.
const MAX_BYTES: usize = 4400;
const IGNORES_CASE: &str = "ignores case";

#[derive(Clone, Debug)]
pub(crate) struct Link {
    file: PathBuf,
    /// A link is believed only while this stays as it was.
    proof: String,
    pub reading: Reading,
}

impl Link {
    /// A new clone in the same place, and a change of remote, both write the repository's config.
    pub(crate) fn of_repository(home: &Home, main: &Path, git_dir: &Path) -> Self {
        let proof = format!("{:x?}", files::stamp_at(&git_dir.join("config")));
        Self::read(file(home, &main.to_string_lossy()), proof)
    }

    /// It is filed under the folder itself, so that a search upwards finds one that has been moved.
    pub(crate) fn of_folder(home: &Home, folder: &Path) -> Self {
        let path = folder.to_string_lossy();
        Self::read(file(home, serial(folder).as_deref().unwrap_or(&path)), digest(&path))
    }

    fn read(file: PathBuf, proof: String) -> Self {
        let mut buffer = [0; MAX_BYTES];
        // One read is enough, and `fs::read` would make two more system calls.
        let Ok(length) = File::open(&file).and_then(|mut file| file.read(&mut buffer)) else {
            return Self { file, proof, reading: Reading::Missing };
        };
        let reading = match str::from_utf8(&buffer[..length]).unwrap_or_default().split('\0').collect::<Vec<_>>()[..] {
            [stored, id, main, case @ ("" | IGNORES_CASE)] if stored == proof && super::is_id(id) => {
                let case = if case == IGNORES_CASE { Case::Ignored } else { Case::Matters };
                Reading::Current { id: id.to_owned(), main: (!main.is_empty()).then(|| main.into()), case }
            }
            _ => Reading::Stale,
        };
        Self { file, proof, reading }
    }

    pub(crate) fn is_missing(&self) -> bool {
        matches!(self.reading, Reading::Missing)
    }

    /// `main` is the path without symlinks, if that is another than the one that the link was made for.
    pub(super) fn write(&self, home: &Home, id: &str, main: Option<&Path>, case: Case) -> io::Result<()> {
        let case = if case == Case::Ignored { IGNORES_CASE } else { "" };
        let text = format!("{}\0{id}\0{}\0{case}", self.proof, main.unwrap_or(Path::new("")).to_string_lossy());
        if fs::read(&self.file).is_ok_and(|old| old == text.as_bytes()) {
            return Ok(());
        }
        home.create(&home.path(InHome::CheckoutLinks))?;
        files::replace_cache(&self.file, text.as_bytes())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Reading {
    Current { id: String, main: Option<PathBuf>, case: Case },
    Stale,
    Missing,
}

fn file(home: &Home, key: &str) -> PathBuf {
    home.path(InHome::CheckoutLinks).join(digest(key))
}

/// Has each checkout of the project recognised anew at its next call. Its link stays, but proves nothing.
pub(super) fn distrust(home: &Home, id: &str) -> io::Result<()> {
    for file in files::entries(&home.path(InHome::CheckoutLinks)) {
        if fs::read_to_string(&file).is_ok_and(|text| text.split('\0').nth(1) == Some(id)) {
            fs::write(file, "")?;
        }
    }
    Ok(())
}
