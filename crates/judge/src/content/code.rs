//! Searches a file for the syntax of a `code` matcher.
//!
//! A *needle* is a word that every match holds, and a *mark* is a place in the changed lines where one occurs. A file
//! with no mark is never parsed, and only the nodes around a mark are visited.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use twiceshy_core::rule::{CodeMatcher, Language};

use super::call::PlainCall;
use super::language::{grammar, includes, language_of, may_hold_code};
use super::revision::Revision;
use super::shape::{Shape, Steps};
use super::syntax::{Reading, Side, Tree};
use crate::pattern;

const MAX_MATCHES: usize = 1000;
const MAX_LINES_PARSED_ALONE: usize = 5;

/// A matcher, which is compiled for a language when the first file in it has a mark.
pub(crate) struct CodeSearch<'a> {
    matcher: &'a CodeMatcher,
    plain_call: Option<PlainCall<'a>>,
    /// One for each of `Language::ALL`.
    shapes: Vec<OnceCell<Option<Shape>>>,
}

impl<'a> CodeSearch<'a> {
    pub(crate) fn new(matcher: &'a CodeMatcher) -> Self {
        let is_only_a_pattern = matcher.kind.is_none() && matcher.regex.is_none() && !has_relations(matcher);
        let plain_call = matcher.pattern.as_deref().filter(|_| is_only_a_pattern).and_then(PlainCall::parse);
        Self { matcher, plain_call, shapes: Language::ALL.iter().map(|_| OnceCell::new()).collect() }
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.matcher.language.is_empty() && !self.plain_call.as_ref().is_some_and(PlainCall::has_brackets) {
            return Err(
                "a `code` matcher needs a `language`, unless it is only a plain call such as `print($$$)`".into()
            );
        }
        let mut with_trees = self.matcher.language.iter().filter(|&&own| self.as_plain_call(Some(own)).is_none());
        with_trees.try_for_each(|&language| Shape::new(self.matcher, language).map(drop))
    }

    pub(crate) fn covers(&self, path: &Path) -> bool {
        match self.matcher.language.as_ref() {
            [] => may_hold_code(path),
            wanted => language_of(path).is_some_and(|actual| wanted.iter().any(|&own| includes(own, actual))),
        }
    }

    /// In Swift and Kotlin a method is called with a receiver or without, and a person who names it means both.
    fn as_plain_call(&self, language: Option<Language>) -> Option<&PlainCall<'a>> {
        let call = self.plain_call.as_ref()?;
        let has_implied_receivers = matches!(language, Some(Language::Swift | Language::Kotlin));
        let needs_no_tree = self.matcher.language.is_empty()
            || language.and_then(grammar).is_none()
            || has_implied_receivers && call.has_brackets();
        needs_no_tree.then_some(call)
    }

    /// Words of which the changed lines hold at least one, if they bring a match.
    pub(crate) fn needles(&self) -> Vec<String> {
        if !self.matcher.not_has.is_empty() {
            return vec![String::new()];
        }
        needles_with_has(self.matcher)
    }

    /// Whether `find` is likely to parse the side.
    pub(crate) fn needs_tree(&self, side: &Side) -> bool {
        self.as_plain_call(side.language).is_none() && !self.marks(side).is_empty()
    }

    /// The matches that the change brings.
    pub(crate) fn added(&self, revision: &Revision) -> Vec<Range<usize>> {
        let found = self.find(&revision.after);
        if found.is_empty() {
            return found;
        }
        // Even a change that only adds lines has old matches, which are the nodes around those lines.
        revision.without_old(found, self.find(&revision.before))
    }

    /// The matches in the changed lines, or around them.
    pub(crate) fn find(&self, side: &Side) -> Vec<Range<usize>> {
        if let Some(call) = self.as_plain_call(side.language) {
            return call.find(side);
        }
        let lacks_a_word = self.matcher.kind.is_none() && words(self.matcher).any(|word| !side.text.contains(word));
        if lacks_a_word || side.text.is_empty() {
            return Vec::new();
        }
        let marks = self.marks(side);
        if marks.is_empty() {
            return Vec::new();
        }
        let Some((shape, tree)) = self.shape(side).and_then(|shape| Some((shape, side.tree()?))) else {
            return Vec::new();
        };
        let mut found = self.search(shape, tree, (0, 0), &marks, side);
        let is_unexplained =
            |mark: &Range<usize>| !found.iter().any(|hit| hit.contains(&mark.start)) && side.in_code(mark.start);
        let unexplained: Vec<Range<usize>> = marks.into_iter().take(MAX_MATCHES).filter(is_unexplained).collect();
        if !unexplained.is_empty() {
            found.extend(self.search_other_readings(shape, &unexplained, side));
        }
        found.sort_by_key(|hit| (hit.end, hit.start));
        found.dedup_by_key(|hit| hit.end);
        found
    }

    fn shape(&self, side: &Side) -> Option<&Shape> {
        let language = side.language?;
        self.shapes[language as usize].get_or_init(|| Shape::new(self.matcher, language).ok()).as_ref()
    }

    /// The marks in order. If a match may hinge on any of its lines, all the changed lines are one mark.
    fn marks(&self, side: &Side) -> Vec<Range<usize>> {
        let is_in_context = self.matcher.kind.is_some() && self.matcher.regex.is_none();
        let needles = match is_in_context.then(|| self.shape(side)?.pattern.as_ref()).flatten() {
            Some(pattern) => vec![pattern.fixed_string().into_owned()],
            None => own_needles(self.matcher),
        };
        if !self.matcher.has.is_empty() || !self.matcher.not_has.is_empty() || needles.iter().any(String::is_empty) {
            return vec![side.changed.clone()];
        }
        let mut marks = Vec::new();
        for needle in &needles {
            let starts = side.changed_text().match_indices(needle.as_str()).map(|(at, _)| side.changed.start + at);
            marks.extend(starts.map(|at| at..at + needle.len()));
        }
        // A word of a pattern is a whole token, so `unwrap_or` is no reason to parse for `unwrap`.
        marks.retain(|mark| self.matcher.regex.is_some() || pattern::stands_alone(&side.text, mark));
        marks.sort_by_key(|mark| mark.start);
        marks
    }

    /// A mark that gave no match may be in a part of the text that did not parse as it stands.
    fn search_other_readings(&self, shape: &Shape, marks: &[Range<usize>], side: &Side) -> Vec<Range<usize>> {
        let search =
            |reading: &Reading| self.search(shape, &reading.tree, (reading.shift, reading.wrapper), marks, side);
        let mut found = marks.iter().find_map(|mark| side.macro_reading(mark.start)).map(search).unwrap_or_default();
        // These readings make up what is around a node, or leave out what is within it.
        if !has_relations(self.matcher) {
            let lines = marks.iter().take(MAX_LINES_PARSED_ALONE).filter(|mark| !mark.is_empty());
            found.extend(lines.filter_map(|mark| side.line_reading(mark.start)).flat_map(|line| search(&line)));
            found.extend(side.completions().iter().flat_map(search));
        }
        found
    }

    /// Visits only the nodes that overlap a mark. `shift` and `wrapper` are as in a [`Reading`].
    fn search(
        &self,
        shape: &Shape,
        tree: &Tree,
        (shift, wrapper): (usize, usize),
        marks: &[Range<usize>],
        side: &Side,
    ) -> Vec<Range<usize>> {
        // In `$X.unwrap()` the needle comes last, so the last mark in a node is its own.
        let ends_with_needle = self.matcher.pattern.as_deref().is_some_and(|source| source.starts_with('$'));
        // A pattern may rest on a made-up start, as `$X.unwrap()` does on `.unwrap()`. A kind alone may not.
        let first_start = if self.matcher.pattern.is_some() { wrapper } else { shift };
        let (mut found, steps) = (Vec::new(), Steps::default());
        let mut pending = vec![tree.root()];
        while found.len() < MAX_MATCHES
            && let Some(node) = pending.pop()
        {
            let in_side = |at: usize| at.saturating_sub(shift).min(side.text.len());
            let range = in_side(node.range().start)..in_side(node.range().end);
            let mark = if marks == std::slice::from_ref(&side.changed) {
                side.is_changed_in(&range).then_some(&side.changed)
            } else {
                let inside = &marks[marks.partition_point(|mark| mark.end <= range.start)..];
                let inside = &inside[..inside.partition_point(|mark| mark.start < range.end)];
                if ends_with_needle { inside.last() } else { inside.first() }
            };
            let Some(mark) = mark else { continue };
            if node.range().start >= first_start && shape.fits(&node, &steps) {
                // Of a match over several lines only the mark is reported, because the other lines may be old.
                let on_one_line = node.start_pos().line() == node.end_pos().line();
                found.push(if on_one_line || *mark == side.changed { range } else { mark.clone() });
            }
            pending.extend(node.children());
        }
        found
    }
}

fn has_relations(matcher: &CodeMatcher) -> bool {
    [&matcher.inside, &matcher.not_inside, &matcher.has, &matcher.not_has].iter().any(|others| !others.is_empty())
}

/// A change brings a match by adding the node, or by adding what the node has to have.
fn needles_with_has(matcher: &CodeMatcher) -> Vec<String> {
    own_needles(matcher).into_iter().chain(matcher.has.iter().flat_map(needles_with_has)).collect()
}

/// Words of which every match holds at least one.
fn own_needles(matcher: &CodeMatcher) -> Vec<String> {
    match (&matcher.regex, &matcher.pattern, &matcher.kind) {
        (Some(regex), ..) => pattern::regex_needles(regex),
        (_, Some(source), None) => {
            let word = words(matcher).max_by_key(|word| word.len());
            vec![word.or_else(|| operator(source)).unwrap_or_default().to_owned()]
        }
        _ => vec![String::new()],
    }
}

fn words(matcher: &CodeMatcher) -> impl Iterator<Item = &str> {
    let words =
        matcher.pattern.iter().flat_map(|source| source.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)));
    words.filter(|word| !word.is_empty() && !word.contains('$'))
}

/// The first operator in a pattern such as `$X!!` or `$A == $B`, or as much of it as is surely one token.
fn operator(source: &str) -> Option<&str> {
    let at = source.find(['!', '=', '?', '&', '|', '+', '%', '^', '@'])?;
    let is_doubled = source[at + 1..].starts_with(&source[at..=at]);
    Some(&source[at..=at + usize::from(is_doubled)])
}
