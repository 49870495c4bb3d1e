//! Takes secrets out of text. It runs on every call, so it is one pass with no regex to compile.
//!
//! The pass stops at words that may announce a secret (`names`, `commands`), at addresses, and at long runs of letters
//! and digits (`tokens`). `assignments` and `prose` find the value that a name is about, and `look` says what that value
//! looks like. The firmer the tie between the two, the less the value has to look like a secret.

mod addresses;
mod assignments;
mod commands;
mod json;
mod lexicon;
mod look;
mod names;
mod prose;
mod scan;
mod tokens;

use std::ops::Range;

pub use json::redact_json;
use lexicon::{List, is_in, may_announce};
use names::Name;
use scan::Scan;
pub(crate) use tokens::base64_text;
use tokens::{LEAST_TOKEN_BYTES, LEAST_UNNAMED_BYTES};

pub const MASK: &str = "[redacted]";
const MAX_ROUNDS: usize = 4;
const MAX_NAME_BYTES: usize = 80;

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const JOINER: u8 = 8;
/// What each byte of a word is. Any other byte has 0.
static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' | b'-' | b'.' => JOINER,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// `text` with `MASK` in place of each secret.
pub fn redact(text: &str) -> String {
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets_in(text) {
        let quote = json::quote_for_number(text, &secret);
        out.extend([&text[copied..secret.start], quote, MASK, quote]);
        copied = secret.end;
    }
    out + &text[copied..]
}

/// Where the secrets are, sorted and disjoint.
pub fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let mut secrets = merged(search(text));
    // A mask can bring a value within reach of a name. Taking that out too leaves nothing for a second redaction.
    for _ in 0..MAX_ROUNDS {
        let more = if secrets.is_empty() { Vec::new() } else { search_between(text, &secrets) };
        if more.is_empty() {
            break;
        }
        secrets = merged([secrets, more].concat());
    }
    secrets
}

/// What a search of the masked text finds, as places in `text`.
fn search_between(text: &str, secrets: &[Range<usize>]) -> Vec<Range<usize>> {
    let (mut masked, mut copied, mut ends) = (String::new(), 0, vec![(0, 0)]);
    for secret in secrets {
        masked.extend([&text[copied..secret.start], MASK]);
        copied = secret.end;
        ends.push((masked.len(), copied));
    }
    masked += &text[copied..];
    let original = |at: usize| {
        let passed = ends.partition_point(|(end, _)| *end <= at);
        let (end, original_end) = ends[passed - 1];
        // A place inside a mask stands for the start of its secret.
        (original_end + at - end).min(secrets.get(passed - 1).map_or(text.len(), |next| next.start))
    };
    search(&masked).into_iter().map(|found| original(found.start)..original(found.end)).collect()
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

fn search(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut scan) = (text.as_bytes(), Scan { text, found: Vec::new(), furthest: 0..0 });
    // A run is the words that `+`, `/` and `~` join, as in base64.
    let (mut at, mut run_start, mut run_classes) = (0, 0, 0);
    while at < bytes.len() {
        let (start, mut classes) = (at, 0);
        while let Some(class @ 1..) = bytes.get(at).map(|byte| CLASSES[usize::from(*byte)]) {
            (classes, at) = (classes | class, at + 1);
        }
        if at - start > 1 && classes & (LOWER | UPPER) != 0 && !scan.furthest.contains(&start) {
            scan.word(start..at, classes);
        }
        run_classes |= classes;
        let sign = bytes.get(at).copied().unwrap_or(b' ');
        if matches!(sign, b'+' | b'/' | b'~') {
            at += 1;
            if at < bytes.len() {
                continue;
            }
        }
        if at - run_start >= LEAST_UNNAMED_BYTES && is_mixed(run_classes) && !scan.furthest.contains(&run_start) {
            scan.unnamed(run_start..at);
        }
        at += match sign {
            b' ' => bytes[at..].iter().take_while(|byte| **byte == b' ').count().max(1),
            b':' | b'@' | b'\\' | 0xe4..=0xe9 => scan.sign(at),
            _ => 1,
        };
        (run_start, run_classes) = (at, 0);
    }
    scan.found
}

/// Whether there are two of lower case, upper case and digits.
fn is_mixed(classes: u8) -> bool {
    (classes & !JOINER).count_ones() > 1
}

impl Scan<'_> {
    #[inline]
    fn word(&mut self, range: Range<usize>, classes: u8) {
        let mut bytes = &self.text.as_bytes()[range.clone()];
        if bytes.len() >= LEAST_TOKEN_BYTES
            && (classes & DIGIT != 0 || classes & UPPER != 0)
            && self.known_token(self.text[range.clone()].trim_end_matches('.'))
        {
            return;
        }
        let is_listed = may_announce(bytes);
        while let [head @ .., b'0'..=b'9' | b'_' | b'.'] = bytes {
            bytes = head;
        }
        let is_constant = classes & (LOWER | JOINER) == JOINER && self.after(range.end, 2).contains(['=', ':']);
        if is_listed || is_constant || bytes.len() < range.len() && may_announce(bytes) {
            self.listed_word(range, is_constant);
        }
    }

    fn listed_word(&mut self, range: Range<usize>, is_constant: bool) {
        let word = self.text[range.clone()].trim_end_matches('.');
        match word {
            _ if word.ends_with("-----BEGIN") => return self.private_key(range.end - "-----BEGIN".len()),
            _ if word.len() > MAX_NAME_BYTES => return,
            "-u" | "--user" => return self.user_flag(range.end),
            "Secret" if self.text[..range.start].ends_with("kind: ") => return self.manifest(range.end),
            _ if is_in(List::Program, word) => self.command(word),
            _ => {}
        }
        if let Some(name) = Name::english(self, word) {
            if !self.assignment(&name) {
                self.sentence(&name);
            }
        } else if is_constant && let Some(name) = Name::inside(self, word) {
            self.assignment(&name);
        }
    }

    /// Looks at a byte that is in no word. Returns how many bytes to go on by.
    fn sign(&mut self, at: usize) -> usize {
        match self.text.as_bytes()[at..] {
            [b':', b'/', b'/', ..] => self.address(at + 3),
            [b':', b'5' | b'6', b'4', b'3', b'2', b':', ..] => self.postgres_line(at + 5),
            [b'@', next, ..] if next.is_ascii_alphanumeric() || next == b'/' => self.bare_credentials(at),
            // In JSON, the letter of an escape is no part of the next word.
            [b'\\', b'n' | b't' | b'r' | b'\\', ..] => return 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => return 6,
            [first @ 0xe4..=0xe9, second, third, ..] => {
                if may_announce(&[first, second, third])
                    && let Some(name) = Name::chinese(self, at)
                    && !self.assignment(&name)
                {
                    self.sentence(&name);
                }
                return 3;
            }
            _ => {}
        }
        1
    }
}
