//! Searches text for a literal or a regular expression. The engine never backtracks, so time is linear in the text.

use std::ops::Range;

use regex_lite::RegexBuilder;
pub use regex_lite::{Regex, escape};
use regex_syntax::ast::{self, Ast};
use twiceshy_core::rule::TextMatcher;
use twiceshy_core::text::clip;

use crate::world::MAX_FILE_BYTES;

const MAX_MATCHES: usize = 1000;
/// Time grows with the compiled size, which `{1000}` could otherwise blow up.
const MAX_COMPILED_BYTES: usize = 64 << 10;

pub struct TextPattern<'a> {
    matcher: &'a TextMatcher,
    regex: Option<Regex>,
}

impl<'a> TextPattern<'a> {
    pub fn new(matcher: &'a TextMatcher) -> Result<Self, String> {
        let regex = match (matcher.contains.as_deref(), &matcher.regex) {
            (Some(""), None) | (None, None) => return Err("give the text in `contains` or `regex`".into()),
            (Some(_), Some(_)) => return Err("give `contains` or `regex`, not both".into()),
            (Some(_), None) => None,
            (None, Some(source)) => Some(regex(source, matcher.ignore_case)?),
        };
        if regex.as_ref().is_some_and(|regex| regex.is_match("")) {
            return Err(format!(
                "`{}` matches empty text, so it would match everything",
                matcher.regex.as_deref().unwrap_or_default()
            ));
        }
        Ok(Self { matcher, regex })
    }

    pub fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        let counts = |range: &Range<usize>| {
            !self.matcher.except.iter().any(|except| text[range.clone()].contains(except.as_str()))
        };
        if let Some(regex) = &self.regex {
            return regex.find_iter(text).map(|found| found.range()).filter(counts).take(MAX_MATCHES).collect();
        }
        let fold = |text: &str| if self.matcher.ignore_case { text.to_ascii_lowercase() } else { text.to_owned() };
        let (literal, folded) = (fold(self.matcher.contains.as_deref().unwrap_or_default()), fold(text));
        let found = folded.match_indices(&literal).map(|(at, _)| at..at + literal.len());
        found.filter(|range| stands_alone(text, range)).filter(counts).take(MAX_MATCHES).collect()
    }
}

pub(crate) fn validate(matcher: &TextMatcher) -> Result<(), String> {
    TextPattern::new(matcher).map(drop)
}

pub(crate) fn first_match<'t>(matcher: &TextMatcher, text: &'t str) -> Option<&'t str> {
    let text = clip(text, MAX_FILE_BYTES);
    TextPattern::new(matcher).ok()?.find_all(text).into_iter().next().map(|range| &text[range])
}

/// Whether `range` neither starts nor ends in the middle of a word.
pub fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let is_word = |at: usize| text.as_bytes().get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let splits_word = |at: usize| at > 0 && is_word(at - 1) && is_word(at);
    !splits_word(range.start) && !splits_word(range.end)
}

pub fn regex(source: &str, ignore_case: bool) -> Result<Regex, String> {
    let built = RegexBuilder::new(source)
        .case_insensitive(ignore_case)
        .multi_line(true)
        .crlf(true)
        .size_limit(MAX_COMPILED_BYTES)
        .build();
    // The larger parser is used only to say where the fault is.
    built.map_err(|error| match ast::parse::Parser::new().parse(source) {
        Err(error) => format!("bad regex at column {} of `{source}`: {}", error.span().start.column, error.kind()),
        Ok(_) => format!("bad regex `{source}`: {error}"),
    })
}

/// Pieces of text of which every match holds at least one. `[""]` when nothing is known.
pub(crate) fn needles(matcher: &TextMatcher) -> Vec<String> {
    match (&matcher.contains, &matcher.regex) {
        (Some(literal), _) => vec![literal.lines().max_by_key(|line| line.len()).unwrap_or_default().to_owned()],
        (_, Some(source)) => regex_needles(source),
        _ => vec![String::new()],
    }
}

pub(crate) fn regex_needles(source: &str) -> Vec<String> {
    let parsed = ast::parse::Parser::new().parse(source).ok();
    parsed.and_then(|ast| required(&ast)).unwrap_or_else(|| vec![String::new()])
}

/// Pieces of which every match of `ast` holds at least one, if that can be told.
fn required(ast: &Ast) -> Option<Vec<String>> {
    match ast {
        Ast::Literal(literal) => Some(vec![literal.c.to_string()]),
        Ast::Group(group) => required(&group.ast),
        Ast::Repetition(repetition) if repetition.op.kind == ast::RepetitionKind::OneOrMore => {
            required(&repetition.ast)
        }
        Ast::Alternation(alternation) => {
            Some(alternation.asts.iter().map(required).collect::<Option<Vec<_>>>()?.concat())
        }
        Ast::Concat(concat) => required_in_sequence(&concat.asts),
        _ => None,
    }
}

/// Any part of a sequence would do, so this takes the one whose shortest needle is longest.
fn required_in_sequence(parts: &[Ast]) -> Option<Vec<String>> {
    let literal = |ast: &Ast| match ast {
        Ast::Literal(literal) if literal.c != '\n' => Some(literal.c),
        _ => None,
    };
    let needles = |chunk: &[Ast]| match chunk.iter().map(literal).collect::<Option<String>>() {
        Some(text) => Some(vec![text]),
        None => required(&chunk[0]),
    };
    let chunks = parts.chunk_by(|a, b| literal(a).is_some() && literal(b).is_some());
    chunks.filter_map(needles).max_by_key(|needles| needles.iter().map(String::len).min())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needles_are_in_every_match() {
        assert_eq!(regex_needles(r"/(home|Users)/\w+"), ["home", "Users"]);
        assert_eq!(regex_needles(r"\bTODOs?\b"), ["TODO"]);
        assert_eq!(regex_needles(r"a|\d+"), [""]);
    }

    #[test]
    fn a_bad_regex_is_refused_with_its_position() {
        assert!(regex("ab(?=c)", false).unwrap_err().starts_with("bad regex at column 3"));
        assert!(regex("(a{1000}){1000}", false).unwrap_err().contains("size limit"));
    }
}
