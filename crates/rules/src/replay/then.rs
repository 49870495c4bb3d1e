//! The project as it was at one step of a conversation, as far as the conversation, git and the disk still tell.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_core::effect::{Content, Effects};
use twiceshy_core::event::{Agent, Call, Op, Replacement};
use twiceshy_core::patch::Patching;
use twiceshy_core::record::Record;
use twiceshy_judge::paths::name_in;
use twiceshy_judge::{Branch, Case, FileState, World};
use twiceshy_store::git::Archive;
use twiceshy_store::{files, log};

use super::cues;

/// What the conversation has shown of a file.
enum Known {
    Text(String),
    /// It was read, so it exists.
    Seen,
    /// It exists, and its text is not known.
    Blurred,
    Deleted,
}

/// What one conversation has done to the project so far.
pub(super) struct Tree<'a> {
    pub root: &'a Path,
    pub archive: &'a Archive,
    agent: Option<Agent>,
    known: HashMap<PathBuf, Known>,
    created: HashSet<PathBuf>,
    /// The branch that a call of this turn has switched to.
    pub switched_to: Option<String>,
    /// The branch that the transcript names.
    pub reported_branch: Option<String>,
    /// The agent has made a worktree, and may be at work there.
    pub has_worktree: bool,
}

impl<'a> Tree<'a> {
    pub(super) fn new(root: &'a Path, archive: &'a Archive, agent: &str) -> Self {
        let (known, created) = Default::default();
        Self {
            root,
            archive,
            agent: agent.parse().ok(),
            known,
            created,
            switched_to: None,
            reported_branch: None,
            has_worktree: false,
        }
    }

    /// Finds the text that each edit of the call was made in. An edit that fits no version is judged as a fragment.
    pub(super) fn prepare(&mut self, call: &Call, at: Millis) {
        for (path, edits) in edits_of(call) {
            let fits = |text: &String| applied(text, edits).is_some();
            if !matches!(self.known.get(path), Some(Known::Text(text)) if fits(text)) {
                let versions = self.relative(path).map(|name| self.archive.versions_around(&name, at));
                let fitting = self.on_disk(path, at).into_iter().chain(versions.into_iter().flatten()).find(fits);
                self.known.insert(path.to_owned(), fitting.map_or(Known::Blurred, Known::Text));
            }
        }
    }

    /// Takes in a call that has succeeded.
    pub(super) fn apply(&mut self, effects: &Effects, at: Millis) {
        for read in &effects.reads {
            self.known.entry(read.path.clone()).or_insert(Known::Seen);
        }
        for change in &effects.changes {
            if !self.exists(&change.path, at) {
                self.created.insert(change.path.clone());
            }
            let known = match (&change.content, self.known.get(&change.path)) {
                (Content::Deleted, _) => Known::Deleted,
                (Content::Replaced(text), _) if !log::is_clipped(text) => Known::Text(text.clone()),
                (Content::Edited(edits), Some(Known::Text(text))) if !edits.iter().any(|e| log::is_clipped(&e.new)) => {
                    applied(text, edits).map_or(Known::Blurred, Known::Text)
                }
                _ => Known::Blurred,
            };
            self.known.insert(change.path.clone(), known);
        }
    }

    /// `None` unless the conversation, the transcript and the reflog agree, as far as they say anything.
    fn branch(&self, at: Millis) -> Option<String> {
        let reported = self.reported_branch.clone().filter(|_| !self.has_worktree);
        let mut names = [self.switched_to.clone(), reported, self.archive.branch_at(at)].into_iter().flatten();
        let first = names.next().filter(|name| name != "HEAD")?;
        names.all(|name| name == first).then_some(first)
    }

    pub(super) fn has_created(&self, path: &Path) -> bool {
        self.created.contains(path)
    }

    pub(super) fn read(&self, path: &Path, at: Millis) -> FileState {
        let stored = || self.on_disk(path, at).or_else(|| self.archive.text_at(&self.relative(path)?, at));
        match self.known.get(path) {
            Some(Known::Text(text)) => FileState::Text(text.clone()),
            Some(Known::Blurred) => FileState::Opaque,
            Some(Known::Deleted) => FileState::Missing,
            Some(Known::Seen) => stored().map_or(FileState::Opaque, FileState::Text),
            None => stored().map_or(FileState::Missing, FileState::Text),
        }
    }

    fn exists(&self, path: &Path, at: Millis) -> bool {
        !matches!(self.read(path, at), FileState::Missing)
    }

    /// Today's text of a file in the project, if it has not been written since.
    fn on_disk(&self, path: &Path, at: Millis) -> Option<String> {
        let path = &self.archive.root().join(Case::USUAL.below(self.root, path)?);
        if files::modified(path)? >= at {
            return None;
        }
        let FileState::Text(text) = files::read_state(path) else { return None };
        Some(text)
    }

    /// The top of the checkout that the path is in. A worktree inside the project is one, also once it is deleted.
    fn checkout(&self, path: &Path) -> Option<PathBuf> {
        let inside = Case::USUAL.below(self.root, path)?;
        let worktree = |folder: &&str| Some(Path::new(folder).join(inside.strip_prefix(folder).ok()?.iter().next()?));
        let worktree = cues::list("worktree-folders").iter().find_map(worktree);
        Some(worktree.map_or_else(|| self.root.to_owned(), |worktree| self.root.join(worktree)))
    }

    pub(super) fn relative(&self, path: &Path) -> Option<String> {
        name_in(&self.checkout(path)?, path)
    }
}

pub(super) fn edits_of(call: &Call) -> Vec<(&Path, &[Replacement])> {
    match &call.op {
        Op::Edit { path, edits } => vec![(path, edits)],
        Op::Patch { files } => files
            .iter()
            .filter_map(|file| match &file.change {
                Patching::Edit(edits) => Some((file.path.as_path(), edits.as_slice())),
                _ => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// `None` if an edit does not fit, or would make the text too large to judge.
fn applied(text: &str, edits: &[Replacement]) -> Option<String> {
    edits.iter().try_fold(text.to_owned(), |text, edit| {
        let places = if edit.all && !edit.old.is_empty() { text.matches(&edit.old).count() } else { 1 };
        let fits = text.contains(&edit.old) && text.len() + places * edit.new.len() <= twiceshy_judge::MAX_FILE_BYTES;
        fits.then(|| text.replacen(&edit.old, &edit.new, places))
    })
}

/// One look at a step. To see whether a match rests on a guess, the step is judged again with the guess changed.
#[derive(Clone, Copy)]
pub(super) struct Then<'a> {
    pub tree: &'a Tree<'a>,
    pub at: Millis,
    pub records: &'a [Record],
    /// The call is to an edit tool, so what it adds to a file of unknown text can be judged by itself.
    pub takes_fragments: bool,
    /// A branch that is not known counts as every branch, and otherwise as none.
    pub guesses_branch: bool,
    pub committed: &'a [PathBuf],
}

impl World for Then<'_> {
    fn root(&self) -> &Path {
        self.tree.root
    }

    fn case(&self) -> Case {
        Case::USUAL
    }

    fn relative(&self, path: &Path) -> Option<String> {
        self.tree.relative(path)
    }

    fn home(&self) -> Option<&Path> {
        Some(Path::new("/home/user"))
    }

    fn read(&self, path: &Path) -> FileState {
        match self.tree.read(path, self.at) {
            FileState::Opaque if self.takes_fragments => FileState::Text(String::new()),
            state => state,
        }
    }

    fn exists(&self, path: &Path) -> bool {
        self.is_folder(path) || self.tree.exists(path, self.at)
    }

    /// Git keeps no folders, so today's stand in.
    fn is_folder(&self, path: &Path) -> bool {
        self.inside(path).is_some() && path.is_dir()
    }

    fn entries(&self, folder: &Path) -> Vec<String> {
        let entries = if self.is_folder(folder) { files::entries(folder) } else { Vec::new() };
        entries.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect()
    }

    /// A folder outside the project may have been another repository.
    fn answers_for(&self, folder: Option<&Path>) -> bool {
        let Some(folder) = folder else { return true };
        let Some(top) = self.tree.checkout(folder) else { return false };
        let mut between = folder.ancestors().take_while(|above| *above != top);
        !self.tree.archive.is_git() || !between.any(|above| above.join(".git").is_dir())
    }

    fn checkout(&self, folder: &Path) -> Option<PathBuf> {
        self.tree.checkout(folder)
    }

    fn branch(&self, folder: &Path) -> Branch {
        let is_at_top = self.tree.checkout(folder).is_some_and(|top| top == self.tree.root);
        let unknown = if self.guesses_branch { Branch::Every } else { Branch::Unknown };
        is_at_top.then(|| self.tree.branch(self.at)).flatten().map_or(unknown, Branch::Named)
    }

    fn is_among(&self, agents: &[Agent]) -> bool {
        self.tree.agent.is_some_and(|agent| agents.contains(&agent))
    }

    fn records(&self) -> &[Record] {
        self.records
    }

    fn committed(&self, _on_branch: bool) -> Vec<PathBuf> {
        self.committed.to_vec()
    }
}
