//! The lines that a conversation took out of files. Code is often moved in two calls, and the judge sees one at a time.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use twiceshy_core::effect::{Change, Content};
use twiceshy_core::record::Entry;
use twiceshy_judge::effects;

use super::case::Case;
use super::course::{Fate, Step};

/// One time that a line left a file.
struct Removal {
    path: PathBuf,
    record: usize,
    turn: usize,
    /// The agent had added the line to that file itself.
    is_own: bool,
}

#[derive(Default)]
pub(super) struct Lines {
    /// By the line, without its indentation.
    removed: HashMap<String, Vec<Removal>>,
    /// The lines that the agent added to each file.
    written: HashMap<PathBuf, HashSet<String>>,
    /// The files that were replaced or deleted whole, each with the last step at which that happened.
    rewritten: HashMap<PathBuf, (usize, usize)>,
    deleted: HashSet<PathBuf>,
}

impl Lines {
    /// Reads the whole conversation, so it is done once.
    pub(super) fn of(case: &Case) -> Self {
        let mut lines = Self::default();
        for step in case.course.steps.iter().filter(|step| step.fate == Fate::Done) {
            if let Entry::Call { call, cwd, .. } = &case.course.records[step.record].entry {
                let changes = effects(call, cwd, &case.then).unwrap_or_default().changes;
                changes.iter().for_each(|change| lines.follow(case, step, change));
            }
        }
        lines
    }

    /// Whether the project had the line before the agent wrote it: it left another file, or left this one earlier.
    pub(super) fn had(&self, step: &Step, path: &Path, line: &str) -> bool {
        self.removals(line).any(|own| !own.is_own && (own.path != path || own.record < step.record))
    }

    /// Whether the line, or its whole file, was gone again by the end of the turn.
    pub(super) fn is_taken_back(&self, step: &Step, path: &Path, line: &str) -> bool {
        let is_soon_after = |(record, turn): (usize, usize)| record > step.record && turn == step.turn;
        self.removals(line).any(|own| own.path == path && is_soon_after((own.record, own.turn)))
            || self.deleted.contains(path) && is_soon_after(self.rewritten[path])
    }

    fn removals(&self, line: &str) -> impl Iterator<Item = &Removal> {
        self.removed.get(line).into_iter().flatten()
    }

    fn follow(&mut self, case: &Case, step: &Step, Change { path, content, .. }: &Change) {
        match content {
            Content::Edited(edits) => edits.iter().for_each(|edit| self.replace(step, path, &edit.old, &edit.new)),
            Content::Appended(text) => self.replace(step, path, "", text),
            Content::Replaced(_) | Content::Deleted => {
                let (tree, started) = (case.then.tree, case.course.records[0].at);
                let is_first = self.rewritten.insert(path.clone(), (step.record, step.turn)).is_none();
                let name = tree.relative(path).filter(|_| is_first);
                let old = name.and_then(|name| tree.archive.text_at(&name, started)).unwrap_or_default();
                if let Content::Replaced(new) = content {
                    self.deleted.remove(path);
                    self.replace(step, path, &old, new);
                } else {
                    self.deleted.insert(path.clone());
                    self.replace(step, path, &old, "");
                }
            }
            _ => {}
        }
    }

    fn replace(&mut self, step: &Step, path: &Path, old: &str, new: &str) {
        let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<HashSet<_>>());
        let written = self.written.entry(path.to_owned()).or_default();
        for &line in old.difference(&new) {
            let is_own = written.contains(line);
            let removal = Removal { path: path.to_owned(), record: step.record, turn: step.turn, is_own };
            self.removed.entry(line.to_owned()).or_default().push(removal);
        }
        written.extend(new.difference(&old).map(|&line| line.to_owned()));
    }
}
