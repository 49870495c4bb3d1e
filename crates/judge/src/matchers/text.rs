//! `text`: text that a change would add to a file, or that it would leave the file without.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::Change;
use twiceshy_core::rule::{FileOp, Rule, Spec, TextMatcher, Within};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity};
use super::path;
use crate::additions;
use crate::content::Side;
use crate::content::language::{is_document, is_generated};
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern::{self, TextPattern};
use crate::scene::Scene;

const KEY: &str = "text";

pub(super) struct TextKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for TextKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if self.0.must_match.is_some() && self.0.within.is_some() {
            return Err("`must_match` is about a whole file, so it takes no `in`".into());
        }
        pattern::validate_in(self.0, "text", &[Within::Code, Within::Comments])
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        pattern::never_fires(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(KEY, &pattern::needles(self.0))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for number in 0..scene.effects.changes.len() {
            lookups.add([KEY], Searched::ChangedLines(number));
        }
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let Ok(pattern) = TextPattern::new(self.0) else { return Vec::new() };
        let mut findings = additions::findings(scene, rule, &|path, revision| {
            if !self.is_about(scene, path) {
                return Vec::new();
            }
            revision.added(|side| match self.0.makes_demands() {
                true => self.misfit_lines(&pattern, side, is_document(path)),
                false => self.find_in_changed_lines(&pattern, side),
            })
        });
        if self.0.makes_demands() {
            findings.iter_mut().for_each(|finding| finding.what += &self.demand());
            findings.extend(self.files_that_lack(&pattern, scene, rule));
        }
        findings
    }

    fn facts(&self) -> Facts {
        Facts::CONTENT
    }

    fn head_words(&self) -> Vec<String> {
        self.0.contains.iter().cloned().collect()
    }

    fn label(&self) -> Option<String> {
        self.0.contains.clone()
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}

impl TextKind<'_> {
    fn is_about(&self, scene: &Scene, path: &Path) -> bool {
        // A rule's own file has to be able to name what it bans.
        let is_rule_file = path.iter().any(|part| part == ".twiceshy");
        let is_beyond_demands = self.0.makes_demands() && is_generated(path, scene.world);
        !(is_rule_file || is_beyond_demands || self.0.within.is_some() && is_document(path))
    }

    /// A new file has to have the text, and a file that has it has to keep it. An old file without it may stay so.
    fn files_that_lack(&self, pattern: &TextPattern, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let finding = |(number, change): (usize, &Change)| {
            let revision = scene.revision(number).filter(|revision| !revision.after.text.trim().is_empty())?;
            let fault = pattern.missing(&revision.after.text).filter(|_| self.is_about(scene, &change.path))?;
            let is_new_file = path::operation(scene, change) == FileOp::Create;
            if !is_new_file && pattern.missing(&revision.before.text).is_some() {
                return None;
            }
            let whole = path::finding(scene, number, if is_new_file { "creates" } else { "edits" });
            Some(Finding { what: format!("{}, which then {fault}", whole.what), is_new_file, ..whole })
        };
        scene.changes_in_scope(rule).filter_map(finding).collect()
    }

    /// The changed lines that are too long or in the wrong language. Code has a language only in its comments.
    fn misfit_lines(&self, pattern: &TextPattern, side: &Side, is_document: bool) -> Vec<Range<usize>> {
        let only_comments = self.0.within == Some(Within::Comments) || self.0.written_in.is_some() && !is_document;
        let is_fence = |line: &str| is_document && line.trim_start().starts_with("```");
        let mut is_fenced = side.text[..side.changed.start].lines().filter(|line| is_fence(line)).count() % 2 == 1;
        let (mut found, mut start) = (Vec::new(), side.changed.start);
        for line in side.changed_text().split_inclusive('\n') {
            let whole = start..start + line.trim_end().len();
            start += line.len();
            is_fenced ^= is_fence(line);
            let judged = match self.0.within {
                _ if is_fenced || line.trim().is_empty() => None,
                _ if only_comments => comment_in(side, whole),
                Some(Within::Code) if side.in_comment(whole.end - line.trim().len()) => None,
                _ => Some(whole),
            };
            found.extend(judged.filter(|range| pattern.misfit(&side.text[range.clone()]).is_some()));
        }
        found
    }

    /// How a line fails, as the end of a sentence about it.
    fn demand(&self) -> String {
        let demands = [
            self.0.written_in.as_ref().map(|language| format!("be in {language}")),
            self.0.max_chars.map(|limit| format!("have at most {limit} characters")),
            self.0.max_words.map(|limit| format!("have at most {limit} words")),
        ];
        format!(", and the line has to {}", demands.into_iter().flatten().collect::<Vec<_>>().join(" and "))
    }

    fn find_in_changed_lines(&self, pattern: &TextPattern, side: &Side) -> Vec<Range<usize>> {
        let counts = |range: &Range<usize>| match self.0.within {
            None | Some(Within::Subject | Within::Body) => true,
            Some(Within::Comments) => side.in_comment(range.start),
            Some(Within::Code) => !side.in_comment(range.start),
        };
        let offset = side.changed.start;
        let found = pattern.find_all(side.changed_text()).into_iter();
        found.map(|range| offset + range.start..offset + range.end).filter(counts).collect()
    }
}

/// The comment with which a line ends.
fn comment_in(side: &Side, line: Range<usize>) -> Option<Range<usize>> {
    let starts = side.text[line.clone()].char_indices().map(|(at, _)| line.start + at);
    starts.rev().take_while(|&at| side.in_comment(at)).last().map(|start| start..line.end)
}
