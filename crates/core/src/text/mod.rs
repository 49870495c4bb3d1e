//! Small text helpers for wording and for safety in terminals.

mod encoding;

pub use encoding::{Decoded, NotUnicode, decode, decode_as_saved};

/// At most `bytes` bytes from the start, cut between characters.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most `bytes` bytes from the end, cut between characters.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// One printable line of at most `chars` characters.
pub fn one_line(text: &str, chars: usize) -> String {
    let joined = clip(text.trim_start(), chars * 16).split_whitespace().collect::<Vec<_>>().join(" ");
    let line = printable(&joined);
    if line.chars().count() <= chars {
        return line;
    }
    line.chars().take(chars.saturating_sub(1)).chain(['…']).collect()
}

/// Replaces what a terminal would obey instead of showing: escapes, and controls that reorder text.
pub fn printable(text: &str) -> String {
    let hidden = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().filter(|&c| c != '\r').map(|c| if hidden(c) { '\u{fffd}' } else { c }).collect()
}

/// Whether `c` is a Chinese, Japanese or Korean character.
pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}')
}

/// Estimates what a text costs a model: one token for each CJK character, and one for every four others.
pub fn tokens(text: &str) -> usize {
    let cjk = text.chars().filter(|&c| is_cjk(c)).count();
    cjk + (text.chars().count() - cjk).div_ceil(4)
}

/// A number with its noun: "1 rule", "2 rules".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether `word` is in `list`, whose entries are separated by spaces or line breaks.
pub fn listed(list: &str, word: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

/// What stands between the two `---` lines at the top of a Markdown file, and what follows them.
pub fn front_matter(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (_, rest) = text.trim_start().split_once('\n').filter(|(first, _)| is_fence(first))?;
    let length: usize = rest.split_inclusive('\n').take_while(|line| !is_fence(line)).map(str::len).sum();
    Some((&rest[..length], rest[length..].strip_prefix("---")?.trim()))
}

/// A short stable name for `text`.
pub fn digest(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

/// Quotes `text` if a POSIX shell would not read it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c));
    if is_plain { text.to_owned() } else { single_quoted(text) }
}

pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_neutralises_escapes_and_cuts_between_characters() {
        assert_eq!(one_line("a\n\x1b[2Jb", 20), "a \u{fffd}[2Jb");
        assert_eq!(one_line("不要使用这个命令", 4), "不要使…");
    }

    #[test]
    fn front_matter_may_be_empty_or_have_spaces_after_its_fences() {
        assert_eq!(front_matter("\n--- \na: 1\n---\t\n\nText\n---\n"), Some(("a: 1\n", "Text\n---")));
        assert_eq!(front_matter("---\n---\nText"), Some(("", "Text")));
        assert_eq!(["---\na: 1\n", "Text\n---\na\n---", "----\na\n---"].map(front_matter), [None; 3]);
    }
}
