//! A word that is shaped like a person's password. The plainer the shape, the more its sentence has to say.

use std::ops::Range;

use super::lexicon::{List, is_everyday, is_in, lists_of};
use super::look::{breaks, has_extension, is_blanked, is_hex, is_place, parts, split_last_part};
use super::names::{ends_with_label, is_after_wallet};
use super::scan::{Scan, split_word};

/// People put these in passwords, and not in names.
const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];
const LENGTHS: Range<usize> = 8..41;
const REACH: usize = 100;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    /// `otterpond61` may as well be a user or a host.
    Plain,
    /// `Cedar-Q3-falls` may be the name of a thing.
    Mixed,
    /// `l00kOnly-Teal`, `Quiet-Harbor-7731`
    Contrived,
    /// `Velvet#Moose41` is nothing else.
    Unmistakable,
}

/// What stands right before a word.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Lead {
    Nothing,
    /// `connect(host, "x")`
    Argument,
    /// `is x`, `try x`, `: x`
    Offer,
    /// `me / x`, `as me with x`, `opens with x`
    User,
    /// `-u me -p x`
    Flag,
}

fn is_in_password(byte: &&u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'!' | b'#'..=b'&' | b'*' | b'+' | b'-' | b'.' | b'@' | b'^' | b'_')
}

impl Scan<'_> {
    /// Looks at the word that has a digit at `at`. Returns its end.
    pub(super) fn word_with_digit(&mut self, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut start = at - bytes[..at].iter().rev().take_while(is_in_password).count();
        let end = at + bytes[at..].iter().take_while(is_in_password).count();
        if end - start < LENGTHS.start || !bytes[start..end].iter().any(u8::is_ascii_lowercase) {
            return end;
        }
        start += usize::from(start > 0 && bytes[start - 1] == b'\\' && matches!(bytes[start], b'n' | b't' | b'r'));
        let word = self.text[start..end].trim_end_matches('.');
        let word = word.strip_prefix("**").and_then(|bold| bold.strip_suffix("**")).unwrap_or(word);
        let digits = word.strip_prefix("0x").unwrap_or(word);
        let is_secret = match digits.len() {
            64 => is_hex(digits) && is_after_wallet(self.text, start),
            _ => LENGTHS.contains(&word.len()) && self.stands_alone(start..end) && self.is_password(word),
        };
        if is_secret {
            self.add(self.range_of(word));
        }
        end
    }

    /// Whether the word is no part of a path, an address or an expression.
    fn stands_alone(&self, word: Range<usize>) -> bool {
        let (before, after) = (&self.text.as_bytes()[..word.start], &self.text.as_bytes()[word.end..]);
        let is_in_path = || {
            let user = before[..before.len() - 1].iter().rev().take(REACH).take_while(is_in_password).count();
            user == 0 || matches!(before[..before.len() - 1 - user], [.., b'/' | b':' | b'~' | b'}'])
        };
        let goes_on = match after {
            [b'(' | b'[' | b'{' | b'/' | b'=' | b'~', ..] => true,
            [b':' | b'?', next, ..] => next.is_ascii_alphanumeric() || *next == b':',
            [b'\\', next, ..] => !matches!(next, b'n' | b'r' | b't' | b'"'),
            _ => false,
        };
        !goes_on
            && match before {
                [.., b'\\' | b'?' | b'~' | b')' | b']' | b'}'] | [.., b':', b':'] => false,
                [.., b'/'] => !is_in_path(),
                _ => true,
            }
    }

    fn is_password(&self, word: &str) -> bool {
        let Some(shape) = shape_of(word) else { return false };
        let Range { start, end } = self.range_of(word);
        let before = self.before(start, REACH);
        let lead = lead_of(before);
        let is_about_access = || {
            let after = self.after(end, REACH / 2);
            speaks_of_access(before) || speaks_of_access(after.lines().next().unwrap_or(after))
        };
        let is_likely = match shape {
            Shape::Unmistakable => true,
            _ if lead == Lead::Flag => true,
            Shape::Contrived => lead >= Lead::Offer || is_about_access(),
            Shape::Mixed => lead >= Lead::Argument && is_about_access(),
            Shape::Plain => lead == Lead::User && is_about_access(),
        };
        let is_harmless = || {
            is_place(word)
                || is_blanked(word)
                || shape < Shape::Unmistakable && lead < Lead::User && names_a_thing(before)
        };
        is_likely && !is_harmless()
    }
}

fn shape_of(word: &str) -> Option<Shape> {
    let bytes = word.as_bytes();
    if !bytes[0].is_ascii_alphanumeric() || word.ends_with(['-', '_']) || has_extension(word) || is_notation(word) {
        return None;
    }
    let is_swapped = |own: &[u8]| {
        let swaps = own[1..].iter().take(2).take_while(|byte| b"0134@$".contains(byte)).count();
        own[0].is_ascii_alphabetic() && swaps > 0 && own.get(1 + swaps).is_some_and(u8::is_ascii_lowercase)
    };
    let is_disguised = (0..bytes.len() - 2).any(|at| is_swapped(&bytes[at..]));
    let has_number = bytes.windows(2).any(|pair| pair.iter().all(u8::is_ascii_digit));
    let has_capital = bytes.iter().any(u8::is_ascii_uppercase);
    let has_symbol = word.contains(SYMBOLS);
    if !is_disguised && !has_number && !(has_capital && (has_symbol || word.contains(['-', '_']))) {
        return None;
    }
    let is_product = |part: &str| part.len() > 2 && is_in(List::Technical, part) || is_in(List::Placeholder, part);
    let is_own = |part: &str| part.len() > 3 && !is_hex(part) && !is_everyday(&part.to_ascii_lowercase());
    let is_readable = if is_disguised { reads_as_words(word) } else { parts(word).any(is_spoken) };
    if !is_readable || parts(word).any(is_product) && !(has_symbol && parts(word).any(is_own)) {
        return None;
    }
    let is_reference =
        word.split_once('#').is_some_and(|(_, number)| !is_disguised && !number.contains(char::is_alphabetic));
    let has_several_parts = parts(word).count() > 1 || word.contains(['-', '_']);
    Some(match () {
        () if word.contains('.') && !(has_capital && has_symbol) => Shape::Plain,
        () if has_symbol && has_capital && (has_number || is_disguised) && !is_reference => Shape::Unmistakable,
        () if has_symbol && (is_disguised || has_number && word.ends_with('!')) => Shape::Contrived,
        () if is_disguised && has_capital && has_several_parts => Shape::Contrived,
        () if has_capital
            && has_made_up_number(word)
            && parts(word).filter(|part| is_spoken(part)).count() > 1
            && parts(word).any(is_own) =>
        {
            Shape::Contrived
        }
        () if has_symbol || is_disguised => Shape::Mixed,
        () if has_capital && has_several_parts && parts(word).any(is_own) => Shape::Mixed,
        // In lower case, joined words name a host or a branch.
        () if word.contains('-') && !has_capital => return None,
        () => Shape::Plain,
    })
}

/// Things are numbered from 1 or 01, or in hundreds.
fn has_made_up_number(word: &str) -> bool {
    let number = &word[word.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    (2..=4).contains(&number.len()) && !number.starts_with('0') && !number.ends_with("00")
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
            "@" => tail.starts_with(char::is_alphabetic) && head.len() > 2 && !word.contains(char::is_uppercase),
            "!" => is_cell(tail) || tail.starts_with('.'),
            "#" => head.contains('.'),
            "&" if head.len() == 1 => true,
            "&" | "*" => tail.starts_with(sign),
            _ => false,
        }
    };
    word.match_indices(SYMBOLS).any(has_meaning)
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

fn lead_of(before: &str) -> Lead {
    let text = before.trim_end_matches([' ', '`', '"', '\'', '\\', '*', '“', '「']);
    let mut words = text.rsplit(' ');
    let (last, second, third) = (words.next().unwrap_or_default(), words.next(), words.next());
    let is_any =
        |word: Option<&str>, all: &[&str]| all.iter().any(|own| word.is_some_and(|it| it.eq_ignore_ascii_case(own)));
    let has_user_flag = || text.split(' ').any(|word| ["-u", "-U", "--user", "--username"].contains(&word));
    match last {
        // In these programs, the flag names a project, a package or a profile.
        "-p" | "-P" if ["docker", "cargo", "mysql", "mariadb"].iter().any(|own| text.contains(own)) => Lead::Nothing,
        "-p" | "-P" if has_user_flag() => Lead::Flag,
        "with" | "using" if is_any(third, &["as", "use", "user", "account"]) => Lead::User,
        "with" | "using"
            if is_any(second, &["opens", "unlocks", "unlock", "encrypted", "protected", "locked", "authenticates"]) =>
        {
            Lead::User
        }
        "and" if is_any(third, &["are", "with", "using", "use"]) => Lead::User,
        "with" | "using" | "use" | "Use" | "try" | "Try" | "is" | "it's" | "its" | "now" | "enter" | "type" => {
            Lead::Offer
        }
        "/" => Lead::User,
        "admin" | "root" | "Administrator" => Lead::Offer,
        _ if last.ends_with('输') || last.ends_with("输入") => Lead::User,
        // An argument after the first.
        _ if last.ends_with(',') && before.ends_with(['"', '\'']) && text.contains('(') => Lead::Argument,
        _ if last.ends_with(['/', ':', '：', '是', '为', '成', '用', '你', '试']) && !before.ends_with("\": \"") => {
            Lead::Offer
        }
        _ => Lead::Nothing,
    }
}

/// Whether the text ends as "the branch is" and "账号是" do.
fn names_a_thing(before: &str) -> bool {
    let subject =
        before.trim_end_matches(|c: char| !c.is_alphanumeric()).trim_end_matches(" is").trim_end_matches(['是', '为']);
    let chinese = subject.get(subject.len().saturating_sub(6)..).filter(|word| !word.is_ascii());
    ends_with_label(before, 1) || is_in(List::Named, chinese.unwrap_or_else(|| split_last_part(subject).1))
}

/// Whether the text is about getting into something.
fn speaks_of_access(text: &str) -> bool {
    let is_cue = |word: &str| {
        let lists = lists_of(word);
        lists.has(List::Access) || lists.has(List::Password)
    };
    let mut previous = "";
    let mut is_english_cue = |word| {
        let is_verb = ["log", "logged", "sign", "signed", "get"].iter().any(|verb| previous.eq_ignore_ascii_case(verb));
        previous = word;
        is_cue(word) || is_verb && ["in", "into", "on"].contains(&word)
    };
    parts(text).any(&mut is_english_cue)
        || text.contains("p/w")
        || text.char_indices().any(|(at, c)| !c.is_ascii() && text.get(at..at + 6).is_some_and(is_cue))
}
