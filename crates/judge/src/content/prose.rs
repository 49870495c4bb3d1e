//! Finds the comments and strings of a file that is not parsed, by the marks that open and close them.

use std::ops::Range;
use std::path::Path;

use super::language::{extension, row_for};
use crate::data::languages::{COMMENT_MARKS, WITHOUT_SINGLE_QUOTES, WITHOUT_STRINGS};

/// Both lists are in order.
#[derive(Default)]
pub(super) struct Prose {
    pub comments: Vec<Range<usize>>,
    pub strings: Vec<Range<usize>>,
}

impl Prose {
    /// `None` if the marks of this kind of file are not known.
    pub(super) fn of(text: &str, path: &Path) -> Option<Self> {
        let quotes = match extension(path) {
            own if WITHOUT_STRINGS.has(&own) => "",
            own if WITHOUT_SINGLE_QUOTES.has(&own) => "\"",
            _ => "\"'",
        };
        Some(Self::with_marks(text, row_for(COMMENT_MARKS, path)?, quotes))
    }

    /// `marks` are written as in the data file.
    pub(super) fn with_marks(text: &str, marks: &str, quotes: &str) -> Self {
        let marks: Vec<(&str, &str)> =
            marks.split(' ').map(|mark| mark.split_once('…').unwrap_or((mark, "\n"))).collect();
        let mut prose = Self::default();
        let mut at = 0;
        while let Some(c) = text[at..].chars().next() {
            let (before, rest) = text.split_at(at);
            if let Some(length) = marks.iter().find_map(|&(open, close)| comment_length(before, rest, open, close)) {
                prose.comments.push(at..at + length);
                at += length;
            } else if let Some(length) = quotes.contains(c).then(|| string_length(before, rest)).flatten() {
                prose.strings.push(at..at + length);
                at += length;
            } else {
                at += c.len_utf8();
            }
        }
        prose
    }
}

/// Whether `at` is in one of `ranges`, which are in order.
pub(super) fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
}

fn comment_length(before: &str, rest: &str, open: &str, close: &str) -> Option<usize> {
    let inside = rest.strip_prefix(open)?;
    // These are parts of something else: `$#list`, `page#top`, `a;b` and `https://`.
    let follows_text = before.ends_with(|c: char| !c.is_whitespace());
    if matches!(open, "#" | ";") && follows_text || open == "//" && before.ends_with(':') || rest.starts_with("#!") {
        return None;
    }
    let closing = if close == "\n" { 0 } else { close.len() };
    Some(inside.find(close).map_or(rest.len(), |end| open.len() + end + closing))
}

/// A string ends on its line, unless it has three quotes. So a stray quote spoils little.
fn string_length(before: &str, rest: &str) -> Option<usize> {
    let word = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    let is_apostrophe = rest.starts_with('\'') && !matches!(word, "" | "r");
    if is_apostrophe || before.ends_with('\\') {
        return None;
    }
    if let Some(triple) = ["\"\"\"", "'''"].into_iter().find(|triple| rest.starts_with(triple)) {
        return Some(rest[3..].find(triple).map_or(rest.len(), |end| end + 6));
    }
    let mut bytes = rest.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ if byte == rest.as_bytes()[0] => return Some(at + 1),
            _ => {}
        }
    }
    None
}
