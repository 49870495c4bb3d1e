//! A file before and after a change, and what the change adds to it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::{Change, Content};
use twiceshy_core::event::Replacement;

use super::notebook::{code_of, is_notebook};
use super::sed;
use super::syntax::Side;
use crate::world::{FileState, MAX_FILE_BYTES, World};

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
            Content::Replaced(text) if is_notebook(&change.path) => (code_of(&current()?, None), code_of(text, None)),
            Content::Replaced(text) => (current()?, text.clone()),
            Content::Appended(text) => {
                let before = current()?;
                let after = [&before, text.as_str()].concat();
                (before, after)
            }
            Content::Edited(edits) => edited(current()?, edits),
            Content::Cell { cell: None, source } => (String::new(), source.clone()),
            Content::Cell { cell: Some(id), source } => {
                (code_of(&current().unwrap_or_default(), Some(id)), source.clone())
            }
            Content::Scripted { script, extended } => sed::revise(script, *extended, current()?)?,
            Content::Between { before, after } if is_notebook(&change.path) => {
                (code_of(before.as_deref().unwrap_or_default(), None), code_of(after, None))
            }
            Content::Between { before, after } => (before.clone().unwrap_or_default(), after.clone()),
        };
        if after.len() > MAX_FILE_BYTES || after.contains('\0') {
            return None;
        }
        Some(Self::between(before, after, &change.path))
    }

    /// The change in reverse, so that this adds what the change removes. `done` is the change's own revision.
    pub(crate) fn undoing(change: &Change, done: Option<&Self>, world: &dyn World) -> Option<Self> {
        match (done, &change.content) {
            (Some(done), _) => Some(Self { before: done.after.clone(), after: done.before.clone() }),
            (None, Content::Deleted) => match world.read(&change.path) {
                FileState::Text(text) => Some(Self::between(String::new(), text, &change.path)),
                _ => None,
            },
            _ => None,
        }
    }

    fn between(before: String, after: String, path: &Path) -> Self {
        let (removed, added) = differing_lines(&before, &after);
        Self { before: Side::new(before, removed, path), after: Side::new(after, added, path) }
    }

    /// The matches that the change brings. A match is not new if its line was kept, moved or only reworded.
    pub(crate) fn added(&self, find: impl Fn(&Side) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
        let added = find(&self.after);
        if added.is_empty() || self.before.changed.is_empty() {
            return added;
        }
        self.without_old(added, find(&self.before))
    }

    /// Those of the matches after the change that are none of the matches before it.
    pub(crate) fn without_old(&self, added: Vec<Range<usize>>, removed: Vec<Range<usize>>) -> Vec<Range<usize>> {
        // A line that was kept or moved has the same text on both sides.
        let (old, new) = (lines_of(&self.before, &removed), lines_of(&self.after, &added));
        let (removed, added) = (without_partners(removed, &old, &new), without_partners(added, &new, &old));
        // A line that was reworded is in the same hunk on both sides.
        let (old, new) = (anchors(&self.before, &self.after, &removed), anchors(&self.after, &self.before, &added));
        without_partners(added, &new, &old)
    }
}

/// How often each text is there, so that equal texts on two sides can be paired off.
#[derive(Default)]
pub(crate) struct Tally<'a>(HashMap<&'a str, usize>);

impl<'a> Tally<'a> {
    pub(crate) fn of(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut tally = Self::default();
        for text in texts {
            *tally.0.entry(text).or_default() += 1;
        }
        tally
    }

    /// The lines that `sides` have more often than `others`, without their indentation.
    pub(crate) fn of_lines_only_in(sides: &[&'a Side], others: &[&Side]) -> Self {
        let mut tally = Self::of(sides.iter().flat_map(|side| side.changed_text().lines()).map(str::trim));
        for line in others.iter().flat_map(|side| side.changed_text().lines()) {
            tally.take(line.trim());
        }
        tally
    }

    pub(crate) fn has(&self, text: &str) -> bool {
        self.0.get(text).is_some_and(|&count| count > 0)
    }

    /// Uses up one of `text`, if there is one.
    pub(crate) fn take(&mut self, text: &str) -> bool {
        self.0.get_mut(text).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|(_, count)| **count > 0).map(|(text, _)| *text)
    }
}

/// Each match has a key. Drops one match for each equal key among `partners`.
fn without_partners(found: Vec<Range<usize>>, keys: &[&str], partners: &[&str]) -> Vec<Range<usize>> {
    let mut free = Tally::of(partners.iter().copied());
    found.into_iter().zip(keys).filter(|(_, key)| !free.take(key)).map(|(range, _)| range).collect()
}

fn lines_of<'a>(side: &'a Side, found: &[Range<usize>]) -> Vec<&'a str> {
    found.iter().map(|range| side.line_at(range.start).trim()).collect()
}

/// For each match, the last line above it that both sides have. Matches with the same one are in the same hunk.
fn anchors<'a>(side: &'a Side, other: &Side, found: &[Range<usize>]) -> Vec<&'a str> {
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
    found.iter().map(above).collect()
}

/// The text before and after. If an edit does not fit the file, its own old and new text are judged instead.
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

/// What is left of each text once the lines that both start and end with are set aside.
fn differing_lines(before: &str, after: &str) -> (Range<usize>, Range<usize>) {
    let length = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = before.split_inclusive('\n').zip(after.split_inclusive('\n')).map_while(length).sum();
    let ends = before[start..].split_inclusive('\n').rev().zip(after[start..].split_inclusive('\n').rev());
    let end: usize = ends.map_while(length).sum();
    (start..before.len() - end, start..after.len() - end)
}
