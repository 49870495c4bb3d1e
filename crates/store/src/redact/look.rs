//! What a value looks like, whatever stands around it.

use super::MASK;
use super::lexicon::{List, is_everyday, is_in, is_ordinary, is_usual_pair, lists_of};
use super::scan::split_word;

/// Signs that people put in passwords, and not in names.
const SYMBOLS: [char; 10] = ['!', '@', '#', '$', '%', '^', '&', '*', '?', '+'];
const LEAST_RANDOM_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Look {
    /// A reference, a placeholder, a path, an address or a pattern.
    Harmless,
    /// `expired`, `base64`, `Enter your password`
    Ordinary,
    /// `new_password`, `mossy-gate-tulip`
    Joined,
    /// `swordfish`
    Word,
    /// `amber walrus knits slowly`
    Phrase,
    Digits,
    /// `orders-db-v2`, `PROJ-4821`, `9207785c1`
    Numbered,
    /// `kettle9drum`
    Odd,
    /// `Marigold!582`
    Fancy,
    Uuid,
    /// A checksum, or a key that is written like one.
    Hex,
    Random,
}

pub(super) fn look_of(value: &str) -> Look {
    // Most values are one short word, of which none of the questions below has to be asked.
    if (3..LEAST_RANDOM_BYTES).contains(&value.len())
        && value.bytes().all(|byte| byte.is_ascii_alphabetic() && byte | 32 != b'x')
    {
        return look_of_name(value);
    }
    if is_jumble(value) {
        return Look::Fancy;
    }
    if value.len() < 3 || !value.contains(|c: char| c.is_ascii_alphanumeric()) || is_reference(value) {
        return Look::Harmless;
    }
    if value.chars().any(|c| c >= '\u{2000}') || is_pattern(value) || is_blanked(value) {
        return Look::Harmless;
    }
    if value.contains(' ') {
        return look_of_words(value);
    }
    if value.bytes().all(|byte| byte.is_ascii_digit()) {
        return Look::Digits;
    }
    if is_uuid(value) {
        return Look::Uuid;
    }
    if is_place(value) {
        return Look::Harmless;
    }
    let bare = value.strip_prefix("0x").unwrap_or(value);
    // An account or a contract on a blockchain.
    if bare.len() == 40 && value.len() == 42 && is_hex(bare) {
        return Look::Harmless;
    }
    if is_serial(value)
        || is_hex(bare) && bare.len() >= 16
        || bare.split(['-', '_', '.', ':']).any(|own| own.len() >= 24 && is_hex(own))
    {
        return Look::Hex;
    }
    if is_random(value) {
        return Look::Random;
    }
    look_of_name(value)
}

fn look_of_name(value: &str) -> Look {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_symbol = value.trim_end_matches('?').contains(SYMBOLS);
    let words = || parts(value);
    if !has_symbol && !has_digit && words().any(|word| is_in(List::Placeholder, word))
        || words().next().is_some_and(|word| word.eq_ignore_ascii_case("your"))
    {
        return Look::Harmless;
    }
    let is_technical = words().all(|word| is_in(List::Technical, word)) || is_technical_name(value);
    let is_spelled_out = words().count() > 1 && words().all(|word| word.len() == 1);
    // No version of `android123` or `postgres2024` exists.
    let is_padded =
        split_word(value).0.len() > 4 && ["123", "202"].iter().any(|own| split_word(value).1.starts_with(own));
    if is_technical && !is_spelled_out && !is_padded && (!has_symbol || value.contains('#') && words().count() == 1) {
        return Look::Ordinary;
    }
    if has_symbol {
        return look_with_symbol(value, has_digit);
    }
    if !has_digit {
        return match words().count() {
            1 if is_everyday(&value.to_ascii_lowercase()) => Look::Ordinary,
            // A label in another language.
            _ if !value.is_ascii() => Look::Ordinary,
            1 if value.bytes().all(|byte| byte.is_ascii_alphabetic()) => Look::Word,
            count
                if count > 4
                    && value.len() < 4 * count
                    && !value.contains(['-', '_', '.'])
                    && breaks(value) > count =>
            {
                Look::Odd
            }
            // The name of a variable of the environment.
            _ if value.contains('_') && !value.contains(char::is_lowercase) => Look::Harmless,
            _ => Look::Joined,
        };
    }
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    if value.len() - stem.len() >= 3 && stem.len() >= 3 && stem.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return if is_hex(value) && value.len() >= 7 { Look::Numbered } else { Look::Odd };
    }
    let is_ticket = stem.strip_suffix('-').is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_uppercase()));
    let known: usize = words().filter(|word| word.len() > 1 && is_ordinary(word)).map(str::len).sum();
    let is_mostly_known = 5 * known >= 3 * words().map(str::len).sum::<usize>();
    if is_ticket || is_mostly_known || is_hex(value) { Look::Numbered } else { Look::Odd }
}

fn look_with_symbol(value: &str, has_digit: bool) -> Look {
    // A colour, a character's number or a format.
    if value.strip_prefix('#').or(value.strip_prefix("U+")).is_some_and(is_hex) || value.starts_with("%s") {
        return Look::Harmless;
    }
    if value.contains(['(', '[']) && value.len() < 12 || value.contains(".#") || value.contains("**") {
        Look::Joined
    } else if parts(value).map(str::len).sum::<usize>() < 3 {
        Look::Numbered
    } else if has_digit {
        Look::Fancy
    } else if parts(value).all(|word| is_ordinary(&word.to_ascii_lowercase())) {
        Look::Joined
    } else if value.trim_matches(SYMBOLS).contains(SYMBOLS) && value.contains(char::is_uppercase) {
        Look::Odd
    } else {
        Look::Word
    }
}

/// `OAuth2` and `1Password` do not split into words at their capitals.
fn is_technical_name(value: &str) -> bool {
    value.eq_ignore_ascii_case("1password")
        || value.split(|c: char| !c.is_ascii_alphabetic()).all(|word| word.is_empty() || is_in(List::Technical, word))
}

/// A text with spaces is a message, unless few of its words are everyday ones.
fn look_of_words(text: &str) -> Look {
    let symbols = SYMBOLS.iter().filter(|symbol| text.contains(**symbol)).count();
    if symbols >= 3 && 8 * text.matches(' ').count() < text.len() && is_random(text) {
        return Look::Random;
    }
    let (mut all, mut known) = (0, 0);
    for word in parts(text) {
        if is_in(List::Naming, word) || is_in(List::Placeholder, word) {
            return Look::Ordinary;
        }
        (all, known) = (all + 1, known + usize::from(is_ordinary(word)));
    }
    let is_sentence = known > 1 && text.starts_with(char::is_uppercase) && !text.contains(char::is_numeric);
    let is_code = text.starts_with([' ', ',', ')', ';']) || text.contains(['=', '|', '(', '{', '<']);
    if is_code {
        Look::Harmless
    } else if is_sentence || 3 * known > 2 * all {
        Look::Ordinary
    } else {
        Look::Phrase
    }
}

/// Whether the value is worked out later, by a shell, a template or a query.
fn is_reference(value: &str) -> bool {
    let is_name = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && rest.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.%".contains(&byte))
    };
    let starts_as_one = match value.as_bytes() {
        [b'$', b'0'..=b'9', rest @ ..] => rest.len() < 2 || rest.contains(&b'$'),
        [b'$', ..] => !value.contains(['!', '#', '^', '*']) && !has_digit_for_a_letter(value),
        [b'{' | b'<' | b'[' | b'(', ..] => !is_random(value) || value.ends_with(['}', '>', ']', ')']),
        [b'%', b'(' | b'{', ..] | [b'#', b'{', ..] | [b'-', b'-', ..] => true,
        [b'%' | b':' | b'@' | b'!' | b'*' | b'&' | b'-' | b'.', ..] => is_name(&value[1..]),
        _ => false,
    };
    starts_as_one
        || value.contains(['{', '[']) && ["${", "{{", MASK].iter().any(|sign| value.contains(sign))
        || value.contains("$(") && value.contains(')') && !is_random(value)
        || value.contains('{') && value.ends_with('}')
        || ["env:", "file:", "fd:", "arn:", "ENC[", "ENC(", "vault:"].iter().any(|start| value.starts_with(start))
}

/// As in `$ecr3t`.
fn has_digit_for_a_letter(value: &str) -> bool {
    !value.contains(['/', '{', '(', '_', '.', '-'])
        && value.as_bytes().windows(3).any(|own| matches!(own, [b'a'..=b'z', b'0' | b'1' | b'3' | b'4', b'a'..=b'z']))
}

fn is_pattern(value: &str) -> bool {
    value.contains(['[', '\\', '('])
        && ["(?", "[^", "a-z", "A-Z", "0-9]", "\\s", "\\w", "\\d", "\\S", "\\b"].iter().any(|sign| value.contains(sign))
        || value.ends_with(".*")
        || value.starts_with(".*")
        || value.starts_with(".+")
}

/// Whether somebody has taken the secret out already, or never put one in.
pub(super) fn is_blanked(value: &str) -> bool {
    ["xxxxx", "XXXXX", "***", "...", "REDACTED"].iter().any(|sign| value.contains(sign))
        // The last two end the keys in Amazon's manuals.
        || ["xxx", "EXAMPLE", "EXAMPLEKEY"].iter().any(|end| value.ends_with(end))
        || value.len() > 8 && value.trim_end_matches(['0', '-']).len() < value.len() / 2
}

/// Whether the value is a path, an address or a version.
pub(super) fn is_place(value: &str) -> bool {
    if value.contains("://") || value.starts_with("~/") || value.starts_with("./") || value.starts_with("../") {
        return true;
    }
    let is_version = |text: &str| {
        let numbers = text.trim_start_matches(['v', '^', '~']).split(['-', '+']).next().unwrap_or_default();
        numbers.contains('.') && numbers.split('.').take(2).all(|own| own.parse::<u32>().is_ok() || own == "x")
    };
    if let Some((name, host)) = value.rsplit_once('@') {
        let is_major = host.trim_start_matches('v').parse::<u8>().is_ok_and(|major| major < 30);
        let is_login = host.starts_with(char::is_alphabetic)
            && is_everyday(host.trim_end_matches(char::is_numeric))
            && host.bytes().filter(u8::is_ascii_digit).count() < 3
            && name.len() > 1
            && name.bytes().all(|byte| byte.is_ascii_lowercase())
            && !value.contains(char::is_uppercase);
        if is_login || is_version(host) || has_extension(host) || is_major && !name.contains(char::is_uppercase) {
            return true;
        }
    }
    if value.contains(['!', '#', '$', '%', '^', '&', '+', '=']) {
        return false;
    }
    let is_folder = |name: &str| name.len() >= 3 && parts(name).next().is_some() && breaks(name) * 5 <= name.len();
    let is_known_folder = |name: &str| name.len() >= 3 && parts(name).any(|word| word.len() >= 3 && is_ordinary(word));
    let is_path = value.contains(['/', '\\'])
        && match is_random(value) {
            true => value.split(['/', '\\']).any(|name| is_folder(name) && is_known_folder(name)),
            false => value.starts_with('/') || value.split(['/', '\\']).any(is_known_folder),
        };
    is_path || is_version(value) || has_extension(value)
}

/// A line and a column, or a port, may follow it.
pub(super) fn has_extension(value: &str) -> bool {
    let name = value.split(':').next().unwrap_or(value);
    name.rsplit_once('.').is_some_and(|(_, extension)| lists_of(extension).has(List::Extension))
}

pub(super) fn is_hex(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A licence key, such as `7QK2M-X94TD-B3WHC-P8RFY`.
fn is_serial(value: &str) -> bool {
    let length = value.bytes().take_while(|byte| *byte != b'-').count();
    (4..=6).contains(&length)
        && value.len() >= 4 * length + 3
        && value.split('-').all(|group| group.len() == length)
        && value.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-'))
        && value.contains(char::is_numeric)
}

fn is_uuid(value: &str) -> bool {
    value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && value.split('-').all(is_hex)
}

/// Whether the text reads as no words at all. Checksums and numbers in it count for nothing.
pub(super) fn is_random(value: &str) -> bool {
    // Most text is ruled out by the first count, which is quick.
    if value.len() < LEAST_RANDOM_BYTES || 100 * breaks(value) < 33 * value.len() {
        return false;
    }
    let pieces = value.split(['-', '_', '.', '/', ':']).filter(|piece| !is_hex(piece.trim_start_matches("0x")));
    let (longest, breaks) = pieces.fold((0, 0), |(most, sum), piece| (piece.len().max(most), sum + breaks(piece)));
    // Names have few breaks even where each word has a capital. In one case alone, random text has fewer too.
    let has_both_cases = value.contains(char::is_lowercase) && value.contains(char::is_uppercase);
    let percent = if has_both_cases { 42 } else { 33 };
    let counts_up = value.as_bytes().windows(2).filter(|pair| pair[0].wrapping_add(1) == pair[1]).count();
    longest >= 10 && 100 * breaks >= percent * value.len() && 5 * counts_up < 4 * value.len()
}

/// Whether a password manager may have made the value. Brackets and slashes in one mean nothing.
pub(super) fn is_jumble(value: &str) -> bool {
    let has = |is_wanted: fn(&u8) -> bool| value.as_bytes().iter().any(is_wanted);
    let is_template = value.starts_with(['$', '{', '%', '<', '#']) && value.ends_with(['}', ')', '%', '>']);
    (10..100).contains(&value.len())
        && has(|byte| b"!@#$%^&*?[]{}()".contains(byte))
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && !has(|byte| !byte.is_ascii_graphic() || *byte == b'\\')
        && 100 * breaks(value) >= 55 * value.len()
        && !is_template
        && !["a-z", "A-Z", "0-9", "${", "$2"].iter().any(|sign| value.contains(sign))
        && !parts(value).any(|word| word.len() > 2 && is_everyday(word))
        && !(value.starts_with('$') && value[1..].bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

/// How many neighbouring bytes would not stand together inside a word or a number.
pub(super) fn breaks(text: &str) -> usize {
    let is_break = |pair: &&[u8]| match (pair[0], pair[1]) {
        (b'0'..=b'9', b'0'..=b'9') | (b'-' | b'_' | b'.' | b'/', _) | (_, b'-' | b'_' | b'.' | b'/') => false,
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (first, second) if first.is_ascii_alphabetic() && second.is_ascii_alphabetic() => !is_usual_pair(first, second),
        _ => true,
    };
    text.as_bytes().windows(2).filter(is_break).count()
}

/// The words of a name in any style: `myAPIKey_2` has `my`, `API` and `Key`.
pub(super) fn parts(name: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (name.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphabetic)?;
        at = start + 1;
        while at < bytes.len() && bytes[at].is_ascii_alphabetic() && !starts_part(bytes, at) {
            at += 1;
        }
        Some(&name[start..at])
    })
}

/// The last word of a name, and what stands before it.
pub(super) fn split_last_part(name: &str) -> (&str, &str) {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let bytes = name.as_bytes();
    let starts = |&at: &usize| !bytes[at - 1].is_ascii_alphabetic() || starts_part(bytes, at);
    name.split_at((1..bytes.len()).rev().find(starts).unwrap_or(0))
}

fn starts_part(bytes: &[u8], at: usize) -> bool {
    bytes[at].is_ascii_uppercase()
        && (bytes[at - 1].is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
}
