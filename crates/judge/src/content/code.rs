//! Searches a syntax tree for the pattern of a `code` matcher, with ast-grep.
//!
//! A *needle* is a word that every match holds, and a *mark* is a place in the changed lines where one occurs. A file
//! with no mark is never parsed, and only the nodes around a mark are visited.

use std::ops::Range;

use ast_grep_core::matcher::KindMatcher;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{Language as _, Pattern};
use regex_lite::Regex;
use twiceshy_core::rule::{CodeMatcher, Language};
use twiceshy_core::text::clip;

use super::fragments::function_around;
use super::language::grammar;
use super::syntax::{Side, Tree};
use crate::pattern;

const MAX_PATTERN_BYTES: usize = 1000;
const MAX_MATCHES: usize = 1000;
const MAX_LINES_PARSED_ALONE: usize = 5;
/// Nested nodes share text, so a regex over all of each would be quadratic.
const MAX_NODE_TEXT: usize = 1000;

pub(crate) struct CodePattern {
    pattern: Option<Pattern>,
    kind: Option<KindMatcher>,
    regex: Option<Regex>,
    needles: Vec<String>,
    /// In `$X.unwrap()` the needle comes last, so the last mark in a node is its own.
    ends_with_needle: bool,
}

impl CodePattern {
    pub(crate) fn new(matcher: &CodeMatcher, language: Language) -> Result<Self, String> {
        let kind = matcher.kind.as_deref().map(|kind| {
            KindMatcher::try_new(kind, grammar(language).ok_or("this language is not parsed")?)
                .map_err(|_| format!("`{kind}` is not a kind of node in {language}"))
        });
        let kind = kind.transpose()?;
        let pattern = matcher
            .pattern
            .as_deref()
            .map(|source| parse(source.trim(), matcher.kind.as_deref(), language))
            .transpose()?;
        if pattern.is_none() && kind.is_none() {
            return Err("a `code` matcher needs a `pattern` or a `kind`".into());
        }
        let regex = matcher.regex.as_deref().map(|source| pattern::regex(source, false)).transpose()?;
        let ends_with_needle = matcher.pattern.as_deref().is_some_and(|source| source.starts_with('$'));
        let mut needles = needles(matcher);
        if let (Some(pattern), Some(_), None) = (&pattern, &kind, &regex) {
            needles = vec![pattern.fixed_string().into_owned()];
        }
        Ok(Self { pattern, kind, regex, needles, ends_with_needle })
    }

    /// The matches whose needle is in the changed lines.
    pub(crate) fn find(&self, side: &Side) -> Vec<Range<usize>> {
        let marks = self.marks(side);
        if marks.is_empty() {
            return Vec::new();
        }
        let Some(tree) = side.tree() else { return Vec::new() };
        let mut found = self.search(tree, 0, &marks, side);
        let is_unexplained =
            |mark: &Range<usize>| !found.iter().any(|hit| hit.contains(&mark.start)) && side.in_code(mark.start);
        let unexplained: Vec<Range<usize>> = marks.into_iter().take(MAX_MATCHES).filter(is_unexplained).collect();
        if !unexplained.is_empty() {
            found.extend(self.search_other_readings(&unexplained, side));
        }
        found.sort_by_key(|hit| (hit.end, hit.start));
        found.dedup_by_key(|hit| hit.end);
        found
    }

    /// The marks in order. If no needle is known, all the changed lines are one mark.
    fn marks(&self, side: &Side) -> Vec<Range<usize>> {
        let mut marks = Vec::new();
        for needle in &self.needles {
            if needle.is_empty() {
                marks.push(side.changed.clone());
            } else {
                let starts = side.changed_text().match_indices(needle.as_str()).map(|(at, _)| side.changed.start + at);
                marks.extend(starts.map(|at| at..at + needle.len()));
            }
        }
        marks.sort_by_key(|mark| mark.start);
        marks
    }

    /// A mark that gave no match may be in a part of the text that did not parse as it stands.
    fn search_other_readings(&self, marks: &[Range<usize>], side: &Side) -> Vec<Range<usize>> {
        let lines: Vec<_> =
            marks.iter().take(MAX_LINES_PARSED_ALONE).filter_map(|mark| side.line_reading(mark.start)).collect();
        let readings = side.other_readings().iter().chain(&lines);
        readings.flat_map(|reading| self.search(&reading.tree, reading.shift, marks, side)).collect()
    }

    /// Visits only the nodes that overlap a mark. The tree's text has `shift` bytes in front of the side's.
    fn search(&self, tree: &Tree, shift: usize, marks: &[Range<usize>], side: &Side) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut pending = vec![tree.root()];
        while found.len() < MAX_MATCHES
            && let Some(node) = pending.pop()
        {
            let range =
                node.range().start.saturating_sub(shift)..node.range().end.saturating_sub(shift).min(side.text.len());
            let inside = &marks[marks.partition_point(|mark| mark.end <= range.start)..];
            let inside = &inside[..inside.partition_point(|mark| mark.start < range.end)];
            let Some(mark) = (if self.ends_with_needle { inside.last() } else { inside.first() }) else { continue };
            let matches = match (&self.pattern, &self.kind) {
                (Some(pattern), _) => node.matches(pattern),
                (None, kind) => kind.as_ref().is_some_and(|kind| node.matches(kind)),
            };
            if matches && self.regex.as_ref().is_none_or(|regex| regex.is_match(clip(&node.text(), MAX_NODE_TEXT))) {
                // Of a match over several lines only the mark is reported, because the other lines may be old.
                let on_one_line = node.start_pos().line() == node.end_pos().line();
                found.push(if on_one_line || *mark == side.changed { range } else { mark.clone() });
            }
            pending.extend(node.children());
        }
        found
    }
}

/// Words of which every match holds at least one.
pub(crate) fn needles(matcher: &CodeMatcher) -> Vec<String> {
    match (&matcher.regex, &matcher.pattern, &matcher.kind) {
        (Some(regex), ..) => pattern::regex_needles(regex),
        (_, Some(source), None) => {
            let words = source.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
            vec![words.filter(|word| !word.contains('$')).max_by_key(|word| word.len()).unwrap_or_default().to_owned()]
        }
        _ => vec![String::new()],
    }
}

/// `selector` is the kind of the node in `source` that has to match.
fn parse(source: &str, selector: Option<&str>, language: Language) -> Result<Pattern, String> {
    if source.len() > MAX_PATTERN_BYTES {
        return Err(format!("a pattern may have at most {MAX_PATTERN_BYTES} bytes"));
    }
    let parsed = match selector {
        Some(selector) => {
            Pattern::contextual(source, selector, grammar(language).ok_or("this language is not parsed")?)
                .map_err(|error| error.to_string())
        }
        None => parse_in_function(source, language).transpose().unwrap_or_else(|| parse_at_top(source, language)),
    };
    parsed.map_err(|reason| format!("bad {language} pattern `{source}`: {reason}"))
}

/// At the top of a file some grammars read `f($X)` as a declaration or a conversion, or not at all.
/// `None` for the other languages, and for a pattern that is not one whole node inside a function.
fn parse_in_function(source: &str, language: Language) -> Result<Option<Pattern>, String> {
    use Language::{C, CSharp, Cpp, Go, Java, Rust};
    if !matches!(language, Go | C | Cpp | Java | CSharp | Rust) {
        return Ok(None);
    }
    let grammar = grammar(language).ok_or("this language is not parsed")?;
    let prepared = grammar.pre_process_pattern(source);
    let (open, close) = function_around(language);
    let doc = StrDoc::try_new(&[open, &prepared, close].concat(), grammar)?;
    let (start, end) = (open.len(), open.len() + prepared.len());
    let is_whole = |node: &tree_sitter::Node| node.start_byte() == start && node.child_count() > 0 && !node.has_error();
    let Some(node) = doc.tree.root_node().named_descendant_for_byte_range(start, end).filter(is_whole) else {
        return Ok(None);
    };
    let pattern = Pattern::contextual(&[open, source, close].concat(), node.kind(), grammar);
    pattern.map(Some).map_err(|error| error.to_string())
}

fn parse_at_top(source: &str, language: Language) -> Result<Pattern, String> {
    let grammar = grammar(language).ok_or("this language is not parsed")?;
    let prepared = grammar.pre_process_pattern(source);
    let doc = StrDoc::try_new(&prepared, grammar)?;
    let is_one_word = source.chars().all(|c| c.is_alphanumeric() || c == '_');
    if !is_one_word && let Some(at) = first_error(doc.tree.root_node()) {
        let column = prepared.get(..at).map_or(0, |before| before.chars().count()) + 1;
        return Err(format!("it does not parse at column {column}"));
    }
    Pattern::try_new(source, grammar).map_err(|error| error.to_string())
}

/// A missing `;` is no error, and neither is a `$X` that stands where the grammar wants more than a name.
fn first_error(node: tree_sitter::Node) -> Option<usize> {
    let wraps_variable =
        node.child_count() == 1 && node.child(0).is_some_and(|only| only.kind().contains("identifier"));
    if node.is_error() && !wraps_variable || node.is_missing() && node.kind() != ";" {
        return Some(node.start_byte());
    }
    node.children(&mut node.walk()).filter(tree_sitter::Node::has_error).find_map(first_error)
}
