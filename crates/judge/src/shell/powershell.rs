//! Rewrites PowerShell as far as it is like a plain command line, so that it can be read as one.

use std::ops::Range;

/// A command line for a POSIX shell.
#[derive(Default)]
pub(super) struct Rewritten {
    pub text: String,
    /// For each byte of `text`, where the piece that it comes from starts in the original. The last is the end.
    origins: Vec<usize>,
}

impl Rewritten {
    pub(super) fn of(script: &str) -> Self {
        let mut out = Self::default();
        let mut at = 0;
        while at < script.len() {
            let starts_command = out.text.ends_with([';', '\n', '|', '&', '(']) || out.text.is_empty();
            let (text, length) =
                starts_command.then(|| opening(&script[at..])).flatten().unwrap_or_else(|| piece(&script[at..]));
            out.text.push_str(&text);
            out.origins.resize(out.text.len(), at);
            at += length;
        }
        out.origins.push(script.len());
        out
    }

    pub(super) fn restore(&self, span: &mut Range<usize>) {
        let original = |at: usize| self.origins[at.min(self.text.len())];
        *span = original(span.start)..original(span.end);
    }
}

/// What only the start of a command can hold: the call operator or an assignment. Returns it with its length.
fn opening(rest: &str) -> Option<(String, usize)> {
    if rest.starts_with([' ', '\t', '\r']) || rest.starts_with("& ") {
        return Some((String::new(), 1));
    }
    let name_length = rest.strip_prefix('$')?.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c))?;
    let (name, after) = rest[1..].split_at(name_length);
    let value = after.trim_start_matches(' ').strip_prefix('=')?.trim_start_matches(' ');
    let text = match name.split_once(':') {
        Some((_, variable)) => format!("export {variable}="),
        None if value.starts_with(['\'', '"', '@']) => format!("{name}="),
        // The value is what a command prints.
        None => String::new(),
    };
    Some((text, rest.len() - value.len()))
}

/// The next quotation, comment or character, with its length.
fn piece(rest: &str) -> (String, usize) {
    let until = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
    let mut chars = rest.chars();
    match (chars.next().unwrap_or_default(), chars.next()) {
        ('<', Some('#')) => (" ".into(), until("#>")),
        ('@', Some(quote @ ('\'' | '"'))) => {
            let length = until(&format!("\n{quote}@"));
            let body = rest[..length].split_once('\n').and_then(|(_, body)| body.rsplit_once('\n'));
            let body = body.map_or("", |(body, _)| body.trim_end_matches('\r'));
            (if quote == '"' { double_quoted(body) } else { super::quoted(body) }, length)
        }
        (quote @ ('\'' | '"'), _) => {
            let Some(end) = closing(rest, quote) else { return (String::new(), rest.len()) };
            let body = rest[1..end].replace(&format!("{quote}{quote}"), &quote.to_string());
            (if quote == '"' { double_quoted(&body) } else { super::quoted(&body) }, end + 1)
        }
        (' ', Some('#')) | ('#', Some(' ')) => (String::new(), rest.find('\n').unwrap_or(rest.len())),
        ('`', Some('\r' | '\n')) => (" ".into(), until("\n")),
        ('`', Some(escaped)) => (format!("\\{escaped}"), 1 + escaped.len_utf8()),
        ('$', _) if rest.starts_with("$null") => ("/dev/null".into(), "$null".len()),
        ('$', _) if rest.starts_with("$env:") => ("$".into(), "$env:".len()),
        // As in git's `HEAD@{1}`, these braces open no block.
        ('$' | '@', Some('{')) if !rest[..until("}")].contains([' ', '\n', '=']) => {
            (rest[..until("}")].into(), until("}"))
        }
        ('{' | '}', _) => ("\n".into(), 1),
        ('\\', _) => ("/".into(), 1),
        ('\r', _) => (" ".into(), 1),
        (other, _) => (other.into(), other.len_utf8()),
    }
}

/// Where the quotation that `text` starts with closes. A doubled quote stands for itself.
fn closing(text: &str, quote: char) -> Option<usize> {
    let mut chars = text.char_indices().skip(1).peekable();
    while let Some((at, c)) = chars.next() {
        if c == '`' && quote == '"' {
            chars.next();
        } else if c == quote && chars.next_if(|&(_, next)| next == quote).is_none() {
            return Some(at);
        }
    }
    None
}

/// In PowerShell a backtick escapes, and a backslash is a plain character.
fn double_quoted(body: &str) -> String {
    let mut out = String::from('"');
    let mut chars = body.chars();
    while let Some(c) = chars.next() {
        match (c, if c == '`' { chars.next() } else { None }) {
            (_, Some('n')) => out.push('\n'),
            (_, Some('t')) => out.push('\t'),
            (_, Some(special @ ('$' | '`' | '"' | '\\'))) | (special @ ('`' | '"' | '\\'), None) => {
                out.extend(['\\', special])
            }
            (_, Some(plain)) | (plain, None) => out.push(plain),
        }
    }
    out + "\""
}
