//! Reports the matches that a subject's changes add to files. The `text`, `code` and `dependency` kinds share this.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use twiceshy_core::rule::Rule;
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Place, Site};

use crate::content::{Revision, Side};
use crate::scene::Scene;

/// Gives the matches that a revision adds to the file at a path.
type Search<'a> = &'a dyn Fn(&Path, &Revision) -> Vec<Range<usize>>;

/// A line that leaves one file and comes to another has only moved, and is not reported.
pub(crate) fn findings(scene: &Scene, rule: &Rule, search: Search) -> Vec<Finding> {
    let search = |path: &Path, revision: &Revision| {
        let mut ranges = search(path, revision);
        if rule.spec.outside_tests {
            ranges.retain(|range| !revision.after.in_test(range.start));
        }
        ranges
    };
    let mut removed = LazyCell::new(|| removed_lines(scene, rule, &search));
    let mut findings = Vec::new();
    for (number, change) in scene.changes_in_scope(rule) {
        let Some(revision) = scene.revision(number) else { continue };
        for range in search(&change.path, revision) {
            match removed.get_mut(revision.after.line_at(range.start).trim()) {
                Some(count @ 1..) => *count -= 1,
                _ => findings.push(finding(scene, number, &revision.after, &range)),
            }
        }
    }
    findings
}

/// The matching lines that the changes take out of files, and how often each.
fn removed_lines(scene: &Scene, rule: &Rule, search: Search) -> HashMap<String, usize> {
    let mut lines = HashMap::new();
    if scene.effects.changes.len() < 2 {
        return lines;
    }
    for (number, change) in scene.changes_in_scope(rule) {
        let Some(undoing) = Revision::undoing(change, scene.revision(number), scene.world) else { continue };
        for range in search(&change.path, &undoing) {
            *lines.entry(undoing.after.line_at(range.start).trim().to_owned()).or_default() += 1;
        }
    }
    lines
}

fn finding(scene: &Scene, number: usize, after: &Side, range: &Range<usize>) -> Finding {
    let change = &scene.effects.changes[number];
    let path = scene.shown(&change.path);
    let found = &after.text[range.clone()];
    let callee = found.split('(').next().unwrap_or_default().trim_end_matches('!');
    Finding {
        what: format!("adds `{}` to {}", one_line(found, 60), one_line(&path, 120)),
        span: change.span.clone(),
        path: Some(path),
        place: Some(Place::of(&after.text, range)),
        names: vec![vec![one_line(callee, 60)]],
        site: Site::Change(number),
        ..Finding::default()
    }
}
