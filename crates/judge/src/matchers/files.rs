//! Matchers about files: `path`, `dependency`, `code` and `text`.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::{Change, Content};
use twiceshy_core::rule::{CodeMatcher, DependencyMatcher, FileOp, PathMatcher, Rule, TextMatcher, Within};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Place};

use super::Scene;
use crate::content::code::CodePattern;
use crate::content::language::{includes, is_document, is_test_file};
use crate::content::{Revision, Side, dependency, file_name};
use crate::pattern::TextPattern;

impl Scene<'_> {
    pub(super) fn in_scope(&self, rule: &Rule, path: &Path) -> bool {
        self.selects(&rule.spec.paths, path) && !(rule.spec.outside_tests && is_test_file(&self.shown(path)))
    }

    /// Advice with `paths` comes up when one of those files is changed.
    pub(super) fn touched_paths(&self, rule: &Rule) -> Vec<Finding> {
        let touched =
            self.effects.changes.iter().filter(|change| self.call.is_some() && self.in_scope(rule, &change.path));
        touched.map(|change| self.path_finding(change, "changes")).collect()
    }

    pub(super) fn paths(&self, matcher: &PathMatcher, rule: &Rule) -> Vec<Finding> {
        let finding = |change: &Change| {
            let in_scope = rule.spec.paths.is_empty() && !rule.spec.outside_tests || self.in_scope(rule, &change.path);
            if !in_scope || !self.selects(&matcher.glob, &change.path) || matcher.by_hand && self.call.is_none() {
                return None;
            }
            let name = file_name(&change.path);
            let is_litter = ["__pycache__", ".pyc", ".DS_Store"]
                .iter()
                .any(|litter| name.ends_with(litter) && !matcher.glob.concat().contains(litter));
            if is_litter {
                return None;
            }
            let (op, verb) = match &change.content {
                Content::Deleted => (FileOp::Delete, "deletes"),
                Content::Between { before: None, .. } => (FileOp::Create, "creates"),
                Content::Replaced(_) | Content::Appended(_) | Content::Unknown if !self.world.exists(&change.path) => {
                    (FileOp::Create, "creates")
                }
                _ => (FileOp::Edit, "edits"),
            };
            (matcher.on.is_empty() || matcher.on.contains(&op)).then(|| self.path_finding(change, verb))
        };
        self.effects.changes.iter().filter_map(finding).collect()
    }

    fn path_finding(&self, change: &Change, verb: &str) -> Finding {
        let path = self.shown(&change.path);
        let folder = path.rsplit_once('/').map(|(folder, _)| format!("{}/", file_name(Path::new(folder))));
        let names = [Some(file_name(&change.path)), folder].into_iter().flatten().map(|name| vec![name]).collect();
        Finding {
            what: format!("{verb} {}", one_line(&path, 120)),
            span: change.span.clone(),
            path: Some(path),
            names,
            ..Finding::default()
        }
    }

    pub(super) fn dependencies(&self, matcher: &DependencyMatcher, rule: &Rule) -> Vec<Finding> {
        let fits = |ecosystem| matcher.ecosystem.is_none_or(|wanted| wanted == ecosystem);
        let installs = self.effects.installs.iter().filter(|install| {
            let cwd = self.effects.runs.iter().find(|run| run.span == install.span).and_then(|run| run.cwd.as_ref());
            let in_scope =
                rule.spec.paths.is_empty() || cwd.is_some_and(|cwd| self.selects(&rule.spec.paths, &cwd.join("_")));
            in_scope
                && !rule.spec.outside_tests
                && fits(install.ecosystem)
                && dependency::is_package(install.ecosystem, &install.name, &matcher.name)
        });
        let installed = installs.map(|install| Finding {
            what: format!("installs {}", install.name),
            span: Some(install.span.clone()),
            ..Finding::default()
        });
        let written = self.additions(rule, |path, revision| {
            match dependency::carrier(path).filter(|carrier| fits(carrier.ecosystem)) {
                Some(carrier) => revision.added(|side| dependency::find(side, carrier, &matcher.name)),
                None => Vec::new(),
            }
        });
        installed.chain(written).map(|finding| Finding { names: vec![vec![matcher.name.clone()]], ..finding }).collect()
    }

    pub(super) fn code(&self, matcher: &CodeMatcher, rule: &Rule) -> Vec<Finding> {
        self.additions(rule, |_, revision| {
            let language = revision
                .after
                .language
                .filter(|&actual| matcher.language.iter().any(|&wanted| includes(wanted, actual)));
            let pattern = language.and_then(|language| CodePattern::new(matcher, language).ok());
            pattern.map(|pattern| revision.added(|side| pattern.find(side))).unwrap_or_default()
        })
    }

    pub(super) fn text(&self, matcher: &TextMatcher, rule: &Rule) -> Vec<Finding> {
        let Ok(pattern) = TextPattern::new(matcher) else { return Vec::new() };
        let find = |side: &Side| {
            let found = pattern.find_all(side.changed_text()).into_iter();
            let found = found.map(|range| side.changed.start + range.start..side.changed.start + range.end);
            found
                .filter(|range| {
                    matcher.within.is_none_or(|within| side.in_comment(range.start) == (within == Within::Comments))
                })
                .collect()
        };
        self.additions(rule, |path, revision| {
            // A rule's own file has to be able to name what it bans.
            let is_rule_file = path.iter().any(|part| part == ".twiceshy");
            if is_rule_file || matcher.within.is_some() && is_document(path) {
                Vec::new()
            } else {
                revision.added(find)
            }
        })
    }

    fn additions(&self, rule: &Rule, added: impl Fn(&Path, &Revision) -> Vec<Range<usize>>) -> Vec<Finding> {
        let changes =
            || self.effects.changes.iter().enumerate().filter(|(_, change)| self.in_scope(rule, &change.path));
        let matches = |path: &Path, revision: &Revision| {
            let mut ranges = added(path, revision);
            ranges.retain(|range| !(rule.spec.outside_tests && revision.after.in_test(range.start)));
            ranges
        };
        let line = |side: &Side, range: &Range<usize>| side.line_at(range.start).trim().to_owned();
        // A line that leaves one file and comes to another has only moved.
        let mut departed = LazyCell::new(|| {
            let mut lines = HashMap::<String, usize>::new();
            for (number, change) in changes().filter(|_| self.effects.changes.len() > 1) {
                let Some(undoing) = Revision::undoing(change, self.revision(number), self.world) else { continue };
                for range in matches(&change.path, &undoing) {
                    *lines.entry(line(&undoing.after, &range)).or_default() += 1;
                }
            }
            lines
        });
        let mut findings = Vec::new();
        for (number, change) in changes() {
            let Some(revision) = self.revision(number) else { continue };
            let (path, after) = (self.shown(&change.path), &revision.after);
            for range in matches(&change.path, revision) {
                if let Some(left @ 1..) = departed.get_mut(&line(after, &range)) {
                    *left -= 1;
                    continue;
                }
                let found = &after.text[range.clone()];
                let callee = found.split('(').next().unwrap_or_default().trim_end_matches('!');
                findings.push(Finding {
                    what: format!("adds `{}` to {}", one_line(found, 60), one_line(&path, 120)),
                    span: change.span.clone(),
                    path: Some(path.clone()),
                    place: Some(Place::of(&after.text, &range)),
                    names: vec![vec![one_line(callee, 60)]],
                    is_run: false,
                });
            }
        }
        findings
    }
}
