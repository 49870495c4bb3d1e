//! A file before and after a change, and what the change adds to it.

pub(crate) mod code;
pub(crate) mod dependency;
pub(crate) mod language;
mod mention;
mod sed;
mod syntax;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

pub(crate) use language::file_name;
pub(crate) use syntax::Side;
use twiceshy_core::effect::{Change, Content};
use twiceshy_core::event::Replacement;

use crate::{FileState, MAX_FILE_BYTES, World};

pub(crate) struct Revision {
    pub before: Side,
    pub after: Side,
}

impl Revision {
    /// `None` when the new text cannot be known, or is binary or too large.
    pub(crate) fn of(change: &Change, world: &dyn World) -> Option<Self> {
        let current = || match world.read(&change.path) {
            FileState::Text(text) => Some(text),
            FileState::Missing => Some(String::new()),
            FileState::Opaque => None,
        };
        let (before, after) = match &change.content {
            Content::Unknown | Content::Deleted => return None,
            Content::Replaced(text) if language::extension(&change.path) == "ipynb" => {
                (cells(&current()?, None), cells(text, None))
            }
            Content::Replaced(text) => (current()?, text.clone()),
            Content::Appended(text) => {
                let before = current()?;
                let after = [&before, text.as_str()].concat();
                (before, after)
            }
            Content::Edited(edits) => edited(current()?, edits),
            Content::Cell { cell, source } => (
                cell.as_ref().map(|cell| cells(&current().unwrap_or_default(), Some(cell))).unwrap_or_default(),
                source.clone(),
            ),
            Content::Scripted { script, extended } => sed::revise(script, *extended, current()?)?,
            Content::Between { before, after } if language::extension(&change.path) == "ipynb" => {
                (cells(before.as_deref().unwrap_or_default(), None), cells(after, None))
            }
            Content::Between { before, after } => (before.clone().unwrap_or_default(), after.clone()),
        };
        if after.len() > MAX_FILE_BYTES || after.contains('\0') {
            return None;
        }
        Some(Self::between(before, after, &change.path))
    }

    /// The change taken back, so that what this adds is what the change removes. `done` is its own revision.
    pub(crate) fn undoing(change: &Change, done: Option<&Self>, world: &dyn World) -> Option<Self> {
        let (before, after) = match (done, &change.content) {
            (Some(done), _) => (done.before.text.clone(), done.after.text.clone()),
            (None, Content::Deleted) => match world.read(&change.path) {
                FileState::Text(text) => (text, String::new()),
                _ => return None,
            },
            _ => return None,
        };
        Some(Self::between(after, before, &change.path))
    }

    fn between(before: String, after: String, path: &Path) -> Self {
        let (removed, added) = differing_lines(&before, &after);
        Self { before: Side::new(before, removed, path), after: Side::new(after, added, path) }
    }

    /// The matches that the change brings. One that was kept, moved, or sits in a line that was only reworded is not new.
    pub(crate) fn added(&self, find: impl Fn(&Side) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
        let mut added = find(&self.after);
        if added.is_empty() || self.before.changed.is_empty() {
            return added;
        }
        let mut removed = find(&self.before);
        for by_place in [false, true] {
            let name = |side: &Side, other: &Side, found: &[Range<usize>]| match by_place {
                false => found.iter().map(|range| side.line_at(range.start).trim().to_owned()).collect(),
                true => anchors(side, other, found),
            };
            let (old, new): (Vec<String>, Vec<String>) =
                (name(&self.before, &self.after, &removed), name(&self.after, &self.before, &added));
            added = without_partners(added, &new, &old);
            removed = without_partners(removed, &old, &new);
        }
        added
    }
}

fn without_partners(found: Vec<Range<usize>>, names: &[String], partners: &[String]) -> Vec<Range<usize>> {
    let mut free = HashMap::<&str, usize>::new();
    partners.iter().for_each(|name| *free.entry(name).or_default() += 1);
    let mut pairs_up = |name: &str| free.get_mut(name).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    found.into_iter().zip(names).filter(|(_, name)| !pairs_up(name)).map(|(range, _)| range).collect()
}

/// For each match, the last line above it that both sides have. Matches with the same one are in the same hunk.
fn anchors(side: &Side, other: &Side, found: &[Range<usize>]) -> Vec<String> {
    let shared: HashSet<&str> =
        other.changed_text().lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
    let mut ends = Vec::new();
    let mut at = side.changed.start;
    for line in side.changed_text().split_inclusive('\n') {
        at += line.len();
        if shared.contains(line.trim()) {
            ends.push((at, line.trim()));
        }
    }
    let above =
        |range: &Range<usize>| ends[..ends.partition_point(|end| end.0 <= range.start)].last().map_or("", |end| end.1);
    found.iter().map(|range| above(range).to_owned()).collect()
}

/// If an edit does not fit the file, its own two halves are judged as a fragment.
fn edited(file: String, edits: &[Replacement]) -> (String, String) {
    let file = if file.contains("\r\n") && !edits.iter().any(|edit| edit.old.contains('\r')) {
        file.replace("\r\n", "\n")
    } else {
        file
    };
    let mut after = file.clone();
    for edit in edits {
        let places = if edit.all && !edit.old.is_empty() { after.matches(&edit.old).count() } else { 1 };
        if !after.contains(&edit.old) || places * edit.new.len() > 4 * MAX_FILE_BYTES {
            let half = |pick: fn(&Replacement) -> &str| edits.iter().map(pick).collect::<Vec<_>>().join("\n");
            return (half(|edit| &edit.old), half(|edit| &edit.new));
        }
        after = after.replacen(&edit.old, &edit.new, places);
    }
    (file, after)
}

/// The code in a notebook, or in one of its cells.
fn cells(notebook: &str, only: Option<&str>) -> String {
    let notebook: serde_json::Value = serde_json::from_str(notebook).unwrap_or_default();
    let mut code = String::new();
    for (number, cell) in notebook["cells"].as_array().into_iter().flatten().enumerate() {
        if cell["cell_type"] == "code" && only.is_none_or(|id| cell["id"] == id || id == format!("cell-{number}")) {
            let source = &cell["source"];
            code.extend(
                source
                    .as_array()
                    .map_or(std::slice::from_ref(source), Vec::as_slice)
                    .iter()
                    .filter_map(|line| line.as_str()),
            );
            code.push('\n');
        }
    }
    code
}

/// What is left of each text once the lines that both start and end with are set aside.
fn differing_lines(before: &str, after: &str) -> (Range<usize>, Range<usize>) {
    let length = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = before.split_inclusive('\n').zip(after.split_inclusive('\n')).map_while(length).sum();
    let ends = before[start..].split_inclusive('\n').rev().zip(after[start..].split_inclusive('\n').rev());
    let end: usize = ends.map_while(length).sum();
    (start..before.len() - end, start..after.len() - end)
}
