//! The user's own folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files;
use crate::layout::InHome;

/// The version of the home's layout, and of each small file in it that has no version of its own.
/// Format 1 may hold secrets that today's redaction knows.
const FORMAT: u32 = 2;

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

    /// A database, and the files that SQLite keeps beside it.
    pub fn database_files(&self, database: InHome) -> [PathBuf; 4] {
        ["-journal", "-shm", "-wal", ""].map(|ending| self.folder.join(format!("{}{ending}", database.name())))
    }

    /// Creates `folder` somewhere inside the home, readable by the user alone.
    pub fn create(&self, folder: &Path) -> io::Result<()> {
        #[cfg(windows)]
        self.create_outside_profile();
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        if !self.path(InHome::Format).exists() && !self.holds_text() {
            self.mark_as_upgraded()?;
        }
        // A folder that belongs to somebody else cannot be changed. Rules still have to hold there, and `doctor` tells.
        let _ = self.make_private();
        Ok(())
    }

    /// Takes every right to the home from other users, whoever made it.
    #[cfg(unix)]
    pub fn make_private(&self) -> io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        const OTHERS: u32 = 0o077;
        const STICKY: u32 = 0o1000;
        let close = |path: &Path, mode: u32| fs::set_permissions(path, fs::Permissions::from_mode(mode & !OTHERS));
        let mode = match fs::metadata(&self.folder) {
            Ok(metadata) if metadata.permissions().mode() & OTHERS != 0 => metadata.permissions().mode(),
            _ => return Ok(()),
        };
        // Others need a folder such as /tmp or the user's own, so there only what is twiceshy's is closed.
        if mode & STICKY == 0 && Some(&self.folder) != self.user.as_ref() {
            return close(&self.folder, mode);
        }
        self.entries_with_own_names()
            .iter()
            .try_for_each(|entry| close(entry, fs::metadata(entry)?.permissions().mode()))
    }

    /// The user's profile is private, and so is a new folder in it. Elsewhere every user could read the home.
    #[cfg(windows)]
    fn create_outside_profile(&self) {
        if !self.user.as_ref().is_some_and(|profile| self.folder.starts_with(profile)) && !self.folder.exists() {
            // Whatever stands in the way is reported by the creation that follows.
            let _ = self.folder.parent().map(fs::create_dir_all);
            let _ = twiceshy_system::folders::create_private(&self.folder);
        }
    }

    /// On Windows a home gets its rights when it is created.
    #[cfg(not(unix))]
    pub fn make_private(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn require_known_format(&self) -> anyhow::Result<()> {
        files::require_known(&self.folder, self.format().into(), FORMAT)
    }

    pub fn needs_upgrade(&self) -> bool {
        self.format() < FORMAT
    }

    pub fn mark_as_upgraded(&self) -> io::Result<()> {
        files::replace_cache(&self.path(InHome::Format), format!("{FORMAT}\n").as_bytes())
    }

    pub fn mark_for_upgrade(&self) -> io::Result<()> {
        if fs::read_to_string(self.path(InHome::Format)).is_ok_and(|text| text.trim().parse() == Ok(FORMAT)) {
            files::replace_cache(&self.path(InHome::Format), b"1\n")?;
        }
        Ok(())
    }

    fn format(&self) -> u32 {
        match fs::read_to_string(self.path(InHome::Format)) {
            // A file of that name with other words in it is another program's, and must not be written over.
            Ok(text) if !text.trim().is_empty() => text.trim().parse().unwrap_or(FORMAT),
            // Format 1 was noted only with the first project.
            _ if self.holds_text() => 1,
            _ => FORMAT,
        }
    }

    fn holds_text(&self) -> bool {
        [InHome::History, InHome::Journal, InHome::Memory].iter().any(|&entry| self.path(entry).exists())
    }

    /// What is here under one of twiceshy's names, without the worktrees.
    #[cfg(unix)]
    fn entries_with_own_names(&self) -> Vec<PathBuf> {
        let named = InHome::ALL.iter().filter(|&&entry| entry != InHome::Worktrees).map(|&entry| self.path(entry));
        let databases = [InHome::History, InHome::Search].map(|database| self.database_files(database));
        let own: Vec<PathBuf> = named.chain(databases.into_iter().flatten()).collect();
        files::entries(&self.folder).into_iter().filter(|path| own.contains(path) || files::is_draft(path)).collect()
    }
}
