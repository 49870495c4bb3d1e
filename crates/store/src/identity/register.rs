//! Every checkout that has been seen, and the project that it belongs to.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::text::digest;

use super::marks::Marks;
use crate::{Home, InHome, InProject, files};

const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Register {
    version: u32,
    /// Oldest first.
    pub checkouts: Vec<Seen>,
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
    /// The user has said which project it belongs to.
    pub is_chosen: bool,
    /// When it turned out to have left this path, or this project. Old conversations and runs still name the path.
    pub until: Option<Millis>,
    /// Where it went from here.
    pub moved_to: Option<PathBuf>,
    /// The projects that it belonged to before each merge, the latest last.
    pub merged_from: Vec<String>,
}

impl Seen {
    /// Its marks now, if it is still there.
    pub(super) fn now(&self) -> Option<Marks> {
        if self.until.is_some() { None } else { self.marks.again() }
    }
}

impl Register {
    /// One that cannot be read counts as empty. Each project is then found at the path in its folder.
    pub(super) fn load(home: &Home) -> Self {
        Self::read(home).unwrap_or_default()
    }

    fn read(home: &Home) -> Result<Self> {
        let mut register: Self = files::read_versioned(&home.path(InHome::Checkouts), VERSION)?.unwrap_or_default();
        register.checkouts.retain(|seen| super::is_id(&seen.project));
        Ok(register)
    }

    /// No other process changes the register while `work` runs.
    pub(super) fn change<T>(home: &Home, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, File)> {
        home.require_known_format()?;
        home.create(&home.folder)?;
        home.prepare()?;
        let lock = files::lock(&home.path(InHome::CheckoutsLock))?;
        let mut register = Self::read(home)?;
        let before = register.clone();
        let result = work(&mut register)?;
        if register != before {
            register.version = VERSION;
            files::replace(&home.path(InHome::Checkouts), &serde_json::to_vec(&register)?)?;
        }
        Ok((result, lock))
    }

    pub(super) fn of<'a>(&'a self, project: &'a str) -> impl DoubleEndedIterator<Item = &'a Seen> {
        self.checkouts.iter().filter(move |seen| seen.project == project)
    }

    /// The id that a project gets which begins at `main`. A project that began there earlier keeps its own.
    pub(super) fn free_id(&self, home: &Home, main: &Path) -> String {
        let is_free = |id: &String| {
            let is_merged = home.path(InHome::Projects).join(id).join(InProject::Merged.name()).exists();
            self.of(id).next().is_none() && !is_merged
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
