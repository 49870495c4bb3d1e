//! One file's change as a reviewer reads it, and how several are cut to fit one question.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag};
use twiceshy_core::text::clip;
use twiceshy_store::revised::{MASK, Means, Revised, Texts};
use twiceshy_store::secrets::Secrets;

const CONTEXT_LINES: usize = 2;
pub(super) const MAX_LINE_BYTES: usize = 300;
/// After this long, a coarser diff is good enough.
const TIME_FOR_A_FILE: Duration = Duration::from_millis(200);
/// About what a line's mark and its line break take in JSON.
const BYTES_AROUND_A_LINE: usize = 4;
pub(super) const LONGEST_LINE: usize = MAX_LINE_BYTES + 1 + BYTES_AROUND_A_LINE;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileDiff {
    pub name: String,
    pub path: PathBuf,
    pub status: Status,
    pub is_by_subagent: bool,
    #[serde(default)]
    pub means: Means,
    /// Other jobs have the rest of its lines.
    #[serde(default)]
    pub is_part: bool,
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    New,
    Changed,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Line {
    /// With its number in the new text, from 1.
    Added(usize, String),
    Removed(String),
    Kept(String),
    /// Lines that did not change are left out here.
    Gap,
}

impl Line {
    fn is_change(&self) -> bool {
        matches!(self, Self::Added(..) | Self::Removed(_))
    }

    fn shown(&self) -> String {
        match self {
            Self::Added(_, text) => format!("+{text}"),
            Self::Removed(text) => format!("-{text}"),
            Self::Kept(text) => format!(" {text}"),
            Self::Gap => "@@".into(),
        }
    }

    fn bytes(&self) -> usize {
        self.shown().len() + BYTES_AROUND_A_LINE
    }
}

impl FileDiff {
    /// `None` if nothing of the change is the author's own.
    pub(super) fn of(file: &Revised, texts: &Texts) -> Option<Self> {
        let status = match (&texts.before, &texts.after) {
            (None, _) => Status::New,
            (_, None) => Status::Deleted,
            _ => Status::Changed,
        };
        let mut lines = around_changes(own_lines(texts));
        if lines.is_empty() {
            return None;
        }
        if status == Status::Deleted {
            // Its start says what it was.
            lines.truncate(2 * CONTEXT_LINES);
        }
        Some(Self {
            name: file.name.clone(),
            path: file.path.clone(),
            status,
            is_by_subagent: file.is_by_subagent,
            means: file.means,
            is_part: false,
            lines,
        })
    }

    /// `None` if the change is nothing but secrets.
    pub(super) fn masked(mut self, secrets: &Secrets) -> Option<Self> {
        let (mut has_secrets, mut has_more) = (false, false);
        for line in &mut self.lines {
            let is_change = line.is_change();
            let (Line::Added(_, text) | Line::Removed(text) | Line::Kept(text)) = line else { continue };
            let masked = secrets.mask(text);
            has_secrets |= is_change && masked != *text;
            has_more |= is_change && !["", MASK].contains(&masked.trim());
            *text = masked;
        }
        (has_more || !has_secrets).then_some(self)
    }

    pub(super) fn clip_lines(&mut self) {
        for line in &mut self.lines {
            if let Line::Added(_, text) | Line::Removed(text) | Line::Kept(text) = line {
                text.truncate(clip(text, MAX_LINE_BYTES).len());
            }
        }
    }

    /// Like `clip_lines`, but a long added line goes on in further ones, which have its number.
    pub(super) fn wrap_lines(&mut self) {
        for line in std::mem::take(&mut self.lines) {
            let Line::Added(number, text) = &line else {
                self.lines.push(line);
                continue;
            };
            let mut rest = text.as_str();
            while rest.len() > MAX_LINE_BYTES {
                let most = clip(rest, MAX_LINE_BYTES);
                let (piece, later) = rest.split_at(most.rfind(' ').map_or(most.len(), |at| at + 1));
                self.lines.push(Line::Added(*number, piece.to_owned()));
                rest = later;
            }
            self.lines.push(Line::Added(*number, rest.to_owned()));
        }
        self.clip_lines();
    }

    /// Takes away the first lines, as many as fit.
    pub(super) fn take_part(&mut self, room: usize) -> Self {
        let rest = self.lines.split_off(self.lines_within(room));
        self.is_part |= !rest.is_empty();
        let lines = std::mem::take(&mut self.lines);
        let part = Self { lines, ..self.clone() };
        self.lines = rest;
        part
    }

    fn lines_within(&self, mut room: usize) -> usize {
        self.lines.iter().take_while(|line| room.checked_sub(line.bytes()).map(|left| room = left).is_some()).count()
    }

    pub(super) fn changed_lines(&self) -> usize {
        self.lines.iter().filter(|line| line.is_change()).count()
    }

    pub(super) fn shown(&self) -> String {
        self.lines.iter().map(Line::shown).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn bytes(&self) -> usize {
        self.lines.iter().map(Line::bytes).sum()
    }

    pub(super) fn added(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines.iter().filter_map(|line| match line {
            Line::Added(number, text) => Some((*number, text.as_str())),
            _ => None,
        })
    }

    /// Keeps what fits, and returns how many changed lines have gone. Only an added line can be quoted, so a long
    /// run of removed ones goes first.
    pub(super) fn cut_to(&mut self, room: usize) -> usize {
        if self.bytes() <= room {
            return 0;
        }
        let (all, mut removed_in_a_row) = (self.changed_lines(), 0);
        self.lines.retain(|line| {
            removed_in_a_row = if matches!(line, Line::Removed(_)) { removed_in_a_row + 1 } else { 0 };
            removed_in_a_row <= CONTEXT_LINES
        });
        self.lines.truncate(self.lines_within(room));
        all - self.changed_lines()
    }
}

/// A line that somebody else added counts as kept, and one that they removed as never there.
fn own_lines(texts: &Texts) -> Vec<Line> {
    let [before, after] =
        [&texts.before, &texts.after].map(|side| side.as_deref().unwrap_or_default().lines().collect::<Vec<_>>());
    let deadline = Some(Instant::now() + TIME_FOR_A_FILE);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, &before, &after, deadline);
    let line = |change: similar::Change<&str>| {
        let text = change.value().trim_end().to_owned();
        match (change.tag(), change.old_index(), change.new_index()) {
            (ChangeTag::Insert, _, Some(at)) if !texts.foreign_after.contains(&at) => Some(Line::Added(at + 1, text)),
            (ChangeTag::Delete, Some(at), _) => (!texts.foreign_before.contains(&at)).then_some(Line::Removed(text)),
            _ => Some(Line::Kept(text)),
        }
    };
    steps.iter().flat_map(|step| step.iter_changes(&before, &after)).filter_map(line).collect()
}

fn around_changes(lines: Vec<Line>) -> Vec<Line> {
    let mut kept = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let near = &lines[at.saturating_sub(CONTEXT_LINES)..lines.len().min(at + CONTEXT_LINES + 1)];
        if near.iter().any(Line::is_change) {
            kept.push(line.clone());
        } else if kept.last().is_some_and(|last| *last != Line::Gap) {
            kept.push(Line::Gap);
        }
    }
    kept.pop_if(|last| *last == Line::Gap);
    kept
}

/// The most that one file may take, so that all fit into `room`. What a small file leaves goes to the larger ones.
pub(super) fn fair_share(files: &[FileDiff], mut room: usize) -> usize {
    let mut sizes: Vec<usize> = files.iter().map(FileDiff::bytes).collect();
    sizes.sort_unstable();
    for (done, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - done);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}
