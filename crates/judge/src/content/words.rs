//! Small helpers for reading source text without a grammar.

use std::ops::Range;

pub(super) fn is_in_a_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub(super) fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_a_word).len()..]
}

pub(super) fn first_word(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_in_a_word).len()]
}

/// Where `part` is in `text`, of which it has to be a slice.
pub(super) fn range_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// What stands between the quote that `text` starts with and the next one.
pub(super) fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    text[1..].split(quote).next()
}
