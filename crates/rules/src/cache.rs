//! Keeps the compiled index current. A stale or damaged one is rebuilt, never believed.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use twiceshy_core::verdict::{ScopedRule, Verdict};
use twiceshy_judge::{Damaged, Index, Subject, World, compile, judge, matchers};
use twiceshy_store::config::Config;
use twiceshy_store::{InProject, Project, files};
use xxhash_rust::xxh3::xxh3_64;

use crate::Rulebook;
use crate::book::{folders, is_rule_file};
use crate::occasions;

/// Up to this many rule files cost so little to look at that every call does.
const FEW_FILES: usize = 16;
/// File times are coarse. A change inside one tick of the last one would go unseen.
const CLOCK_TICK: Duration = Duration::from_millis(if cfg!(windows) { 18 } else { 12 });
const MAX_PROBLEMS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// Sees files that are added, removed or replaced, but not one that is written in place.
    Folders,
    EveryFile,
}

/// What the index was built from, and what the hook needs to know without reading every rule.
#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    build: String,
    folders: u64,
    /// Changes with any rule file.
    pub files: u64,
    file_count: usize,
    pub problems: Vec<String>,
    /// Some rule is about files, so a turn's changes are worth judging.
    pub watches_files: bool,
    /// The user has a second model review turns.
    #[serde(default)]
    pub has_reviewer: bool,
    /// There is also advice for it to review, so what each call writes is noted.
    #[serde(default)]
    pub keeps_edits: bool,
}

pub struct Compiled<'a> {
    pub(crate) project: &'a Project,
    bytes: Box<dyn AsRef<[u8]>>,
    checked: Check,
    pub notes: Notes,
    pub was_rebuilt: bool,
    pub was_damaged: bool,
}

impl<'a> Compiled<'a> {
    pub fn open(project: &'a Project, check: Check) -> Self {
        let Ok(file) = File::open(path(project)) else { return Self::build(project, false) };
        // SAFETY: the file is only ever replaced by rename. If another program cuts it short, the hook catches the
        // signal.
        let Ok(map) = (unsafe { memmap2::Mmap::map(&file) }) else { return Self::build(project, true) };
        let notes = Index::open(&map).and_then(|index| index.notes());
        let Ok(notes) = notes.map(|notes| serde_json::from_slice::<Notes>(notes).unwrap_or_default()) else {
            drop((map, file));
            return Self::build(project, true);
        };
        let checked = if notes.file_count <= FEW_FILES { Check::EveryFile } else { check };
        let is_current = notes.build == env!("CARGO_PKG_VERSION")
            && match checked {
                Check::Folders => notes.folders == folder_stamps(project).digest,
                Check::EveryFile => notes.files == file_stamps(project).digest,
            };
        if is_current {
            Self { project, bytes: Box::new(map), checked, notes, was_rebuilt: false, was_damaged: false }
        } else {
            // On Windows, only NTFS can replace a file that is open.
            drop((map, file));
            Self::build(project, false)
        }
    }

    fn build(project: &'a Project, was_damaged: bool) -> Self {
        let (folders, files) = (folder_stamps(project), file_stamps(project));
        let age = folders.newest.max(files.newest).and_then(|newest| newest.elapsed().ok());
        std::thread::sleep(age.map_or(Duration::ZERO, |age| CLOCK_TICK.saturating_sub(age)));

        let book = Rulebook::load(project);
        let rules = occasions::in_effect(project, &book);
        let has_reviewer = Config::load(&project.home).is_ok_and(|config| config.reviewer.enabled);
        let keeps_edits = has_reviewer && rules.iter().any(|own| own.rule.is_advice() && own.rule.spec.is_reviewed());
        let notes = Notes {
            has_reviewer,
            keeps_edits,
            build: env!("CARGO_PKG_VERSION").into(),
            folders: folders.digest,
            files: files.digest,
            file_count: files.count,
            problems: book.problems.iter().take(MAX_PROBLEMS).map(ToString::to_string).collect(),
            watches_files: keeps_edits
                || rules.iter().any(|source| {
                    source.rule.action.stops() && source.rule.spec.matchers.iter().any(matchers::is_about_files)
                }),
        };
        let bytes = compile(&rules, &serde_json::to_vec(&notes).unwrap_or_default());
        // Without the cache every call compiles again, which is slow but right.
        if files.count > 0 || project.folder.exists() {
            let _ = project.create_folder(InProject::Index).and_then(|_| files::replace_cache(&path(project), &bytes));
        }
        Self { project, bytes: Box::new(bytes), checked: Check::EveryFile, notes, was_rebuilt: true, was_damaged }
    }

    fn rebuild(&mut self, was_damaged: bool) {
        // The old file has to be closed here too, before it is replaced.
        self.bytes = Box::new([]);
        *self = Self::build(self.project, was_damaged);
    }

    /// Compiles again if the setting is not the one that the index was made with.
    pub fn follow_reviewer(&mut self, is_enabled: bool) {
        if self.notes.has_reviewer != is_enabled {
            self.rebuild(self.was_damaged);
        }
    }

    /// For a caller that looks at the rule files by itself. `judge` then does not.
    pub fn taken_as_current(self) -> Self {
        Self { checked: Check::EveryFile, ..self }
    }

    /// Before anything is stopped, every rule file is looked at: a rule that was just loosened must not block.
    pub fn judge<'s>(&mut self, subject: impl Fn() -> Subject<'s>, world: &dyn World) -> Result<Verdict, Damaged> {
        let verdict = self.read(|index| judge(index, subject(), world))?;
        if !verdict.stops() || self.checked == Check::EveryFile || self.notes.files == file_stamps(self.project).digest
        {
            return Ok(verdict);
        }
        self.rebuild(false);
        self.read(|index| judge(index, subject(), world))
    }

    pub fn rules(&mut self) -> Result<Vec<ScopedRule>, Damaged> {
        self.read(|index| index.rules().collect())
    }

    pub fn read<T>(&mut self, reader: impl Fn(&Index) -> Result<T, Damaged>) -> Result<T, Damaged> {
        Index::open((*self.bytes).as_ref()).and_then(|index| reader(&index)).or_else(|Damaged| {
            self.rebuild(true);
            reader(&Index::open((*self.bytes).as_ref())?)
        })
    }
}

pub fn is_damaged(project: &Project) -> bool {
    fs::read(path(project)).is_ok_and(|bytes| Index::open(&bytes).and_then(|index| index.check()).is_err())
}

/// For a change that no rule file shows. The next call builds the index again.
pub(crate) fn discard(project: &Project) {
    // There may be none.
    let _ = fs::remove_file(path(project));
}

fn path(project: &Project) -> PathBuf {
    project.index_file("")
}

/// Differs after any change to the rules that `check` can see.
pub fn stamp(project: &Project, check: Check) -> u64 {
    if check == Check::Folders { folder_stamps(project).digest } else { file_stamps(project).digest }
}

#[derive(Default)]
struct Stamps {
    digest: u64,
    count: usize,
    newest: Option<SystemTime>,
}

impl Stamps {
    /// A sum, so that the order of a folder's entries does not matter.
    fn add(&mut self, scope: usize, name: &[u8], metadata: &fs::Metadata) {
        let stamp = files::stamp(metadata).map(u64::to_le_bytes);
        self.digest = self.digest.wrapping_add(xxh3_64(&[&[scope as u8], name, stamp.as_flattened()].concat()));
        self.count += 1;
        self.newest = self.newest.max(metadata.modified().ok());
    }
}

fn folder_stamps(project: &Project) -> Stamps {
    let mut stamps = Stamps::default();
    for (scope, folder) in folders(project) {
        fs::metadata(folder).iter().for_each(|metadata| stamps.add(scope as usize, b"", metadata));
    }
    stamps
}

fn file_stamps(project: &Project) -> Stamps {
    let mut stamps = Stamps::default();
    for (scope, folder) in folders(project) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if is_rule_file(name.as_ref()) {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let metadata = if is_link { fs::metadata(entry.path()) } else { entry.metadata() };
                metadata.iter().for_each(|metadata| stamps.add(scope as usize, name.as_encoded_bytes(), metadata));
            }
        }
    }
    stamps
}
