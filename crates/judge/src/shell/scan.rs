//! A quote-aware pass over a script before tree-sitter sees it.
//!
//! tree-sitter-bash loses commands after `<<EOF; cmd` and `<<EOF 2>&1 | cmd`, and misses substitutions in a heredoc's
//! body. So heredocs are lifted out here, and each operator is left behind as a plain `<` redirect of the same length.

use std::ops::Range;

use super::limits::{MAX_DEPTH, MAX_SCRIPT_BYTES, PastLimit};

pub(super) struct Scanned {
    /// The script without heredoc bodies, and without a quotation that never closes.
    pub text: String,
    pub heredocs: Vec<Heredoc>,
    /// Unquoted `;`, `&`, `|`, parentheses and line ends in `text`.
    pub breaks: Vec<usize>,
    /// For each lifted body: its place in `text`, and the bytes lifted so far.
    gaps: Vec<(usize, usize)>,
}

pub(super) struct Heredoc {
    /// Where the `<` that replaces it stands in the scanned text.
    pub at: usize,
    /// In the original script.
    pub body: Range<usize>,
    /// The delimiter was not quoted, so the shell expands the body.
    pub expands: bool,
    pub strips_tabs: bool,
    delimiter: String,
}

impl Scanned {
    /// Maps a range of the scanned text back to the original script.
    pub(super) fn original(&self, range: Range<usize>) -> Range<usize> {
        let shift = |at: usize| self.gaps[..self.gaps.partition_point(|gap| gap.0 <= at)].last().map_or(0, |gap| gap.1);
        range.start + shift(range.start)..range.end + shift(range.end.saturating_sub(1).max(range.start))
    }
}

/// Something that has been opened and not yet closed.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Group,
    Substitution,
    Arithmetic,
    Parameter,
    Backticks,
    /// With the place of the opening quote.
    Quoted(usize),
}

pub(super) fn scan(script: &str) -> Result<Scanned, PastLimit> {
    let mut scanner = Scanner::new(script);
    while scanner.at < script.len() {
        scanner.step()?;
    }
    let unclosed = scanner.stack.iter().find_map(|context| match context {
        Context::Quoted(start) => Some(*start),
        _ => None,
    });
    scanner.out.truncate(unclosed.unwrap_or(usize::MAX));
    scanner.breaks.retain(|&at| at < scanner.out.len());
    let text = String::from_utf8_lossy(&scanner.out).into_owned();
    Ok(Scanned { text, heredocs: scanner.heredocs, breaks: scanner.breaks, gaps: scanner.gaps })
}

/// The length of the `$(…)` or backtick substitution that `text` starts with, if it closes.
pub(super) fn substitution_length(text: &str) -> Result<Option<usize>, PastLimit> {
    let mut scanner = Scanner::new(text);
    while scanner.at < text.len() {
        scanner.step()?;
        if scanner.stack.is_empty() {
            return Ok(Some(scanner.at));
        }
    }
    Ok(None)
}

struct Scanner<'a> {
    source: &'a [u8],
    at: usize,
    out: Vec<u8>,
    stack: Vec<Context>,
    heredocs: Vec<Heredoc>,
    /// Heredocs from this one on still wait for their bodies.
    pending: usize,
    breaks: Vec<usize>,
    gaps: Vec<(usize, usize)>,
}

impl<'a> Scanner<'a> {
    fn new(script: &'a str) -> Self {
        let (out, stack, heredocs, breaks, gaps) = Default::default();
        Self { source: script.as_bytes(), at: 0, out, stack, heredocs, pending: 0, breaks, gaps }
    }

    /// Reads one token, or one byte.
    fn step(&mut self) -> Result<(), PastLimit> {
        let top = self.stack.last().copied();
        let quoted = matches!(top, Some(Context::Quoted(_)));
        let arithmetic = top == Some(Context::Arithmetic);
        let reads_commands = !quoted && !arithmetic && top != Some(Context::Parameter);
        match &self.source[self.at..] {
            [b'\\', ..] => self.copy(2),
            [b'"', ..] if quoted => self.close(),
            [b'"', ..] => self.open(Context::Quoted(self.out.len()), 1)?,
            [b'`', ..] if top == Some(Context::Backticks) => self.close(),
            [b'`', ..] => self.open(Context::Backticks, 1)?,
            [b'$', b'(', b'(', ..] => {
                self.open(Context::Substitution, 2)?;
                self.open(Context::Arithmetic, 1)?;
            }
            [b'$', b'(', ..] => self.open(Context::Substitution, 2)?,
            [b'$', b'{', ..] => self.open(Context::Parameter, 2)?,
            [b'}', ..] if top == Some(Context::Parameter) => self.close(),
            [b'(', ..] if arithmetic => self.open(Context::Arithmetic, 1)?,
            [b')', ..] if arithmetic || top == Some(Context::Substitution) => self.close(),
            _ if reads_commands => self.step_among_commands()?,
            _ => self.copy(1),
        }
        if self.out.len() > MAX_SCRIPT_BYTES { Err(PastLimit::Size) } else { Ok(()) }
    }

    /// Reads the tokens that mean something only outside double quotes, arithmetic and `${…}`.
    fn step_among_commands(&mut self) -> Result<(), PastLimit> {
        match &self.source[self.at..] {
            [b'$', b'\'', ..] => self.single_quoted(2, true),
            [b'\'', ..] => self.single_quoted(1, false),
            [b'#', ..] if self.at_word_start() => self.comment(),
            [b'<', b'<', b'<', ..] => self.copy(3),
            [b'<', b'<', ..] => self.heredoc_operator(),
            [b'>' | b'<', b'&', ..] | [b'&', b'>', ..] | [b'>', b'|', ..] => self.copy(2),
            [b'(', rest @ ..] => {
                let arithmetic = rest.first() == Some(&b'(') && is_arithmetic(&rest[1..]);
                self.mark_break();
                self.open(Context::Group, 1)?;
                if arithmetic {
                    self.open(Context::Arithmetic, 1)?;
                }
            }
            [b')', ..] => {
                self.mark_break();
                self.stack.pop_if(|top| *top == Context::Group);
                self.copy(1);
            }
            [byte @ (b';' | b'&' | b'|' | b'\n'), ..] => {
                let ends_line = *byte == b'\n';
                self.mark_break();
                self.copy(1);
                if ends_line {
                    self.heredoc_bodies();
                }
            }
            _ => self.copy(1),
        }
        Ok(())
    }

    fn copy(&mut self, length: usize) {
        let end = (self.at + length).min(self.source.len());
        self.out.extend_from_slice(&self.source[self.at..end]);
        self.at = end;
    }

    fn open(&mut self, context: Context, length: usize) -> Result<(), PastLimit> {
        self.stack.push(context);
        self.copy(length);
        // A level may open a quotation and a substitution; the walk applies the exact limit.
        if self.stack.len() > 2 * MAX_DEPTH { Err(PastLimit::Depth) } else { Ok(()) }
    }

    fn close(&mut self) {
        self.stack.pop();
        self.copy(1);
    }

    fn mark_break(&mut self) {
        if self.stack.iter().all(|context| *context == Context::Group) {
            self.breaks.push(self.out.len());
        }
    }

    fn at_word_start(&self) -> bool {
        self.out.last().is_none_or(|byte| b" \t\n;&|(".contains(byte))
    }

    fn comment(&mut self) {
        let length = memchr::memchr(b'\n', &self.source[self.at..]).unwrap_or(self.source.len() - self.at);
        self.out.resize(self.out.len() + length, b' ');
        self.at += length;
    }

    /// `opener` is the length of the opening quote, and `escapes` says whether a backslash escapes.
    fn single_quoted(&mut self, opener: usize, escapes: bool) {
        let mut end = self.at + opener;
        while end < self.source.len() && self.source[end] != b'\'' {
            end += if escapes && self.source[end] == b'\\' { 2 } else { 1 };
        }
        if end >= self.source.len() {
            self.stack.push(Context::Quoted(self.out.len()));
        }
        self.copy(end + 1 - self.at);
    }

    /// Reads `<<DELIMITER`, and leaves a redirect of the same length in its place.
    fn heredoc_operator(&mut self) {
        let rest = &self.source[self.at..];
        let strips_tabs = rest.get(2) == Some(&b'-');
        let mut end = 2 + usize::from(strips_tabs);
        end += rest[end..].iter().take_while(|byte| b" \t".contains(byte)).count();
        let (mut delimiter, mut quote, mut expands) = (Vec::new(), None, true);
        while let Some(&byte) = rest.get(end) {
            match (quote, byte) {
                (_, b'\n') | (None, b' ' | b'\t' | b'\r' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>') => break,
                (Some(open), _) if open == byte => quote = None,
                (None, b'\'' | b'"') => (quote, expands) = (Some(byte), false),
                (None, b'\\') => expands = false,
                _ => delimiter.push(byte),
            }
            end += 1;
        }
        if delimiter.is_empty() {
            return self.copy(2);
        }
        let delimiter = String::from_utf8_lossy(&delimiter).into_owned();
        self.heredocs.push(Heredoc { at: self.out.len(), body: 0..0, expands, strips_tabs, delimiter });
        self.out.push(b'<');
        self.out.resize(self.out.len() + end - 1, b'_');
        self.at += end;
    }

    /// At the end of a line, skips the bodies of the heredocs that the line opened.
    fn heredoc_bodies(&mut self) {
        let in_substitution = self.stack.contains(&Context::Substitution);
        for heredoc in &mut self.heredocs[self.pending..] {
            let start = self.at;
            heredoc.body = start..self.source.len();
            while self.at < self.source.len() {
                let rest = &self.source[self.at..];
                let line = &rest[..memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)];
                let tabs = if heredoc.strips_tabs { line.iter().take_while(|&&byte| byte == b'\t').count() } else { 0 };
                let consumed = match line[tabs..].strip_prefix(heredoc.delimiter.as_bytes()) {
                    Some(b"" | b"\n" | b"\r\n") => Some(line.len()),
                    Some([b')', ..]) if in_substitution => Some(tabs + heredoc.delimiter.len()),
                    _ => None,
                };
                if let Some(consumed) = consumed {
                    heredoc.body.end = self.at;
                    self.at += consumed;
                    break;
                }
                self.at += line.len();
            }
            self.gaps.push((self.out.len(), self.at - self.out.len()));
        }
        self.pending = self.heredocs.len();
    }
}

/// Tells `((x << 1))` from two subshells that open at once, by how the parentheses close.
fn is_arithmetic(after_opening: &[u8]) -> bool {
    let mut depth = 0;
    for (at, byte) in after_opening.iter().enumerate().take(1000) {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return after_opening.get(at + 1) == Some(&b')'),
            b')' => depth -= 1,
            _ => {}
        }
    }
    false
}
