//! Judges a piece of text by a `TextMatcher`, which either bans something in it or makes demands of all of it.
//!
//! The regex engine never backtracks, so time is linear in the text.

mod classes;
mod needles;
mod prose;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::fmt;
use std::ops::Range;

pub(crate) use needles::{BEYOND_ASCII, needles, regex_needles};
use prose::Tongue;
use regex_lite::RegexBuilder;
pub use regex_lite::{Regex, escape};
use regex_syntax::ast;
use twiceshy_core::rule::{TextMatcher, Within};
use twiceshy_core::text::{clip, one_line};

use crate::world::MAX_FILE_BYTES;

const MAX_MATCHES: usize = 1000;
/// Time grows with the compiled size, which `{1000}` could otherwise blow up.
const MAX_COMPILED_BYTES: usize = 64 << 10;

pub struct TextPattern<'a> {
    matcher: &'a TextMatcher,
    banned: Option<Regex>,
    demanded: Option<Regex>,
    tongue: Option<Tongue>,
}

/// Why a text matches. It reads as the end of a sentence about that text.
pub(crate) enum Fault<'a> {
    Holds(&'a str),
    Lacks(&'a str),
    NotIn(&'static str),
    TooLong { count: usize, limit: usize, unit: &'static str },
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Holds(found) => write!(f, "says \"{}\"", one_line(found, 60)),
            Self::Lacks(regex) => write!(f, "does not match `{}`", one_line(regex, 120)),
            Self::NotIn(language) => write!(f, "is not in {language}"),
            Self::TooLong { count, limit, unit } => write!(f, "has {count} {unit}, and the limit is {limit}"),
        }
    }
}

impl Fault<'_> {
    /// The words by which a person would ask for this very text.
    pub(crate) fn names(&self) -> Vec<Vec<String>> {
        match self {
            Self::Holds(found) => vec![vec![(*found).to_owned()]],
            _ => Vec::new(),
        }
    }
}

impl<'a> TextPattern<'a> {
    pub fn new(matcher: &'a TextMatcher) -> Result<Self, String> {
        match (matcher.contains.as_deref(), &matcher.regex, matcher.makes_demands()) {
            (Some(""), None, _) | (None, None, false) => {
                return Err("give the text in `contains` or `regex`, or a demand such as `must_match`".into());
            }
            (Some(_), Some(_), _) => return Err("give `contains` or `regex`, not both".into()),
            (Some(_), _, true) | (_, Some(_), true) => {
                return Err("a ban (`contains`, `regex`) and a demand such as `must_match` need an entry each".into());
            }
            _ => {}
        }
        let compiled = |source: &Option<String>| source.as_ref().map(|source| regex(source, matcher.ignore_case));
        let (banned, demanded) = (compiled(&matcher.regex).transpose()?, compiled(&matcher.must_match).transpose()?);
        if let Some(source) = matcher.regex.as_ref().filter(|_| banned.as_ref().is_some_and(|own| own.is_match(""))) {
            return Err(format!("`{source}` matches empty text, so it would match everything"));
        }
        if demanded.as_ref().is_some_and(|demanded| demanded.is_match("") && demanded.is_match("\u{1}")) {
            return Err("any text fits this `must_match`, so the check could never fire".into());
        }
        let tongue = matcher.written_in.as_deref().map(Tongue::named).transpose()?;
        Ok(Self { matcher, banned, demanded, tongue })
    }

    /// The places of what is banned. A matcher that makes demands has none.
    pub fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        self.find(text, MAX_MATCHES)
    }

    fn find(&self, text: &str, most: usize) -> Vec<Range<usize>> {
        let counts = |range: &Range<usize>| !self.is_excepted(&text[range.clone()]);
        if let Some(regex) = &self.banned {
            return regex.find_iter(text).map(|found| found.range()).filter(counts).take(most).collect();
        }
        let Some(literal) = &self.matcher.contains else { return Vec::new() };
        let (literal, folded) = (fold(self.matcher, literal), fold(self.matcher, text));
        let found = folded.match_indices(&*literal).map(|(at, _)| at..at + literal.len());
        found.filter(|range| stands_alone(text, range)).filter(counts).take(most).collect()
    }

    /// The first thing that is wrong with the whole of `text`.
    pub(crate) fn fault<'t>(&self, text: &'t str) -> Option<Fault<'t>>
    where
        'a: 't,
    {
        let text = clip(text, MAX_FILE_BYTES);
        if !self.matcher.makes_demands() {
            return self.find(text, 1).pop().map(|range| Fault::Holds(&text[range]));
        }
        self.missing(text).or_else(|| self.misfit(text))
    }

    /// The fault, if the text lacks what `must_match` asks for.
    pub(crate) fn missing(&self, text: &str) -> Option<Fault<'a>> {
        let is_missing = !self.demanded.as_ref()?.is_match(text) && !self.is_excepted(text);
        self.matcher.must_match.as_deref().filter(|_| is_missing).map(Fault::Lacks)
    }

    /// The fault, if the text is too long or in the wrong language.
    pub(crate) fn misfit(&self, text: &str) -> Option<Fault<'a>> {
        if self.is_excepted(text) {
            return None;
        }
        let past = |limit: Option<usize>, count: &dyn Fn() -> usize, unit| {
            let (limit, count) = (limit?, count());
            (count > limit).then_some(Fault::TooLong { count, limit, unit })
        };
        past(self.matcher.max_chars, &|| text.trim_end().chars().count(), "characters")
            .or_else(|| past(self.matcher.max_words, &|| prose::count_words(text), "words"))
            .or_else(|| self.tongue.filter(|tongue| tongue.is_not_that_of(text)).map(|own| Fault::NotIn(own.name())))
    }

    fn is_excepted(&self, text: &str) -> bool {
        let folded = LazyCell::new(|| fold(self.matcher, text));
        self.matcher.except.iter().any(|except| folded.contains(&*fold(self.matcher, except)))
    }
}

/// In lower case, if the matcher ignores case.
fn fold<'t>(matcher: &TextMatcher, text: &'t str) -> Cow<'t, str> {
    if matcher.ignore_case { text.to_ascii_lowercase().into() } else { text.into() }
}

pub(crate) fn validate(matcher: &TextMatcher) -> Result<(), String> {
    TextPattern::new(matcher).map(drop)
}

/// As [`validate`], for text in which `in` can only be one of `parts`.
pub(crate) fn validate_in(matcher: &TextMatcher, kind: &str, parts: &[Within]) -> Result<(), String> {
    match matcher.within {
        Some(part) if !parts.contains(&part) => Err(format!("`in: {part}` means nothing for `{kind}`")),
        _ => validate(matcher),
    }
}

/// As [`validate`], for the name of a file or a branch.
pub(crate) fn validate_name(matcher: &TextMatcher, kind: &str) -> Result<(), String> {
    if matcher.written_in.is_some() || matcher.max_words.is_some() {
        return Err(format!("a name is one word, so `{kind}` takes no `written_in` or `max_words`; use a regex"));
    }
    validate_in(matcher, kind, &[])
}

/// Why no text could match, if that is so.
pub(crate) fn never_fires(matcher: &TextMatcher) -> Option<String> {
    if matcher.regex.as_ref().is_some_and(|regex| regex.contains('\u{8}')) {
        return Some("in double quotes, YAML reads `\\b` as a backspace; put the regex in single quotes".into());
    }
    let text = fold(matcher, matcher.contains.as_deref().unwrap_or_default());
    let except = matcher.except.iter().find(|except| text.contains(&*fold(matcher, except)))?;
    Some(format!("every match holds `{except}`, which is under `except`"))
}

/// Whether two values of `written_in` name one language.
pub(crate) fn is_same_language(a: &str, b: &str) -> bool {
    Tongue::named(a).map(Tongue::name) == Tongue::named(b).map(Tongue::name)
}

/// For a caller with one text to judge.
pub(crate) fn fault<'t>(matcher: &'t TextMatcher, text: &'t str) -> Option<Fault<'t>> {
    TextPattern::new(matcher).ok()?.fault(text)
}

/// For the pieces of a call's input. A ban holds for each piece, and a demand for all of them together.
pub(crate) fn fault_among(matcher: &TextMatcher, pieces: &[&str]) -> Option<String> {
    let pattern = TextPattern::new(matcher).ok()?;
    if matcher.makes_demands() {
        return pattern.fault(&pieces.join("\n")).map(|fault| fault.to_string());
    }
    pieces.iter().find_map(|piece| pattern.fault(piece)).map(|fault| fault.to_string())
}

/// Whether `range` neither starts nor ends in the middle of a word.
pub fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let is_word = |at: usize| text.as_bytes().get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let splits_word = |at: usize| at > 0 && is_word(at - 1) && is_word(at);
    !splits_word(range.start) && !splits_word(range.end)
}

pub fn regex(source: &str, ignore_case: bool) -> Result<Regex, String> {
    let built = RegexBuilder::new(&classes::spelled_out(source)?)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_regex_is_refused_with_its_position() {
        assert!(regex("ab(?=c)", false).unwrap_err().starts_with("bad regex at column 3"));
        assert!(regex("(a{1000}){1000}", false).unwrap_err().contains("size limit"));
    }
}
