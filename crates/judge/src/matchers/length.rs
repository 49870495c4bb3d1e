//! `length`: a file or a function that would grow past a number of lines.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::Path;

use twiceshy_core::rule::{LengthMatcher, Rule};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Place, Site};

use super::kind::{Facts, Kind, Opportunity};
use crate::content::functions::{Function, changed_and_longer_than};
use crate::content::language::{is_document, is_foreign, is_source, says_it_is_generated};
use crate::content::{Revision, file_name};
use crate::data::files::DOCUMENT_FOLDERS;
use crate::keys::{Lookups, Posting, Searched};
use crate::scene::Scene;

const KEY: &str = "length";

pub(super) struct LengthKind<'a>(pub &'a LengthMatcher);

impl<'a> Kind<'a> for LengthKind<'a> {
    fn validate(&self) -> Result<(), String> {
        match (self.0.file, self.0.function) {
            (None, None) => Err("a `length` matcher needs a number of lines for `file` or `function`".into()),
            (Some(0), _) | (_, Some(0)) => Err("a `length` has to be at least 1 line".into()),
            _ => Ok(()),
        }
    }

    fn postings(&self) -> Vec<Posting> {
        vec![Posting::always(KEY)]
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        if !scene.effects.changes.is_empty() {
            lookups.add([KEY], Searched::Text(String::new()));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        // What the subject takes out of files may have moved to another.
        let undoings = LazyCell::new(|| {
            let changes = scene.effects.changes.iter().enumerate();
            changes
                .filter_map(|(at, change)| Revision::undoing(change, scene.revision(at), scene.world))
                .collect::<Vec<_>>()
        });
        let mut findings = Vec::new();
        for (number, change) in scene.changes_in_scope(rule) {
            let Some(revision) = measured(scene, rule, number) else { continue };
            let path = one_line(&scene.shown(&change.path), 120);
            let mut report = |what: String, range: &Range<usize>| {
                findings.push(Finding {
                    what,
                    span: change.span.clone(),
                    path: Some(scene.shown(&change.path)),
                    place: Some(Place::of(&revision.after.text, range)),
                    site: Site::Change(number),
                    ..Finding::default()
                });
            };
            if let Some(limit) = self.0.file
                && let Some(lines) = grown_file(revision, limit)
                && !(revision.before.text.is_empty() && undoings.iter().any(|old| is_emptied(old, lines)))
            {
                report(format!("makes {path} {lines} lines long, and the limit is {limit}"), &revision.after.changed);
            }
            let Some(limit) = self.0.function else { continue };
            for Function { name, range, lines } in grown_functions(revision, limit, || &undoings) {
                if !(rule.spec.outside_tests && revision.after.in_test(range.start)) {
                    let name = one_line(name, 60);
                    let changed = range.start.max(revision.after.changed.start).min(range.end)..range.end;
                    report(format!("makes `{name}` in {path} {lines} lines long, and the limit is {limit}"), &changed);
                }
            }
        }
        findings
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        self.0.file.iter().chain(&self.0.function).map(usize::to_string).collect()
    }

    fn label(&self) -> Option<String> {
        Some(if self.0.file.is_some() { "long files" } else { "long functions" }.into())
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}

/// The change's revision, if the file is one whose length counts.
fn measured<'s>(scene: &'s Scene, rule: &Rule, number: usize) -> Option<&'s Revision> {
    let path = &scene.effects.changes[number].path;
    let selects = |pattern: &&String| !pattern.starts_with('!') && scene.selects(std::slice::from_ref(pattern), path);
    let patterns: Vec<&String> = rule.spec.paths.iter().filter(selects).collect();
    // `*.ts` says which sources are meant, and does not ask for the generated ones among them.
    let is_wanted = if is_source(path) {
        let is_named = patterns.iter().any(|pattern| is_foreign(pattern) || pattern.ends_with(&file_name(path)));
        is_named || !is_foreign(&scene.shown(path)) && !says_it_is_generated(&scene.revision(number)?.after.text)
    } else {
        patterns.iter().any(|pattern| names_such_files(pattern, path))
    };
    is_wanted.then(|| scene.revision(number)).flatten()
}

/// `*.md` and `docs/` ask for documents. `src/` does not.
fn names_such_files(pattern: &str, path: &Path) -> bool {
    let last = pattern.rsplit('/').next().unwrap_or_default();
    last.contains('.')
        || last == file_name(path)
        || is_document(path) && pattern.split('/').any(|folder| DOCUMENT_FOLDERS.has(folder))
}

/// The file's new length, if it has grown and is past the limit.
fn grown_file(revision: &Revision, limit: usize) -> Option<usize> {
    let lines = revision.after.text.lines().count();
    (lines > limit && lines > revision.before.text.lines().count()).then_some(lines)
}

/// Whether a file of at least so many lines is deleted, as one is when it is renamed.
fn is_emptied(undoing: &Revision, lines: usize) -> bool {
    undoing.before.text.is_empty() && undoing.after.text.lines().count() >= lines
}

/// The functions past the limit that were shorter before, under their own name or under one that is gone.
fn grown_functions<'r>(
    revision: &'r Revision,
    limit: usize,
    undoings: impl Fn() -> &'r Vec<Revision>,
) -> Vec<Function<'r>> {
    if revision.after.changed.is_empty() {
        return Vec::new();
    }
    let mut long = changed_and_longer_than(&revision.after, limit);
    if long.is_empty() {
        return long;
    }
    let mut old = changed_and_longer_than(&revision.before, limit);
    // Overloads share a name, so each is paired with the shortest old function that was as long.
    old.sort_by_key(|function| function.lines);
    let names: Vec<&str> = long.iter().map(|function| function.name).collect();
    long.retain(|new| !take_first(&mut old, |old| old.name == new.name && old.lines >= new.lines));
    long.retain(|new| !take_first(&mut old, |old| !names.contains(&old.name) && old.lines >= new.lines));
    if !long.is_empty() {
        let others = undoings().iter().filter(|undoing| undoing.after.text != revision.before.text);
        let mut moved: Vec<Function> =
            others.flat_map(|undoing| changed_and_longer_than(&undoing.after, limit)).collect();
        long.retain(|new| !take_first(&mut moved, |old| old.name == new.name && old.lines >= new.lines));
    }
    long
}

fn take_first(functions: &mut Vec<Function>, fits: impl Fn(&Function) -> bool) -> bool {
    functions.iter().position(fits).map(|at| functions.remove(at)).is_some()
}
