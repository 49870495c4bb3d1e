//! All that judging may ask about the outside.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::record::Record;

use crate::paths::{Case, composed, with_slashes};

/// A larger file gets path rules only.
pub const MAX_FILE_BYTES: usize = 2 << 20;

pub enum FileState {
    Missing,
    Text(String),
    /// Binary, too large, or unreadable.
    Opaque,
}

impl FileState {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        if bytes.len() > MAX_FILE_BYTES || memchr::memchr(0, &bytes).is_some() {
            return Self::Opaque;
        }
        Self::Text(
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        )
    }
}

pub struct Uncommitted {
    pub path: PathBuf,
    /// `None` when the file was deleted.
    pub modified: Option<Millis>,
}

#[derive(Debug, PartialEq)]
pub enum Branch {
    Named(String),
    /// Also a detached head, and a folder outside git. No rule that is limited to some branches holds here.
    Unknown,
    /// An imagined project is on every branch at once, unless it is given one.
    Every,
}

/// The defaults describe an empty project.
pub trait World {
    fn root(&self) -> &Path;

    /// That of the file system which the project is on.
    fn case(&self) -> Case {
        Case::Matters
    }

    /// What is left of the path after this checkout's root. Unlike `relative`, it never looks at the disk.
    fn inside<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.case().below(self.root(), path)
    }

    /// The path within the project, with forward slashes.
    fn relative(&self, path: &Path) -> Option<String> {
        self.inside(path).map(with_slashes)
    }

    /// The path as git would list it: from `root`, and with each name that exists in its own case.
    fn as_listed(&self, path: &Path) -> PathBuf {
        let Some(inside) = self.inside(path) else { return path.to_owned() };
        inside.iter().fold(self.root().to_owned(), |folder, name| {
            let entries = if self.case() == Case::Ignored { self.entries(&folder) } else { Vec::new() };
            let listed = entries.iter().find(|entry| self.case().is_same(entry.as_ref(), name));
            match listed.map(String::as_str).or(name.to_str()) {
                // There, git composes the names that it reads from a folder.
                Some(name) if cfg!(target_os = "macos") => folder.join(&*composed(name)),
                Some(name) => folder.join(name),
                None => folder.join(name),
            }
        })
    }

    fn home(&self) -> Option<&Path> {
        None
    }

    /// Where twiceshy keeps the user's own rules.
    fn own_folder(&self) -> Option<&Path> {
        None
    }

    fn read(&self, _path: &Path) -> FileState {
        FileState::Missing
    }

    fn exists(&self, path: &Path) -> bool {
        !matches!(self.read(path), FileState::Missing)
    }

    fn is_folder(&self, _path: &Path) -> bool {
        false
    }

    /// Whether the project's rules hold for a command in `folder`. `None` is a folder that is not known, or no folder.
    fn answers_for(&self, _folder: Option<&Path>) -> bool {
        true
    }

    /// The top of the git checkout that `folder` is in.
    fn checkout(&self, _folder: &Path) -> Option<PathBuf> {
        None
    }

    /// The branch that is checked out in `folder`.
    fn branch(&self, _folder: &Path) -> Branch {
        Branch::Every
    }

    /// Whether a rule that is limited to `agents` holds here.
    fn is_among(&self, _agents: &[Agent]) -> bool {
        true
    }

    /// The conversation so far, oldest first.
    fn records(&self) -> &[Record] {
        &[]
    }

    fn uncommitted(&self) -> &[Uncommitted] {
        &[]
    }

    /// The files that the agent's own calls changed in this turn without showing it, as a script does.
    fn changed_by_scripts(&self) -> &[Uncommitted] {
        &[]
    }

    /// The files of the commits that were made during this conversation. With `on_branch`, also those of all other
    /// commits that the current branch has and the main one lacks.
    fn committed(&self, _on_branch: bool) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The names in a folder.
    fn entries(&self, _folder: &Path) -> Vec<String> {
        Vec::new()
    }
}

/// A project that exists only in memory, for examples and replay.
#[derive(Clone, Default)]
pub struct Imagined {
    pub root: PathBuf,
    pub files: HashMap<PathBuf, String>,
    pub records: Vec<Record>,
    /// Without one, it is on every branch at once.
    pub branch: Option<String>,
    pub case: Case,
}

impl Imagined {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), ..Self::default() }
    }
}

impl World for Imagined {
    fn root(&self) -> &Path {
        &self.root
    }

    fn case(&self) -> Case {
        self.case
    }

    fn home(&self) -> Option<&Path> {
        Some(Path::new("/home/user"))
    }

    fn read(&self, path: &Path) -> FileState {
        let respelt = || self.files.iter().find(|(own, _)| self.case.is_one_path(own, path)).map(|(_, text)| text);
        let text = self.files.get(path).or_else(|| (self.case == Case::Ignored).then(respelt)?);
        text.map_or(FileState::Missing, |text| FileState::from_bytes(text.clone().into_bytes()))
    }

    fn entries(&self, folder: &Path) -> Vec<String> {
        let inside = self.files.keys().filter_map(|path| self.case.below(folder, path)?.iter().next());
        inside.map(|name| name.to_string_lossy().into_owned()).collect()
    }

    fn branch(&self, _folder: &Path) -> Branch {
        self.branch.clone().map_or(Branch::Every, Branch::Named)
    }

    fn records(&self) -> &[Record] {
        &self.records
    }
}
