//! Works out what `echo` and `printf` would print.

use super::limits::MAX_SCRIPT_BYTES;
use super::state::Word;

pub(super) fn echo(arguments: &[Word]) -> String {
    let options =
        arguments.iter().take_while(|word| matches!(word.text.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en")).count();
    let has = |letter| arguments[..options].iter().any(|word| word.text.contains(letter));
    let text = arguments[options..].iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let text = if has('e') { decode_escapes(&text) } else { text };
    if has('n') { text } else { text + "\n" }
}

/// The format is used again while values are left, as the shell does.
pub(super) fn printf(arguments: &[Word]) -> Option<String> {
    let mut values = arguments.iter().map(|word| word.text.as_str()).skip_while(|&word| word == "--").peekable();
    let format = decode_escapes(values.next().filter(|&format| format != "-v")?);
    let mut out = String::new();
    loop {
        let (mut rest, mut took_value) = (format.as_str(), false);
        while let Some((before, after)) = rest.split_once('%') {
            out.push_str(before);
            let after = after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.".contains(c));
            let mut chars = after.chars();
            match chars.next() {
                Some('%') | None => out.push('%'),
                Some(conversion) => {
                    let value = values.next().unwrap_or_default();
                    out.push_str(&if conversion == 'b' { decode_escapes(value) } else { value.to_owned() });
                    took_value = true;
                }
            }
            rest = chars.as_str();
        }
        out.push_str(rest);
        if !took_value || values.peek().is_none() || out.len() > MAX_SCRIPT_BYTES {
            return Some(out);
        }
    }
}

/// The escapes of `$'…'`, `printf` and `echo -e`.
pub(super) fn decode_escapes(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let number = |digits: usize| {
            let length = after[1..].bytes().take(digits).take_while(u8::is_ascii_hexdigit).count();
            u32::from_str_radix(&after[1..=length], 16).ok().and_then(char::from_u32).map(|c| (c, length + 1))
        };
        let decoded = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('0') if !after[1..].starts_with(|c: char| c.is_ascii_digit()) => Some(('\n', 1)),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, 1)),
            Some('x') => number(2),
            Some('u') => number(4),
            Some('U') => number(8),
            _ => None,
        };
        let (c, length) = decoded.unwrap_or(('\\', 0));
        out.push(c);
        rest = &after[length..];
    }
    out + rest
}
