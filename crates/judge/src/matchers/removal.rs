//! `removal`: something that a change would take out.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::Content;
use twiceshy_core::rule::{RemovalMatcher, Rule, Spec, TextMatcher, Within};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Site};

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::content::code::CodeSearch;
use crate::content::language::{is_document, is_foreign, says_it_is_generated};
use crate::content::lost_tests::{Loss, losses};
use crate::content::{Revision, Side, Tally, comments, file_name};
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern::{self, TextPattern};
use crate::scene::Scene;

/// The index searches only new lines for needles. So this key has none, and each search starts with a cheap test.
const KEY: &str = "removal";

pub(super) struct RemovalKind<'a>(pub &'a RemovalMatcher);

/// Gives the matches in the changed lines of one side of the file at a path.
type Search<'a> = &'a dyn Fn(&Path, &Side) -> Vec<Range<usize>>;

impl<'a> Kind<'a> for RemovalKind<'a> {
    fn validate(&self) -> Result<(), String> {
        match self.0 {
            RemovalMatcher::Tests | RemovalMatcher::Comments => Ok(()),
            RemovalMatcher::Code(code) => CodeSearch::new(code).validate(),
            RemovalMatcher::Text(text) if text.contains.is_none() && text.regex.is_none() => {
                Err("the `text` of a `removal` needs `contains` or `regex`".into())
            }
            RemovalMatcher::Text(text) if text.makes_demands() => {
                Err("the `text` of a `removal` is something to find, so it takes no limits or demands".into())
            }
            RemovalMatcher::Text(text) => pattern::validate_in(text, "removal", &[Within::Code, Within::Comments]),
        }
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        let RemovalMatcher::Text(text) = self.0 else { return None };
        pattern::never_fires(text)
    }

    fn postings(&self) -> Vec<Posting> {
        vec![Posting::always(KEY)]
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        if !scene.effects.changes.iter().all(|change| matches!(change.content, Content::Unknown | Content::Appended(_)))
        {
            lookups.add([KEY], Searched::Text(String::new()));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        match self.0 {
            RemovalMatcher::Tests => removed_tests(scene, rule),
            RemovalMatcher::Comments => removed_comments(scene, rule),
            RemovalMatcher::Text(text) => {
                let Ok(pattern) = TextPattern::new(text) else { return Vec::new() };
                removed_matches(scene, rule, &|path, side| find_text(text, &pattern, path, side))
            }
            RemovalMatcher::Code(code) => {
                let search = CodeSearch::new(code);
                removed_matches(scene, rule, &|path, side| {
                    if search.covers(path) { search.find(side) } else { Vec::new() }
                })
            }
        }
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        match self.0 {
            RemovalMatcher::Tests => ["test", "tests", "测试"].map(String::from).into(),
            RemovalMatcher::Comments => ["comment", "comments", "注释"].map(String::from).into(),
            RemovalMatcher::Text(text) => text.contains.iter().cloned().collect(),
            RemovalMatcher::Code(code) => words_in(code.pattern.iter().chain(&code.kind)),
        }
    }

    fn label(&self) -> Option<String> {
        let thing = match self.0 {
            RemovalMatcher::Tests => "tests",
            RemovalMatcher::Comments => "comments",
            RemovalMatcher::Text(text) => text.contains.as_deref()?,
            RemovalMatcher::Code(code) => code.pattern.as_deref()?,
        };
        Some(format!("removing {}", thing.replace("$X", "")))
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}

fn removed_tests(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    let path = |loss: &Loss| &scene.effects.changes[loss.change].path;
    let describe = |loss: Loss| {
        let file = file_name(path(&loss));
        match &loss.test {
            Some(test) => {
                finding(scene, loss.change, &format!("removes the test `{}` from", one_line(test, 60)), &[test, "test"])
            }
            None => finding(scene, loss.change, "deletes the tests in", &[&file, "test"]),
        }
    };
    losses(scene).into_iter().filter(|loss| scene.is_file_in_scope(rule, path(loss))).map(describe).collect()
}

fn removed_comments(scene: &Scene, rule: &Rule) -> Vec<Finding> {
    let has_code = |number: &usize| !is_document(&scene.effects.changes[*number].path);
    let all: Vec<&Revision> =
        (0..scene.effects.changes.len()).filter(has_code).filter_map(|number| scene.revision(number)).collect();
    let mut findings = Vec::new();
    for (number, change) in scene.changes_in_scope(rule).filter(|(number, _)| has_code(number)) {
        let is_own_work = |revision: &&Revision| {
            !says_it_is_generated(&revision.after.text) && !is_foreign(&scene.shown(&change.path))
        };
        let Some(revision) = scene.revision(number).filter(is_own_work) else { continue };
        for comment in comments::removed(revision, &all) {
            let deed = format!("removes the comment `{}` from", one_line(comment, 60));
            findings.push(finding(scene, number, &deed, &["comment"]));
        }
    }
    findings
}

/// A file that is left with fewer matches has lost some, unless another file gains the same lines.
fn removed_matches(scene: &Scene, rule: &Rule, search: Search) -> Vec<Finding> {
    let mut findings = Vec::new();
    let find = |path: &Path, side: &Side| {
        let mut found = search(path, side);
        found.retain(|range| !(rule.spec.outside_tests && side.in_test(range.start)));
        found
    };
    for (number, change) in scene.changes_in_scope(rule) {
        let Some(revision) = scene.revision(number).filter(|revision| !revision.before.changed.is_empty()) else {
            continue;
        };
        let old = find(&change.path, &revision.before);
        if old.is_empty() {
            continue;
        }
        let new = find(&change.path, &revision.after);
        let missing = old.len().saturating_sub(new.len());
        let Some(undoing) = (missing > 0).then(|| Revision::undoing(change, Some(revision), scene.world)).flatten()
        else {
            continue;
        };
        let others =
            (0..scene.effects.changes.len()).filter(|&other| other != number).filter_map(|other| scene.revision(other));
        let (after, before): (Vec<&Side>, Vec<&Side>) = others.map(|other| (&other.after, &other.before)).unzip();
        let mut moved = Tally::of_lines_only_in(&after, &before);
        let lost = undoing.without_old(old, new).into_iter().take(missing);
        for range in lost.filter(|range| !moved.take(revision.before.line_at(range.start).trim())) {
            let text = one_line(&revision.before.text[range], 60);
            findings.push(finding(
                scene,
                number,
                &format!("removes `{text}` from"),
                &[text.split('(').next().unwrap_or_default()],
            ));
        }
    }
    findings
}

fn find_text(matcher: &TextMatcher, pattern: &TextPattern, path: &Path, side: &Side) -> Vec<Range<usize>> {
    let offset = side.changed.start;
    let found = pattern.find_all(side.changed_text()).into_iter().map(|range| offset + range.start..offset + range.end);
    let counts = |range: &Range<usize>| {
        matcher
            .within
            .is_none_or(|part| !is_document(path) && side.in_comment(range.start) == (part == Within::Comments))
    };
    found.filter(counts).collect()
}

/// `deed` stands before the path. A person asks for the removal by a verb and one of `things`.
fn finding(scene: &Scene, number: usize, deed: &str, things: &[&str]) -> Finding {
    let change = &scene.effects.changes[number];
    let path = scene.shown(&change.path);
    let ways = |thing: &&str| ["remove", "delete"].map(|verb| vec![verb.to_owned(), (*thing).to_owned()]);
    Finding {
        what: format!("{deed} {}", one_line(&path, 120)),
        span: change.span.clone(),
        path: Some(path),
        site: Site::Change(number),
        names: things.iter().flat_map(ways).collect(),
        ..Finding::default()
    }
}
