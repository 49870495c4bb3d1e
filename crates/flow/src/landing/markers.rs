//! Finds what is left of the conflicts that a landing sent back.

use std::collections::BTreeSet;

use anyhow::Result;
use twiceshy_store::git;

use crate::journal::Step;
use crate::machine::{Input, Setback};
use crate::run::Run;

const MARKER: &str = "^(<{7,}|>{7,}|[|]{7,})( |\r?$)|^={7}\r?$";

impl Run {
    /// Each time that a landing sent the run back, oldest first.
    pub(crate) fn setbacks(&self) -> Result<Vec<Setback>> {
        let mut setbacks = Vec::new();
        for entry in self.entries().iter().filter(|entry| entry.step == Step::SentBack) {
            if let Input::SendBack(setback) = entry.read(&entry.input)? {
                setbacks.push(setback);
            }
        }
        Ok(setbacks)
    }
}

/// A line for each file of the worktree that still shows a conflict.
///
/// A test's data or a Markdown heading can look like a marker. So a line counts only if neither side of the merge had
/// it, and if it names a side or is in a file that had a conflict.
pub(crate) fn left_in(run: &Run) -> Result<Vec<String>> {
    let mut setbacks = run.setbacks()?;
    setbacks.retain(|setback| !setback.conflicts.is_empty());
    if setbacks.is_empty() {
        return Ok(Vec::new());
    }
    let worktree = run.worktree();
    let tree = worktree.tree()?;
    let sides: Vec<&String> = setbacks.iter().flat_map(|setback| &setback.sides).collect();
    let names_a_side = |text: &str| sides.iter().any(|side| text.contains(*side));
    let had_a_conflict = |path: &String| setbacks.iter().any(|setback| setback.conflicts.contains(path));
    let innocent: BTreeSet<_> = sides.iter().flat_map(|side| marker_lines(run, side)).collect();
    let mut left = BTreeSet::new();
    for line in marker_lines(run, &tree).into_iter().filter(|line| !innocent.contains(line)) {
        if names_a_side(&line.1) || had_a_conflict(&line.0) {
            left.insert(format!("{} still has conflict markers", line.0));
        }
    }
    for path in worktree.changed(&run.start.base, &tree)?.iter().filter(|path| names_a_side(path)) {
        left.insert(format!("{path} is left over from a conflict"));
    }
    Ok(left.into_iter().collect())
}

/// The path and the text of each line in `tree` that looks like a marker.
fn marker_lines(run: &Run, tree: &str) -> Vec<(String, String)> {
    let arguments = ["grep", "-I", "-z", "-E", "--no-line-number", "--no-column", "--no-color", MARKER, tree];
    // git fails if it finds nothing.
    let found = git::run(&run.start.root, &arguments).unwrap_or_default();
    let lines = found.lines().filter_map(|line| line.split_once(':')?.1.split_once('\0'));
    lines.map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}
