//! Finds what the agent changed in answer to a pause, a review or a reviewer's finding.

use std::path::{Path, PathBuf};

use twiceshy_core::Millis;
use twiceshy_core::effect::{Change, Content};
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_judge::paths::name_in;
use twiceshy_judge::{Imagined, effects};
use twiceshy_reports::marks::subject_of;

/// A change that comes more calls away than this has other reasons.
const CALLS_WATCHED: usize = 40;

pub(super) struct Amendment {
    pub at: Millis,
    /// The changed file, from the project's root. `None` where the very thing that was held or quoted has changed.
    pub file: Option<PathBuf>,
}

struct Step<'a> {
    at: Millis,
    call: &'a Call,
    changes: Vec<Change>,
}

impl<'a> Step<'a> {
    fn new(at: Millis, call: &'a Call, cwd: &Path, root: &Path) -> Self {
        let changes = effects(call, cwd, &Imagined::at(root)).map(|found| found.changes).unwrap_or_default();
        Self { at, call, changes }
    }
}

fn step<'a>(record: &'a Record, root: &Path) -> Option<Step<'a>> {
    let Entry::Call { call, cwd, .. } = &record.entry else { return None };
    Some(Step::new(record.at, call, cwd, root))
}

/// The calls that succeeded. The hook logs only the result of one that no rule is about.
fn steps<'a>(records: &'a [Record], root: &'a Path) -> impl Iterator<Item = Step<'a>> {
    let succeeded = |(index, record): (usize, &'a Record)| {
        let Entry::Result { id, call, cwd, status, .. } = &record.entry else { return None };
        // A result's copy of an edit has no content.
        let whole = records[..index].iter().rev().take(CALLS_WATCHED).find_map(|earlier| match &earlier.entry {
            Entry::Call { id: own, call: whole, .. }
                if own == id
                    && whole.tool == call.tool
                    && (whole.path(), whole.command()) == (call.path(), call.command()) =>
            {
                Some(whole)
            }
            _ => None,
        });
        status.is_success().then(|| Step::new(record.at, whole.unwrap_or(call), cwd, root))
    };
    records.iter().enumerate().filter_map(succeeded).take(CALLS_WATCHED)
}

fn files_of(step: &Step, root: &Path) -> Vec<Amendment> {
    let files = step.changes.iter().filter_map(|change| name_in(root, &change.path));
    files.map(|file| Amendment { at: step.at, file: Some(file.into()) }).collect()
}

fn rest_of_turn(later: &[Record]) -> &[Record] {
    &later[..later.iter().position(|record| record.entry.starts_turn()).unwrap_or(later.len())]
}

pub(super) fn after_review(later: &[Record], root: &Path) -> Vec<Amendment> {
    steps(rest_of_turn(later), root).flat_map(|step| files_of(&step, root)).collect()
}

/// The held call was sent again in another form, or files were changed before a held command was sent again.
pub(super) fn after_pause(earlier: &[Record], later: &[Record], root: &Path) -> Vec<Amendment> {
    let Some(held) = earlier.iter().rev().find_map(|record| step(record, root)) else { return Vec::new() };
    let (subject, mut amendments) = (subject_of(held.call, root), Vec::new());
    let is_an_edit = held.call.command().is_none() && !held.changes.is_empty();
    for next in steps(rest_of_turn(later), root) {
        if next.call.tool == held.call.tool && subject_of(next.call, root) == subject {
            amendments.extend((next.call.op != held.call.op).then_some(Amendment { at: next.at, file: None }));
            break;
        }
        // Other edits were under way already when an edit was held.
        if !is_an_edit {
            amendments.extend(files_of(&next, root));
        }
    }
    amendments
}

/// The line that the reviewer quoted was replaced or removed.
pub(super) fn after_finding(quote: &str, earlier: &[Record], later: &[Record], root: &Path) -> Vec<Amendment> {
    let quote = quote.trim();
    if quote.is_empty() {
        return Vec::new();
    }
    let has_it = |step: &Step| step.call.texts().iter().any(|text| text.contains(quote));
    let written = earlier.iter().rev().filter_map(|record| step(record, root)).take(CALLS_WATCHED).find(has_it);
    let files: Vec<PathBuf> = written.into_iter().flat_map(|step| step.changes).map(|change| change.path).collect();
    let takes_it_out = |change: &Change| {
        let is_its_file = files.contains(&change.path);
        match &change.content {
            Content::Edited(edits) if is_its_file || files.is_empty() => edits.iter().any(|edit| {
                let is_a_part = is_its_file && !edit.old.trim().is_empty() && quote.contains(edit.old.trim());
                (edit.old.contains(quote) || is_a_part) && !edit.new.contains(quote)
            }),
            Content::Replaced(text) | Content::Cell { source: text, .. } => {
                is_its_file && !text.is_empty() && !text.contains(quote)
            }
            Content::Deleted => is_its_file,
            _ => false,
        }
    };
    let mended = steps(later, root).find(|step| step.changes.iter().any(takes_it_out));
    mended.map(|step| Amendment { at: step.at, file: None }).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use twiceshy_core::event::{Op, Replacement};
    use twiceshy_core::record::Status;

    use super::*;

    fn records(calls: &[Call]) -> Vec<Record> {
        let entries = |call: &Call| {
            let (id, cwd, status) = (String::new(), PathBuf::from("/app"), Status::Succeeded);
            let asked = Entry::Call { id: id.clone(), cwd: cwd.clone(), call: call.clone() };
            [asked, Entry::Result { id, cwd, call: call.clone(), status, excerpt: String::new() }]
        };
        calls.iter().flat_map(entries).map(|entry| Record { at: 1, entry }).collect()
    }

    fn edit(path: &str, old: &str, new: &str) -> Call {
        let edits = vec![Replacement { old: old.into(), new: new.into(), all: false }];
        Call { tool: "Edit".into(), op: Op::Edit { path: path.into(), edits } }
    }

    #[test]
    fn a_finding_is_mended_only_when_its_line_goes() {
        let earlier = records(&[Call::write("/app/a.css", "a {}\ncolor: red;\n")]);
        for (next, is_mended) in [
            (edit("/app/a.css", "color: red;", "color: var(--bad);"), true),
            (edit("/app/a.css", "red", "var(--bad)"), true),
            (Call::write("/app/a.css", "a {}"), true),
            (Call::shell("rm a.css"), true),
            (edit("/app/a.css", "color: red;", "color: red;\nmargin: 0;"), false),
            (edit("/app/a.css", "a {}", "b {}"), false),
            (edit("/app/b.css", "color: red;", ""), false),
            (Call::write("/app/b.css", ""), false),
        ] {
            let found =
                after_finding("color: red;", &earlier, &records(std::slice::from_ref(&next)), Path::new("/app"));
            assert_eq!(!found.is_empty(), is_mended, "{next:?}");
        }
    }

    #[test]
    fn a_pause_is_mended_only_if_something_changed_before_the_call_came_again() {
        let (commit, write) = (Call::shell("git commit -m a"), Call::write("/app/a.rs", "a"));
        for (held, next, is_mended) in [
            (&commit, vec![commit.clone(), write.clone()], false),
            (&commit, vec![Call::shell("git status"), commit.clone()], false),
            (&commit, vec![write.clone(), commit.clone()], true),
            (&commit, vec![Call::shell("git commit -m 'Say why'")], true),
            (&write, vec![Call::write("/app/b.rs", "b"), write.clone()], false),
            (&write, vec![Call::write("/app/a.rs", "better")], true),
        ] {
            let found = after_pause(&records(std::slice::from_ref(held)), &records(&next), Path::new("/app"));
            assert_eq!(!found.is_empty(), is_mended, "{held:?} {next:?}");
        }
    }
}
