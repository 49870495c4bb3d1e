//! Moves all that one project has into another, and back.
//!
//! The plan is written into the source's folder before anything is moved, and hides that project from then on. Each
//! step does nothing if it has been done, so after a kill the same plan is simply carried out again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::{DAY, Millis};

use crate::history::{History, ProjectRows};
use crate::{Home, InHome, InProject, Project, clock, files};

const VERSION: u32 = 1;
/// The field that marks a line of a journal as another project's.
const MERGED_FROM: &str = "merged_from";
/// These stay where they are, or are merged line by line.
const NOT_MOVED: [InProject; 9] = [
    InProject::Index,
    InProject::JobsLock,
    InProject::Journal,
    InProject::Memory,
    InProject::MemoryUsage,
    InProject::Merged,
    InProject::Root,
    InProject::TaughtIn,
    InProject::Unlisted,
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeState {
    Merging,
    Merged,
    Undoing,
}

/// It holds no text of a rule, a fact or a conversation, so that what is forgotten later is not left here.
#[derive(Clone, Serialize, Deserialize)]
pub struct Merge {
    version: u32,
    pub state: MergeState,
    pub from: String,
    pub into: String,
    pub at: Millis,
    files: Vec<MovedFile>,
    /// The new id of each rule whose own was taken by a different rule.
    pub renamed_rules: BTreeMap<String, String>,
    pub facts: Vec<MovedFact>,
    pub rows: ProjectRows,
}

/// Both paths are relative to a project's folder.
#[derive(Clone, Serialize, Deserialize)]
struct MovedFile {
    from: PathBuf,
    to: PathBuf,
    /// The target has the very same file.
    is_duplicate: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MovedFact {
    /// Of its text.
    pub digest: String,
    /// What is added to its key, if a different fact has that.
    pub suffix: String,
    pub is_duplicate: bool,
}

impl Merge {
    /// `taken_ids` are the ids of the rules of every scope that `target` has.
    pub fn plan(source: &Project, target: &Project, history: &History, taken_ids: &[String]) -> Result<Self> {
        let mut merge = Self {
            version: VERSION,
            state: MergeState::Merging,
            from: source.id.clone(),
            into: target.id.clone(),
            at: clock::now(),
            files: Vec::new(),
            renamed_rules: BTreeMap::new(),
            facts: Vec::new(),
            rows: history.rows_of(&source.id)?,
        };
        let mut movable = movable(source, &source.folder);
        // A rule's moments are named after it, so its new id has to be known first.
        movable.sort_by_key(|file| !is_in(file, InProject::Rules));
        for from in movable {
            let [own, theirs] = [source, target].map(|project| project.folder.join(&from));
            let stem = from.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let is_duplicate =
                theirs.exists() && fs::read(&own).is_ok_and(|own| fs::read(&theirs).is_ok_and(|t| t == own));
            let new_stem = if is_in(&from, InProject::Moments) && merge.renamed_rules.contains_key(&stem) {
                merge.renamed_rules[&stem].clone()
            } else if !theirs.exists() || (is_duplicate && is_in(&from, InProject::Rules)) {
                merge.files.push(MovedFile { to: from.clone(), from, is_duplicate });
                continue;
            } else if is_in(&from, InProject::Rules) {
                let is_free = |id: &String| {
                    let is_unused = [&own, &theirs].iter().all(|file| !with_stem(file, id).exists());
                    is_unused && !taken_ids.contains(id)
                };
                let id = (2..).map(|number| format!("{stem}-{number}")).find(is_free).unwrap_or_default();
                merge.renamed_rules.insert(stem, id.clone());
                id
            } else if is_log(&from) {
                // The conversation went on after the move.
                format!("{stem}~{}", source.id)
            } else {
                continue;
            };
            merge.files.push(MovedFile { to: with_stem(&from, &new_stem), from, is_duplicate: false });
        }
        Ok(merge)
    }

    /// How many things are moved from one of the project's folders. A file that both have alike is not counted.
    pub fn count(&self, folder: InProject) -> usize {
        self.files.iter().filter(|file| is_in(&file.from, folder) && !file.is_duplicate).count()
    }

    pub fn conversations(&self) -> usize {
        self.rows.sessions.len().max(self.files.iter().filter(|file| is_log(&file.from)).count())
    }

    pub fn in_state(self, state: MergeState) -> Self {
        Self { state, ..self }
    }

    pub fn save(&self, source: &Project) -> Result<()> {
        files::replace(&source.path(InProject::Merged), &serde_json::to_vec(self)?)
    }

    /// Moves everything but the facts. The caller has saved the plan, and holds the locks of the rules and the learner.
    pub fn carry_out(&self, source: &Project, target: &Project, history: &History) -> Result<()> {
        target.take_checkouts_of(source)?;
        history.atomically(|| {
            history.rename_rules(&self.from, self.renamed_rules.iter())?;
            history.move_rows(&self.rows, &self.from, &self.into)?;
            self.known_to_history(source, target).try_for_each(|(from, to)| history.rename_source(&from, &to))
        })?;
        self.write_journal(source, target, true)?;
        for file in &self.files {
            let (from, to) = (source.folder.join(&file.from), target.folder.join(&file.to));
            if file.is_duplicate && from.exists() && to.exists() {
                fs::remove_file(from)?;
            } else {
                shift(&target.home, &from, &to)?;
            }
        }
        // These caches hold the text of what has moved.
        files::entries(&source.path(InProject::Index)).iter().try_for_each(|cache| files::remove_if_present(cache))?;
        forget_search_index(&target.home)
    }

    /// Moves everything but the facts back, as it is now. What the target has gained since stays there.
    pub fn take_back(&self, source: &Project, target: &Project, history: &History) -> Result<()> {
        for file in &self.files {
            let (from, to) = (source.folder.join(&file.from), target.folder.join(&file.to));
            if !file.is_duplicate {
                shift(&target.home, &to, &from)?;
            } else if let (false, Some(bytes)) = (from.exists(), files::read_if_present(&to)?) {
                files::replace(&from, &bytes)?;
            }
        }
        self.write_journal(source, target, false)?;
        history.atomically(|| {
            history.move_rows(&self.rows, &self.into, &self.from)?;
            history.rename_rules(&self.from, self.renamed_rules.iter().map(|(old, new)| (new, old)))?;
            self.known_to_history(source, target).try_for_each(|(from, to)| history.rename_source(&to, &from))
        })?;
        target.return_checkouts_to(source)?;
        forget_search_index(&target.home)?;
        Ok(fs::remove_file(source.path(InProject::Merged))?)
    }

    fn known_to_history(&self, source: &Project, target: &Project) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let is_known =
            |file: &&MovedFile| is_log(&file.from) || (is_in(&file.from, InProject::Rules) && !file.is_duplicate);
        self.files.iter().filter(is_known).map(|file| (source.folder.join(&file.from), target.folder.join(&file.to)))
    }

    /// Writes the target's journal with the source's changes or without, so that a moved rule can still be undone.
    fn write_journal(&self, source: &Project, target: &Project, has_source: bool) -> Result<()> {
        let (mut lines, added) = (journal_of(target)?, journal_of(source)?);
        if added.is_empty() {
            return Ok(());
        }
        lines.retain(|line| line[MERGED_FROM] != self.from);
        for mut line in added.into_iter().filter(|line| has_source && line.is_object()) {
            if let Ok(inside) = Path::new(line["file"].as_str().unwrap_or_default()).strip_prefix(&source.folder) {
                let moved = self.files.iter().find(|file| file.from == inside);
                // The history of a rule that has not come along must not pass for that of the target's own.
                if moved.map_or_else(|| target.folder.join(inside).exists(), |file| file.is_duplicate) {
                    continue;
                }
                line["file"] = target.folder.join(moved.map_or(inside, |file| &file.to)).to_string_lossy().into();
                if let Some(id) = line["rule"].as_str().and_then(|id| self.renamed_rules.get(id)) {
                    line["rule"] = id.as_str().into();
                }
            }
            line[MERGED_FROM] = self.from.as_str().into();
            lines.push(line);
        }
        save_journal(target, &lines)
    }
}

pub(super) fn journal_of(project: &Project) -> Result<Vec<Value>> {
    let bytes = files::read_if_present(&project.path(InProject::Journal))?.unwrap_or_default();
    Ok(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

pub(super) fn save_journal(project: &Project, lines: &[Value]) -> Result<()> {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    files::replace(&project.path(InProject::Journal), text.as_bytes())
}

impl Home {
    /// Each project that has been merged into another, or is on its way there or back.
    pub fn merges(&self) -> Result<Vec<(Project, Merge)>> {
        let mut merges = Vec::new();
        for folder in files::entries(&self.path(InHome::Projects)).into_iter().filter(|folder| folder.is_dir()) {
            if let Some(merge) = files::read_versioned::<Merge>(&folder.join(InProject::Merged.name()), VERSION)?
                && folder.ends_with(&merge.from)
            {
                let root = super::stored_root(&folder).unwrap_or_default();
                merges.push((Project::known(self, &merge.from, &root), merge));
            }
        }
        Ok(merges)
    }

    /// Deletes what is left of the projects that were merged too long ago for an undo.
    pub fn prune_merged_projects(&self) -> Result<()> {
        for (source, merge) in self.merges()? {
            let is_old = clock::now() - merge.at > Millis::from(UNDO_DAYS) * DAY;
            if merge.state == MergeState::Merged && is_old && !source.holds_something() {
                fs::remove_dir_all(&source.folder)?;
            }
        }
        Ok(())
    }
}

/// For so long a merge can be undone.
pub const UNDO_DAYS: u32 = 30;

/// The files below `folder`, relative to the project's. A run is one thing, and so is its folder.
fn movable(project: &Project, folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in files::entries(folder) {
        if files::is_draft(&path) || NOT_MOVED.iter().any(|&entry| path == project.path(entry)) {
            continue;
        }
        if path.is_dir() && folder != project.path(InProject::Runs) {
            found.extend(movable(project, &path));
        } else {
            found.extend(path.strip_prefix(&project.folder).map(Path::to_owned));
        }
    }
    found
}

fn is_in(file: &Path, folder: InProject) -> bool {
    file.parent() == Some(Path::new(folder.name()))
}

fn is_log(file: &Path) -> bool {
    is_in(file, InProject::Logs) && file.extension().is_some_and(|extension| extension == "jsonl")
}

pub(super) fn with_stem(file: &Path, stem: &str) -> PathBuf {
    file.with_file_name(stem).with_added_extension(file.extension().unwrap_or_default())
}

/// Never replaces a file.
pub(super) fn shift(home: &Home, from: &Path, to: &Path) -> Result<()> {
    if from.symlink_metadata().is_err() || to.symlink_metadata().is_ok() {
        return Ok(());
    }
    home.create(to.parent().unwrap_or(to))?;
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// It files each passage under a project, and is built again by the next search.
pub(super) fn forget_search_index(home: &Home) -> Result<()> {
    Ok(home.database_files(InHome::Search).iter().filter(|file| file.exists()).try_for_each(fs::remove_file)?)
}
