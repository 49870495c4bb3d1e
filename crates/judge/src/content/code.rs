//! `code` matchers, on ast-grep.

use std::ops::Range;

use ast_grep_core::matcher::KindMatcher;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{Language as _, Pattern};
use regex_lite::Regex;
use twiceshy_core::rule::{CodeMatcher, Language};
use twiceshy_core::text::clip;

use super::Side;
use super::language::grammar;
use super::syntax::Tree;
use crate::pattern;

const MAX_PATTERN_BYTES: usize = 1000;
const MAX_MATCHES: usize = 1000;
/// Nested nodes share text, so a regex over all of each would be quadratic.
const MAX_NODE_TEXT: usize = 1000;

pub(crate) struct CodePattern {
    pattern: Option<Pattern>,
    kind: Option<KindMatcher>,
    regex: Option<Regex>,
    needles: Vec<String>,
    /// In `$X.unwrap()` the telling word comes last.
    ends_with_needle: bool,
}

impl CodePattern {
    pub(crate) fn new(matcher: &CodeMatcher, language: Language) -> Result<Self, String> {
        let kind = matcher.kind.as_deref().map(|kind| {
            KindMatcher::try_new(kind, grammar(language))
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

    /// Matches whose telling word is in the changed lines.
    pub(crate) fn find(&self, side: &Side) -> Vec<Range<usize>> {
        let mut marks: Vec<Range<usize>> = Vec::new();
        for needle in &self.needles {
            let places = side.changed_text().match_indices(needle.as_str()).map(|(at, _)| side.changed.start + at);
            match needle.is_empty() {
                true => marks.push(side.changed.clone()),
                false => marks.extend(places.map(|at| at..at + needle.len())),
            }
        }
        marks.sort_by_key(|mark| mark.start);
        let Some(tree) = (!marks.is_empty()).then(|| side.tree()).flatten() else { return Vec::new() };
        let mut found = self.search(tree, 0, &marks, side);
        let is_hidden =
            |mark: &Range<usize>| !found.iter().any(|hit| hit.contains(&mark.start)) && side.in_code(mark.start);
        let hidden: Vec<Range<usize>> = marks.into_iter().take(MAX_MATCHES).filter(is_hidden).collect();
        if !hidden.is_empty() {
            let lines: Vec<_> = hidden.iter().take(5).filter_map(|mark| side.line_reading(mark.start)).collect();
            found.extend(
                side.other_readings()
                    .iter()
                    .chain(&lines)
                    .flat_map(|reading| self.search(&reading.tree, reading.shift, &hidden, side)),
            );
        }
        found.sort_by_key(|hit| (hit.end, hit.start));
        found.dedup_by_key(|hit| hit.end);
        found
    }

    /// Visits only the nodes that overlap a mark.
    fn search(&self, tree: &Tree, shift: usize, marks: &[Range<usize>], side: &Side) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut pending = vec![tree.root()];
        while let Some(node) = pending.pop().filter(|_| found.len() < MAX_MATCHES) {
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

pub(super) fn function_around(language: Language) -> (&'static str, &'static str) {
    match language {
        Language::Go => ("func f() {\n", "\n}"),
        Language::C | Language::Cpp => ("void f() {\n", ";\n}"),
        Language::Java | Language::CSharp => ("class C { void f() {\n", ";\n} }"),
        Language::Rust => ("fn f() {\n", "\n}"),
        Language::TypeScript | Language::Tsx | Language::JavaScript => ("class C {\n", "\n}"),
        Language::Python | Language::Ruby => ("", ""),
    }
}

fn parse(source: &str, selector: Option<&str>, language: Language) -> Result<Pattern, String> {
    let grammar = grammar(language);
    let refuse = |reason: &dyn std::fmt::Display| format!("bad {language} pattern `{source}`: {reason}");
    if source.len() > MAX_PATTERN_BYTES {
        return Err(format!("a pattern may have at most {MAX_PATTERN_BYTES} bytes"));
    }
    if let Some(selector) = selector {
        return Pattern::contextual(source, selector, grammar).map_err(|error| refuse(&error));
    }
    // At the top of a file these grammars read `f($X)` as a declaration or a conversion, or not at all.
    let prepared = grammar.pre_process_pattern(source);
    if matches!(
        language,
        Language::Go | Language::C | Language::Cpp | Language::Java | Language::CSharp | Language::Rust
    ) {
        let (open, close) = function_around(language);
        let doc = StrDoc::try_new(&[open, &prepared, close].concat(), grammar).map_err(|error| refuse(&error))?;
        let range = open.len()..open.len() + prepared.len();
        let node = doc.tree.root_node().named_descendant_for_byte_range(range.start, range.end);
        let is_whole =
            |node: &tree_sitter::Node| node.start_byte() == range.start && node.child_count() > 0 && !node.has_error();
        if let Some(node) = node.filter(is_whole) {
            return Pattern::contextual(&[open, source, close].concat(), node.kind(), grammar)
                .map_err(|error| refuse(&error));
        }
    }
    let doc = StrDoc::try_new(&prepared, grammar).map_err(|error| refuse(&error))?;
    let is_one_word = source.chars().all(|c| c.is_alphanumeric() || c == '_');
    if let Some(at) = first_error(doc.tree.root_node()).filter(|_| !is_one_word) {
        let column = prepared.get(..at).map_or(0, |before| before.chars().count()) + 1;
        return Err(refuse(&format_args!("it does not parse at column {column}")));
    }
    Pattern::try_new(source, grammar).map_err(|error| refuse(&error))
}

/// A missing `;` is not one, and neither is a `$X` that stands where the grammar wants more than a name.
fn first_error(node: tree_sitter::Node) -> Option<usize> {
    let wraps_variable =
        node.child_count() == 1 && node.child(0).is_some_and(|only| only.kind().contains("identifier"));
    if node.is_error() && !wraps_variable || node.is_missing() && node.kind() != ";" {
        return Some(node.start_byte());
    }
    node.children(&mut node.walk()).filter(tree_sitter::Node::has_error).find_map(first_error)
}
