//! A search of one text, and the ways to read a value in it.
//!
//! Every look ahead or back has a fixed reach, so the whole search is linear in time.

use std::ops::Range;

use super::MASK;
use super::look::{Look, is_jumble, look_of};

/// A longer value is judged by its start.
const MAX_VALUE_BYTES: usize = 256;
const QUOTES: [(&str, &str); 10] = [
    ("\"\"\"", "\"\"\""),
    ("\\\"", "\\\""),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
    ("「", "」"),
    ("【", "】"),
    ("**", "**"),
];

pub(super) struct Scan<'t> {
    pub text: &'t str,
    pub found: Vec<Range<usize>>,
    /// The secret that ends last. The search skips it.
    pub furthest: Range<usize>,
    /// The table that was read last.
    pub table: Range<usize>,
}

/// What ends a value that has no quotes, besides a space.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// Each of the shell's operators does.
    Shell,
    /// A sign in the middle of a word belongs to it.
    Text,
}

#[derive(Clone)]
pub(super) struct Value {
    /// Without its quotes.
    pub range: Range<usize>,
    /// Where the text goes on.
    pub end: usize,
    pub is_quoted: bool,
    syntax: Syntax,
}

impl Value {
    /// What follows the first `length` bytes.
    pub(super) fn skipping(&self, length: usize) -> Self {
        Self { range: self.range.start + length..self.range.end, ..self.clone() }
    }
}

impl<'t> Scan<'t> {
    pub(super) fn add(&mut self, secret: Range<usize>) {
        let secret = self.after_escape(secret.start)..secret.end;
        if secret.is_empty() || self.text[secret.clone()].starts_with(MASK) {
            return;
        }
        if secret.end > self.furthest.end {
            self.furthest = secret.clone();
        }
        self.found.push(secret);
    }

    /// Adds the value, with the rest of it if it was too long to be read whole.
    pub(super) fn add_value(&mut self, value: &Value) {
        let is_cut = value.range.len() > MAX_VALUE_BYTES / 2 && value.end == value.range.end;
        let rest = if is_cut { bare_length(&self.text[value.end..], value.syntax) } else { 0 };
        self.add(value.range.start..value.range.end + rest);
    }

    /// In JSON, the letter of an escape is no part of the word that seems to start with it at `at`.
    pub(super) fn after_escape(&self, at: usize) -> usize {
        let (before, rest) = self.text.as_bytes().split_at(at);
        at + usize::from(before.ends_with(b"\\") && matches!(rest, [b'n' | b't' | b'r', ..]))
    }

    /// At most `reach` bytes from `at` on.
    pub(super) fn after(&self, at: usize, reach: usize) -> &'t str {
        &self.text[at..self.text.floor_char_boundary(at + reach)]
    }

    /// At most `reach` bytes before `at`, on its line.
    pub(super) fn before(&self, at: usize, reach: usize) -> &'t str {
        let text = &self.text[self.text.ceil_char_boundary(at.saturating_sub(reach))..at];
        let bytes = text.as_bytes();
        let starts_line = |at: &usize| matches!(bytes[..*at], [.., b'\n'] | [.., b'\\', b'n']);
        &text[(0..=bytes.len()).rev().find(starts_line).unwrap_or(0)..]
    }

    /// What stands before and after `part` on its line, at most `reach` bytes of each.
    pub(super) fn around(&self, part: &str, reach: usize) -> (&'t str, &'t str) {
        let Range { start, end } = self.range_of(part);
        (self.before(start, reach), first_line(self.after(end, reach)))
    }

    /// Where `part`, which is a slice of the text, starts.
    pub(super) fn start_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    pub(super) fn range_of(&self, part: &str) -> Range<usize> {
        self.start_of(part)..self.start_of(part) + part.len()
    }

    pub(super) fn of(&self, value: &Value) -> &'t str {
        &self.text[value.range.clone()]
    }

    pub(super) fn look(&self, value: &Value) -> Look {
        look_of(self.of(value))
    }

    /// All of `part` as a value.
    pub(super) fn span(&self, part: &str) -> Value {
        Value { range: self.range_of(part), end: self.range_of(part).end, is_quoted: true, syntax: Syntax::Shell }
    }

    /// The value at the start of `rest`, which is a slice of the text. It may be empty.
    pub(super) fn value(&self, rest: &str, syntax: Syntax) -> Value {
        let at = self.start_of(rest);
        let rest = self.after(at, MAX_VALUE_BYTES);
        let is_bare = rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        let quotes = if is_bare { None } else { QUOTES.iter().find(|(opening, _)| rest.starts_with(opening)) };
        let start = at + quotes.map_or(0, |(opening, _)| opening.len());
        let inner = &rest[start - at..];
        if let Some((_, closing)) = quotes
            && let Some(length) = quoted_length(inner, closing)
        {
            return Value {
                range: start..start + length,
                end: start + length + closing.len(),
                is_quoted: true,
                syntax,
            };
        }
        let end = start + bare_length(inner, syntax);
        Value { range: start..end, end, is_quoted: quotes.is_some() && end - start > MAX_VALUE_BYTES / 2, syntax }
    }
}

/// `None` if the quote is not closed on its line, or in the JSON string that holds it.
fn quoted_length(text: &str, closing: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while !bytes.get(at..)?.starts_with(closing.as_bytes()) {
        match bytes[at..] {
            [] | [b'\n', ..] | [b'\\', b'n', ..] | [b'"', b',' | b':' | b'}' | b']', ..] => return None,
            [b'\\', b'"' | b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    Some(at)
}

fn bare_length(text: &str, syntax: Syntax) -> usize {
    if text.starts_with(MASK) {
        return MASK.len();
    }
    let (bytes, mut depth) = (text.as_bytes(), 0_usize);
    // In `a&b=1` and `a,b:1`, the next setting has begun.
    let goes_on = |at: usize| {
        let word = bytes[at + 1..].iter().take(40).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_');
        let length = word.count();
        length > 0 && !matches!(bytes.get(at + 1 + length), Some(b'=' | b':' | b'(' | b'['))
    };
    let ends = |&at: &usize| match bytes[at] {
        b'"' | b'\'' | b'`' | b'\\' | b'>' => true,
        b'<' => at > 0,
        // Bold text ends here.
        b'*' => {
            at > 0
                && bytes.get(at + 1) == Some(&b'*')
                && bytes[at - 1] != b'*'
                && bytes.get(at + 2) != Some(&b'*')
                && !goes_on(at + 1)
        }
        b';' | b'|' => syntax == Syntax::Shell || !goes_on(at),
        b',' | b'&' => !goes_on(at),
        b'(' | b'[' | b'{' => {
            depth += 1;
            false
        }
        b')' | b']' | b'}' => depth.checked_sub(1).map(|less| depth = less).is_none(),
        byte => !byte.is_ascii_graphic(),
    };
    let length = (0..bytes.len()).find(ends).unwrap_or(bytes.len());
    if syntax == Syntax::Text && bytes.get(length).is_some_and(|byte| b",;&|)]}<".contains(byte)) {
        let word = text.split(|c: char| !c.is_ascii_graphic() || "\"'`\\".contains(c)).next().unwrap_or(text);
        let word = word.trim_end_matches([',', ';', '.', ')', ']', '}']);
        if word.len() > length && !word.contains("</") && is_jumble(word) {
            return word.len();
        }
    }
    let value = &text[..length];
    // A full stop after a value ends the sentence.
    if value.ends_with("..") { length } else { value.trim_end_matches(['.', ':', '?']).len() }
}

/// The text after any spaces on its line.
pub(super) fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '\u{a0}', '\u{3000}'])
}

/// The text after any spaces and line breaks, also those that are written as in JSON.
pub(super) fn skip_lines(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        match ["\\n", "\\r", "\\t"].iter().find_map(|escape| text.strip_prefix(escape)) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

pub(super) fn is_line_end(text: &str) -> bool {
    text.is_empty() || text.starts_with(['\n', '\r']) || text.starts_with("\\n") || text.starts_with("\\r")
}

pub(super) fn first_line(text: &str) -> &str {
    let end = text.match_indices(['\n', '\r', '\\']).find(|(at, _)| is_line_end(&text[*at..]));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// The letters that the text starts with, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count())
}
