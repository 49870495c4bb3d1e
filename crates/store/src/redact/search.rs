//! The pass over a text. It has to rule out nearly every word at almost no cost.

use std::ops::Range;

use super::lexicon::{List, lists_of, may_announce};
use super::names::{Kind, Name};
use super::scan::Scan;
use super::tokens::{LEAST_TOKEN_BYTES, LEAST_UNNAMED_BYTES};

const MAX_NAME_BYTES: usize = 80;
/// A wallet's phrase may come before its name, too.
const MAX_PHRASE_BYTES: usize = 240;
/// Random text has a word of this length, even if signs cut it up.
const LONG_WORD_BYTES: usize = 10;

/// The secrets of the text, in any order. They may overlap.
pub(super) fn search(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut scan) = (text.as_bytes(), Scan { text, found: Vec::new(), furthest: 0..0, table: 0..0 });
    let mut run_end = 0;
    for_each_word(bytes, |Range { start, end }| {
        let next = bytes.get(end).copied().unwrap_or_default();
        // One branch for all the reasons to look closer, since a processor cannot foresee any of them.
        let length = end - start;
        let is_unusual = (length >= LONG_WORD_BYTES) | (length > 2) & !bytes[end - 1].is_ascii_lowercase();
        if is_unusual | may_announce(&bytes[..end]) | (next == b':') | (next == b'@') {
            scan.word(start..end, &mut run_end);
        }
    });
    if !text.is_ascii() {
        scan.chinese();
    }
    let mut at = 0;
    while let Some(digit) = next_digit(bytes, at) {
        at = scan.word_with_digit(digit);
    }
    scan.found
}

fn next_digit(bytes: &[u8], from: usize) -> Option<usize> {
    // With no branch for each byte, the compiler tests all 16 at once.
    let has_none = |chunk: &&[u8; 16]| !chunk.iter().fold(false, |has, byte| has | byte.is_ascii_digit());
    let from = from + 16 * bytes[from..].as_chunks().0.iter().take_while(has_none).count();
    bytes[from..].iter().position(u8::is_ascii_digit).map(|at| from + at)
}

const fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-') | (byte == b'.')
}

/// Finds the edges of words as bits, 64 bytes at a time. A branch for each byte would take twice as long.
fn for_each_word(bytes: &[u8], mut each: impl FnMut(Range<usize>)) {
    let (mut start, mut carry) = (0, 0);
    for offset in (0..=bytes.len()).step_by(64) {
        let mut flags = [0_u8; 64];
        flags.iter_mut().zip(&bytes[offset..]).for_each(|(flag, byte)| *flag = u8::from(is_in_word(*byte)));
        // The multiplication gathers the lowest bits of eight bytes in the highest byte.
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let inside = flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight));
        let follows = inside << 1 | carry;
        let (starts, mut ends) = (inside & !follows, follows & !inside);
        let last_start = |bits: u64| bits.checked_ilog2().map(|bit| offset + bit as usize);
        while ends != 0 {
            let end = ends.trailing_zeros();
            each(last_start(starts & ((1 << end) - 1)).unwrap_or(start)..offset + end as usize);
            ends &= ends - 1;
        }
        (start, carry) = (last_start(starts).unwrap_or(start), inside >> 63);
    }
}

impl Scan<'_> {
    /// `run_end` is the end of the last run that was looked at.
    fn word(&mut self, Range { start, end }: Range<usize>, run_end: &mut usize) {
        let bytes = self.text.as_bytes();
        match bytes[end..] {
            [b':', b'/', b'/', ..] => self.address(end + 3),
            [b':', b'5' | b'6', b'4', b'3', b'2', b':', ..] => self.postgres_line(end + 5),
            [b'@', next, ..] if next.is_ascii_alphanumeric() || next == b'/' => self.bare_credentials(end),
            _ => {}
        }
        let start = self.after_escape(start);
        if end - start < 2 || self.furthest.contains(&start) {
            return;
        }
        let word = &bytes[start..end];
        if word.len() >= LONG_WORD_BYTES && word.iter().any(|byte| byte.is_ascii_digit() | byte.is_ascii_uppercase()) {
            if word.len() >= LEAST_TOKEN_BYTES && self.known_token(start..end) {
                return;
            }
            if start >= *run_end {
                *run_end = self.run_around(start..end);
            }
        }
        if word.len() >= LONG_WORD_BYTES && bytes[end - 1].is_ascii_lowercase() && !may_announce(word) {
            return;
        }
        let stem = word.iter().rposition(|byte| !matches!(byte, b'0'..=b'9' | b'_' | b'.')).map_or(0, |last| last + 1);
        let is_constant = matches!(bytes[end..], [b'=' | b':', ..] | [b' ', b'=', ..])
            && word.contains(&b'_')
            && !word.iter().any(u8::is_ascii_lowercase);
        if is_constant || may_announce(&bytes[..end]) || stem > 1 && may_announce(&word[..stem]) {
            self.listed_word(start..end, is_constant);
        }
    }

    /// Looks at the words that `+`, `/` and `~` join to this one, as in base64. Returns their end.
    fn run_around(&mut self, word: Range<usize>) -> usize {
        let bytes = self.text.as_bytes();
        let is_in_run = |byte: &&u8| is_in_word(**byte) || matches!(byte, b'+' | b'/' | b'~');
        let start = self.after_escape(word.start - bytes[..word.start].iter().rev().take_while(is_in_run).count());
        let end = word.end + bytes[word.end..].iter().take_while(is_in_run).count();
        if end - start >= LEAST_UNNAMED_BYTES {
            self.unnamed(start..end);
        }
        end
    }

    fn listed_word(&mut self, range: Range<usize>, is_constant: bool) {
        let word = self.text[range.clone()].trim_end_matches('.');
        match word {
            _ if word.ends_with("-----BEGIN") => return self.private_key(self.range_of(word).end - "-----BEGIN".len()),
            _ if word.len() > MAX_NAME_BYTES => return,
            "-u" | "--user" => return self.user_flag(range.end),
            "Secret" if self.text[..range.start].ends_with("kind: ") => return self.manifest(range.end),
            _ => {}
        }
        let lists = lists_of(word);
        if lists.has(List::Program) {
            self.command(word);
        }
        if lists.has(List::Wallet) {
            self.wallet_phrase(range.end);
        }
        if lists.has(List::Phrase) {
            self.wallet_phrase(self.start_of(self.before(range.start, MAX_PHRASE_BYTES)));
        }
        if word == "passwd" && self.runs_passwd(range.clone()) {
            return;
        }
        if let Some(name) = Name::english(self, word) {
            self.name(&name);
        } else if is_constant && let Some(name) = Name::inside(self, word) {
            self.assignment(&name);
        }
    }

    fn chinese(&mut self) {
        for (at, character) in self.text.as_bytes().windows(3).enumerate() {
            if matches!(character[0], 0xe4..=0xe9)
                && may_announce(character)
                && let Some(name) = Name::chinese(self, at)
            {
                self.name(&name);
            }
        }
    }

    fn name(&mut self, name: &Name) {
        if name.kind == Kind::Code && name.is_one_time(self) && self.codes(name.range.end) || self.column(name) {
            return;
        }
        if !self.assignment(name) {
            self.sentence(name);
        }
    }
}
