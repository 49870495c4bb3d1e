//! What gets a lost account back: a wallet's phrase or key, and a list of one-time codes.

use super::MASK;
use super::lexicon::{List, is_everyday, is_in};
use super::look::{is_blanked, parts, split_last_part};
use super::names::ends_with_label;
use super::scan::{Scan, skip_lines, split_word};

const LEAST_WORDS: usize = 12;
/// How far from its name a phrase or a list may start.
const REACH: usize = 80;
const MAX_BYTES: usize = 600;

impl Scan<'_> {
    /// Twelve or more short words with no grammar between them. They start soon after `at`.
    pub(super) fn wallet_phrase(&mut self, at: usize) {
        let mut rest = self.after(at, MAX_BYTES);
        let (mut start, mut end, mut words, mut small) = (at, at, 0, 0);
        while !rest.is_empty() && (words > 0 || self.start_of(rest) < at + REACH) {
            let (word, more) = split_word(rest);
            let has_ending =
                word.ends_with('s') && !word.ends_with("ss") || word.ends_with("ed") || word.ends_with("ing");
            let is_small = is_in(List::Function, word);
            // The standard list has few small words, and few with an ending.
            let fits = (3..=8).contains(&word.len())
                && !word.contains(char::is_uppercase)
                && !["the", "and", "for", "with", "are", "was"].contains(&word)
                && (words > 0 || !is_small);
            if fits {
                start = if words == 0 { self.start_of(word) } else { start };
                (end, words, small) = (self.start_of(more), words + 1, small + usize::from(is_small || has_ending));
            }
            if !fits || !more.starts_with(' ') {
                if words >= LEAST_WORDS {
                    break;
                }
                (words, small) = (0, 0);
            }
            rest = &more[more.ceil_char_boundary(1)..];
        }
        if words >= LEAST_WORDS && 6 * small <= words {
            self.add(start..end);
        }
    }

    /// Whether 64 hexadecimal digits are a private key. They may as well be a checksum or a transaction.
    pub(super) fn is_wallet_key(&self, word: &str) -> bool {
        let start = self.start_of(word);
        // Other keys of a list may stand between this one and its name.
        let earlier = &self.text[self.text.ceil_char_boundary(start.saturating_sub(MAX_BYTES))..start];
        let mut words = earlier.rsplit(|c: char| !c.is_ascii_alphanumeric());
        let name = words.find(|word| (2..64).contains(&word.len()) && !["redacted", "is"].contains(word));
        let is_named = name.is_some_and(|name| is_in(List::Wallet, split_last_part(name).1));
        let (before, after) = self.around(word, REACH);
        let says = |list| mentions(before, list) || mentions(after, list);
        let is_used = ["with", "using", "use"].contains(&split_last_part(before).1) || before.contains('用');
        let signs = before.contains("sign") || before.contains('签');
        let is_likely = match word.starts_with("0x") {
            true => is_used && signs || (is_used || says(List::Wallet)) && !says(List::Chain),
            // A list of checksums has a file's name after each.
            false => {
                says(List::Wallet) && !says(List::Chain) && !after.starts_with("  ") && !ends_with_label(before, 2)
            }
        };
        (is_named || is_likely) && !is_blanked(word)
    }

    /// `1234-5678, 2345-6789`, or a code on each line. `at` is the end of the name. Returns whether there is one.
    pub(super) fn codes(&mut self, at: usize) -> bool {
        let (mut rest, mut is_list) = (self.after(at, MAX_BYTES), false);
        while !rest.is_empty() && (is_list || self.start_of(rest) < at + REACH / 2) {
            rest = skip_lines(rest);
            let mut length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'-').count();
            // `482 913`
            let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
            let half = rest.get(length..2 * length + 1).and_then(|half| half.strip_prefix(' '));
            if (3..=4).contains(&length) && is_number(&rest[..length]) && half.is_some_and(is_number) {
                length = 2 * length + 1;
            }
            let word = &rest[..length];
            if rest.starts_with(MASK) {
                (is_list, length) = (true, MASK.len());
            } else if is_code(word) && (is_list || introduces(&self.text[at..self.start_of(word)])) {
                self.add(self.range_of(word));
                is_list = true;
            } else if is_list && length > 3 {
                break;
            }
            rest = &rest[rest.ceil_char_boundary(length.max(1))..];
        }
        is_list
    }
}

fn mentions(text: &str, list: List) -> bool {
    let is_chinese_word = |at: usize| text.get(at..at + 6).is_some_and(|word| is_in(list, word));
    parts(text).any(|word| is_in(list, word)) || text.char_indices().any(|(at, c)| !c.is_ascii() && is_chinese_word(at))
}

/// Whether the text between a name and a value gives the one to the other.
fn introduces(gap: &str) -> bool {
    !gap.contains(char::is_alphabetic)
        || gap.contains([':', '：', '是', '为'])
        || is_in(List::Link, split_last_part(gap).1)
}

/// Groups of one length, which a date does not have.
fn is_code(word: &str) -> bool {
    let mut groups = word.split(['-', ' ']);
    let first = groups.next().unwrap_or_default();
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_named =
        word.split('-').any(|group| group.len() > 3 && !group.contains(char::is_numeric) && is_everyday(group));
    let is_one_piece = first == word;
    (7..=40).contains(&word.len())
        && digits >= 2
        && groups.all(|group| group.len() == first.len())
        && !is_named
        && (!is_one_piece
            || word.len() <= 12 && parts(word).all(|part| !is_in(List::Technical, part) || part.len() < 3))
}
