//! How much a word alone looks like a person's password.

use super::lexicon::{List, is_everyday, is_in};
use super::look::{breaks, has_extension, is_hex, is_jumble, parts};
use super::scan::split_word;

/// People put these in passwords, and not in names.
const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Shape {
    /// `otterpond61` may as well be a user or a host.
    Plain,
    /// `Cedar-Q3-falls` may be the name of a thing, and `xK9mP2vL7qRt` an id.
    Mixed,
    /// `l00kOnly-Teal`, `Quiet-Harbor-7731`
    Contrived,
    /// `kettle9drum` is a password, unless it is given as a name.
    Wedged,
    /// `Velvet#Moose41` and `xK9#mP2$vL7q` are nothing else.
    Unmistakable,
}

/// `word` is ASCII, and has a digit.
pub(super) fn shape_of(word: &str) -> Option<Shape> {
    let bytes = word.as_bytes();
    if !bytes[0].is_ascii_alphanumeric() || word.ends_with(['-', '_']) || has_extension(word) || is_notation(word) {
        return None;
    }
    let has_capital = bytes.iter().any(u8::is_ascii_uppercase);
    let has_symbol = word.contains(SYMBOLS);
    if has_symbol && is_jumble(word) && !word.contains('.') && word.contains(['!', '@', '#', '%', '^']) {
        return Some(Shape::Unmistakable);
    }
    if let Some(words) = around_wedge(word).filter(|words| words.iter().any(|word| is_own(word))) {
        return Some(match () {
            () if has_symbol && has_capital => Shape::Unmistakable,
            () if words.iter().all(|word| !is_everyday(&word.to_ascii_lowercase())) => Shape::Wedged,
            () => Shape::Contrived,
        });
    }
    let is_swapped = |own: &[u8]| {
        let swaps = own[1..].iter().take(2).take_while(|byte| b"0134@$".contains(byte)).count();
        own[0].is_ascii_alphabetic() && swaps > 0 && own.get(1 + swaps).is_some_and(u8::is_ascii_lowercase)
    };
    let is_disguised = (0..bytes.len() - 2).any(|at| is_swapped(&bytes[at..]));
    let is_readable = if is_disguised { reads_as_words(word) } else { parts(word).any(is_spoken) };
    if !is_readable {
        let shape = if 2 * breaks(word) >= word.len() { Shape::Mixed } else { Shape::Plain };
        return (has_capital && !word.contains(['-', '_', '.'])).then_some(shape);
    }
    if parts(word).any(is_product) && !(has_symbol && parts(word).any(is_own)) {
        return None;
    }
    let has_number = bytes.windows(2).any(|pair| pair.iter().all(u8::is_ascii_digit));
    let is_reference =
        word.split_once('#').is_some_and(|(_, number)| !is_disguised && !number.contains(char::is_alphabetic));
    let has_several_parts = parts(word).count() > 1 || word.contains(['-', '_']);
    let has_several_words = || parts(word).filter(|part| is_spoken(part)).count() > 1;
    Some(match () {
        () if word.contains('.') && !(has_capital && has_symbol) && !is_dotted_phrase(word) => return None,
        () if has_symbol && has_capital && (has_number || is_disguised) && !is_reference => Shape::Unmistakable,
        () if has_symbol && (is_disguised || word.ends_with('!') || has_several_words() && !word.contains('#')) => {
            Shape::Contrived
        }
        () if is_disguised && has_capital && has_several_parts => Shape::Contrived,
        () if has_capital && number_of(word).is_some() && has_several_words() && parts(word).any(is_own) => {
            Shape::Contrived
        }
        () if has_symbol || is_disguised => Shape::Mixed,
        () if has_capital && has_several_parts && parts(word).any(is_own) => Shape::Mixed,
        // `Sunshine99`. A product's version is lower.
        () if has_capital && is_own(split_word(word).0) && number_of(word).is_some_and(|number| number > 30) => {
            Shape::Mixed
        }
        () if !has_number && word.ends_with(char::is_numeric) => return None,
        () if number_of(word).is_some() && parts(word).count() > 1 && parts(word).all(is_own) => Shape::Mixed,
        // In lower case, joined words name a host or a branch.
        () if word.contains('-') && !has_capital => return None,
        () => Shape::Plain,
    })
}

/// The two words of `kettle9drum`, if the number between them means nothing.
fn around_wedge(word: &str) -> Option<[&str; 2]> {
    let (first, rest) = split_word(word);
    let (wedge, rest) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
    let (second, end) = split_word(rest);
    // `text2image`, `layer1weights`, `float32array`
    let has_meaning = ["0", "1", "2", "16", "32", "64", "128", "256", "512"].contains(&wedge) || wedge.starts_with('0');
    let is_word = |word: &str| is_spoken(word) && parts(word).count() == 1 && !is_product(word);
    let is_wedged = !has_meaning
        && !wedge.contains(['-', '_', '.'])
        && wedge.contains(char::is_numeric)
        && end.bytes().all(|byte| byte == b'!')
        && first.len() > 3
        && is_word(first)
        && is_word(second);
    is_wedged.then_some([first, second])
}

fn is_product(part: &str) -> bool {
    part.len() > 2 && is_in(List::Technical, part) || is_in(List::Placeholder, part)
}

/// Whether the word is one that programs have little use for.
fn is_own(part: &str) -> bool {
    part.len() > 3 && !is_hex(part) && !is_everyday(&part.to_ascii_lowercase())
}

/// The number at the end, if it seems made up. Things are numbered from 1 or 01, in hundreds, or by their size.
fn number_of(word: &str) -> Option<u32> {
    let digits = &word[word.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    let number: u32 = digits.parse().ok().filter(|_| (2..=4).contains(&digits.len()) && !digits.starts_with('0'))?;
    (!number.is_multiple_of(100) && !number.is_power_of_two() && !number.is_multiple_of(128)).then_some(number)
}

/// `Cobalt.River.58`, but not a version or a member of a class.
fn is_dotted_phrase(word: &str) -> bool {
    let Some((words, number)) = word.rsplit_once('.') else { return false };
    number.parse::<u32>().is_ok() && words.contains('.') && !words.contains(char::is_numeric)
}

/// Whether a symbol has a meaning: `a%20b`, `Widget@1b6d3586`, `me@web3`, `Sheet1!B12`, `R&D`, `a.b#c`.
fn is_notation(word: &str) -> bool {
    let is_cell = |cell: &str| {
        let (column, row) = split_word(cell);
        (1..3).contains(&column.len()) && !column.contains(char::is_lowercase) && row.parse::<u32>().is_ok()
    };
    let has_meaning = |(at, sign): (usize, &str)| {
        let (head, tail) = (&word[..at], &word[at + 1..]);
        match sign {
            "%" => tail.get(..2).is_some_and(|code| is_hex(code) && code.starts_with(['0', '2', '3', '5', '7'])),
            "@" if tail.len() >= 7 && is_hex(tail) || tail.len() < 3 && tail.parse::<u8>().is_ok() => true,
            "@" if tail
                .rsplit_once('.')
                .is_some_and(|(_, land)| land.bytes().all(|byte| byte.is_ascii_lowercase())) =>
            {
                true
            }
            "@" => tail.starts_with(char::is_alphabetic) && head.len() > 2 && !word.contains(char::is_uppercase),
            "!" => is_cell(tail) || tail.starts_with('.'),
            "#" => head.contains('.') || tail.len() == 6 && is_hex(tail) && tail.contains(char::is_alphabetic),
            // A class that a compiler made.
            "$" => {
                tail.starts_with("$Lambda") || head.contains('.') || head.contains('$') && tail.parse::<u32>().is_ok()
            }
            "&" if head.len() == 1 => true,
            "&" | "*" => tail.starts_with(sign),
            _ => false,
        }
    };
    word.contains("++") || word.match_indices(SYMBOLS).any(has_meaning)
}

fn is_spoken(part: &str) -> bool {
    let has_vowel = part.bytes().any(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase()));
    part.len() > 2 && has_vowel && !is_hex(part) && 3 * breaks(part) <= part.len()
}

/// Whether the word can be read once its digits are letters again, which a random id cannot.
fn reads_as_words(word: &str) -> bool {
    let letter = |c| "0134@$".find(c).map_or(c, |at| char::from(b"oieaas"[at]));
    let stem = word.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let plain: String = stem.chars().map(letter).collect();
    let spoken: usize = parts(&plain).filter(|part| is_spoken(part)).map(str::len).sum();
    let letters = parts(&plain).map(str::len).sum::<usize>();
    spoken >= 6 && 5 * spoken >= 4 * letters && 3 * stem.matches(char::is_numeric).count() <= stem.len() + 1
}
