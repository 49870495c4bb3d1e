//! Every checkout that has been seen, and the project that it belongs to.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::text::digest;
use twiceshy_core::{DAY, Millis};

use super::marks::Marks;
use super::split::Departure;
use crate::{Home, InHome, clock, files};

const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Register {
    version: u32,
    /// Oldest first.
    pub checkouts: Vec<Seen>,
    /// Pairs of projects that the user has said are not one.
    #[serde(default)]
    pub declined: Vec<[String; 2]>,
}

/// A checkout as it was when it was last seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Seen {
    pub project: String,
    #[serde(flatten)]
    pub marks: Marks,
    /// Some of its commits, newest first.
    pub commits: Vec<String>,
    /// When it was taken for another clone of the project. `None` for the checkout that the project began in.
    pub joined: Option<Millis>,
    /// The user has separated it from another project.
    pub is_apart: bool,
    /// When it turned out to have left this path, or this project. Old conversations and runs still name the path.
    pub until: Option<Millis>,
    /// Where it went from here.
    pub moved_to: Option<PathBuf>,
    /// The projects that it belonged to before each merge, the latest last.
    pub merged_from: Vec<String>,
    /// It has left another project, and what was taught in it has not all followed yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub departure: Option<Departure>,
}

impl Seen {
    /// Its marks now, if it is still there.
    pub(super) fn now(&self) -> Option<Marks> {
        if self.until.is_some() { None } else { self.marks.again() }
    }

    /// Whether it joined its project so lately that a new remote takes it out again.
    pub(super) fn is_on_trial(&self) -> bool {
        self.merged_from.is_empty() && self.joined.is_some_and(|at| clock::now() - at < DAY)
    }

    pub(super) fn is_only_a_path(&self) -> bool {
        self.until.is_some() && self.moved_to.is_none() && self.commits.is_empty() && self.marks.serial.is_none()
    }
}

impl Register {
    /// One that cannot be read counts as empty.
    pub(super) fn load(home: &Home) -> Self {
        Self::read(home).unwrap_or_default()
    }

    fn read(home: &Home) -> Result<Self> {
        let stored = files::read_versioned(&home.path(InHome::Checkouts), VERSION)?;
        let mut register = stored.unwrap_or_else(|| Self::of_folders(home));
        register.checkouts.retain(|seen| super::is_id(&seen.project));
        Ok(register)
    }

    /// Without a register, or with a damaged one, each project is taken to be at the path that its folder names.
    fn of_folders(home: &Home) -> Self {
        let seen = |folder: PathBuf| {
            let root = super::stored_root(&folder).filter(|root| root.is_dir() && !super::is_merged(&folder))?;
            // Without the reflog's stamp, its commits are noted the next time that it is seen.
            let marks = Marks { reflog: None, ..Marks::read(&root) };
            Some(Seen { project: folder.file_name()?.to_str()?.to_owned(), marks, ..Seen::default() })
        };
        Self {
            version: 0,
            checkouts: files::entries(&home.path(InHome::Projects)).into_iter().filter_map(seen).collect(),
            declined: Vec::new(),
        }
    }

    /// No other process changes the register while `work` runs, or until the returned lock is dropped.
    pub(super) fn change<T>(home: &Home, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, File)> {
        home.require_known_format()?;
        home.create(&home.folder)?;
        let lock = files::lock(&home.path(InHome::CheckoutsLock))?;
        let mut register = Self::read(home)?;
        let before = register.clone();
        let result = work(&mut register)?;
        register.version = VERSION;
        if register != before {
            files::replace(&home.path(InHome::Checkouts), &serde_json::to_vec(&register)?)?;
        }
        Ok((result, lock))
    }

    pub(super) fn of<'a>(&'a self, project: &'a str) -> impl DoubleEndedIterator<Item = &'a Seen> {
        self.checkouts.iter().filter(move |seen| seen.project == project)
    }

    pub(super) fn has_declined(&self, one: &str, other: &str) -> bool {
        self.declined.iter().any(|pair| *pair == [one, other] || *pair == [other, one])
    }

    /// The id that a project gets which begins at `main`. A project that began there earlier keeps its own.
    pub(super) fn free_id(&self, home: &Home, main: &Path) -> String {
        let is_free = |id: &String| {
            let is_merged = super::is_merged(&home.path(InHome::Projects).join(id));
            !is_merged && self.checkouts.iter().all(|seen| seen.project != *id && !seen.merged_from.contains(id))
        };
        (0..).map(|earlier| id_at(main, earlier)).find(is_free).unwrap_or_default()
    }
}

/// The folder's name, for people, and a digest of its path, which tells two of one name apart.
pub(crate) fn id_at(main: &Path, earlier: usize) -> String {
    let name = main.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(32).collect();
    let name = if name.is_empty() { "project" } else { &name };
    format!("{name}-{}", &digest(&(main.to_string_lossy().into_owned() + &"\0".repeat(earlier)))[..10])
}

pub(crate) fn is_id(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(_, mark)| mark.len() == 10 && mark.bytes().all(|own| own.is_ascii_hexdigit()))
}
