//! The user's own folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files;
use crate::layout::InHome;

/// The version of the home's layout, and of each small file in it that has no version of its own.
const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct Home {
    /// `~/.twiceshy`, or `TWICESHY_HOME`.
    pub folder: PathBuf,
    /// `~`.
    pub user: Option<PathBuf>,
}

impl Home {
    pub fn path(&self, entry: InHome) -> PathBuf {
        self.folder.join(entry.name())
    }

    /// A database, and the two files that SQLite keeps beside it.
    pub fn database_files(&self, database: InHome) -> [PathBuf; 3] {
        ["-shm", "-wal", ""].map(|ending| self.folder.join(format!("{}{ending}", database.name())))
    }

    /// Creates `folder` somewhere inside the home, readable by the user alone.
    pub fn create(&self, folder: &Path) -> io::Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)
    }

    pub fn require_known_format(&self) -> anyhow::Result<()> {
        let version = fs::read_to_string(self.path(InHome::Format)).ok().and_then(|text| text.trim().parse().ok());
        files::require_known(&self.folder, version.unwrap_or(0), FORMAT)
    }

    /// The files and folders here that twiceshy made, without the worktrees, which may hold unmerged work.
    pub fn own_entries(&self) -> Vec<PathBuf> {
        let named = InHome::ALL.iter().filter(|&&entry| entry != InHome::Worktrees).map(|&entry| self.path(entry));
        let databases = [InHome::History, InHome::Search].map(|database| self.database_files(database));
        let own: Vec<PathBuf> = named.chain(databases.into_iter().flatten()).collect();
        files::entries(&self.folder).into_iter().filter(|path| own.contains(path) || files::is_draft(path)).collect()
    }

    /// Makes the home, if there is none yet.
    pub(crate) fn prepare(&self) -> io::Result<()> {
        if !self.path(InHome::Format).exists() {
            files::replace_cache(&self.path(InHome::Format), format!("{FORMAT}\n").as_bytes())?;
        }
        Ok(())
    }
}
