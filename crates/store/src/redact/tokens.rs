//! Secrets that need no name: the tokens of well-known services, private keys, and long random text.

use std::ops::Range;

use super::lexicon::{List, is_in};
use super::look::{Look, has_extension, is_blanked, is_hex, is_place, is_random, look_of};
use super::names::ends_with_label;
use super::scan::{Scan, skip_lines};

/// How the tokens of well-known services start.
const TOKEN_PREFIXES: &str = include_str!("../../data/secrets/token-prefixes.txt");
pub(super) const LEAST_TOKEN_BYTES: usize = 16;
/// Shorter random text is as often an id.
pub(super) const LEAST_UNNAMED_BYTES: usize = 22;
/// Longer text is judged by its start.
const JUDGED_BYTES: usize = 200;

/// For each first byte of a prefix, a bit for each second one.
static STARTS: [u128; 128] = {
    let (mut starts, bytes, mut at) = ([0; 128], TOKEN_PREFIXES.as_bytes(), 0);
    while at + 1 < bytes.len() {
        if at == 0 || bytes[at - 1] == b'\n' {
            starts[bytes[at] as usize] |= 1 << bytes[at + 1];
        }
        at += 1;
    }
    starts
};

impl Scan<'_> {
    /// Returns whether the word is a service's token.
    pub(super) fn known_token(&mut self, range: Range<usize>) -> bool {
        let word = &self.text[range];
        let (first, second) = (word.as_bytes()[0], word.as_bytes()[1]);
        if STARTS[usize::from(first)] >> second & 1 == 0 {
            return false;
        }
        let word = word.trim_end_matches('.');
        let prefixes = TOKEN_PREFIXES.lines().filter(|prefix| word.starts_with(prefix));
        let Some(prefix) = prefixes.max_by_key(|prefix| prefix.len()) else { return false };
        let body = &word[prefix.len()..word.len().min(JUDGED_BYTES)];
        let longest = body.split(['-', '_', '.']).max_by_key(|piece| piece.len()).unwrap_or(body);
        let is_mixed = longest.len() >= 12 && longest.contains(char::is_numeric) && look_of(longest) != Look::Numbered
            || longest.len() >= 16 && !longest.contains(char::is_lowercase);
        let is_token = (is_mixed || is_random(body) || look_of(body) == Look::Uuid && prefix != "key-")
            && !is_blanked(body)
            && !has_extension(word);
        if is_token {
            self.add(self.range_of(word));
        }
        is_token
    }

    /// `run` is a stretch of letters, digits and the signs that keys have.
    pub(super) fn unnamed(&mut self, run: Range<usize>) {
        let whole = self.text[run.clone()].trim_matches(['.', '-']);
        let text = &whole[..whole.len().min(JUDGED_BYTES)];
        if whole.len() < LEAST_UNNAMED_BYTES || !is_random(text) || is_id(text) || is_place(text) || is_blanked(text) {
            return;
        }
        let before = self.before(run.start, 48);
        let is_in_place = text.starts_with("//") && before.ends_with(':') || before.ends_with(['\\', '@', '%', '#']);
        let is_data = before.ends_with("base64,")
            || before.ends_with("base64(\"")
            || before.ends_with("h1:")
            || before.ends_with('$');
        if is_in_place
            || is_data
            || has_extension(whole)
            || ends_with_label(before, 2)
            || self.is_in_public_block(run.start)
        {
            return;
        }
        if base64_text(text).is_some_and(|plain| !holds_a_secret(&plain)) {
            return;
        }
        let range = self.range_of(whole);
        let padding = self.after(range.end, 2).bytes().take_while(|byte| *byte == b'=').count();
        self.add(range.start..range.end + padding);
    }

    /// Whether a line that starts at `at` goes on with a certificate, a public key or a signature.
    fn is_in_public_block(&self, at: usize) -> bool {
        let before = &self.text[self.text.ceil_char_boundary(at.saturating_sub(4000))..at];
        let starts_line = !self.before(at, 40).contains(char::is_alphanumeric);
        let header = starts_line.then(|| memchr::memmem::rfind(before.as_bytes(), b"-----BEGIN ")).flatten();
        header.is_some_and(|at| !before[at..].contains("PRIVATE") && !before[at..].contains("-----END"))
    }

    /// `start` is the place of `-----BEGIN`. The first line alone, as in a program that reads keys, is no secret.
    pub(super) fn private_key(&mut self, start: usize) {
        let title = self.after(start + "-----BEGIN".len(), 40).split_once("-----");
        let Some((_, after_title)) = title.filter(|(title, _)| title.contains("PRIVATE KEY")) else { return };
        let rest = &self.text[self.start_of(after_title)..];
        let body = &rest[..rest.find("-----").unwrap_or(rest.len())];
        let is_key_text = body.bytes().all(|byte| is_base64(byte) || b" \t\r\n\\\"',:-.".contains(&byte));
        if let Some((_, after_key)) =
            self.after(self.range_of(body).end, 50).strip_prefix("-----END").and_then(|end| end.split_once("-----"))
            && is_key_text
            && body.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word.len() >= 3)
        {
            return self.add(start..self.start_of(after_key));
        }
        // The key was cut short.
        let (mut rest, mut end) = (body, start);
        loop {
            let line = skip_lines(rest);
            let length = line.bytes().take_while(|byte| is_base64(*byte)).count();
            if length < LEAST_TOKEN_BYTES {
                return self.add(start..end);
            }
            (rest, end) = (&line[length..], self.start_of(line) + length);
        }
    }
}

/// Whether random text has the form of a well-known kind of id or checksum.
pub(super) fn is_id(text: &str) -> bool {
    let (has_lower, has_upper) = (text.contains(char::is_lowercase), text.contains(char::is_uppercase));
    let prefix = text.split(['_', '-']).next().filter(|prefix| prefix.len() < text.len());
    let is_ulid = text.len() == 26 && text.starts_with('0') && !has_lower;
    let is_cuid = (24..=25).contains(&text.len()) && text.starts_with('c') && !has_upper;
    let is_content_id = text.len() == 46 && text.starts_with("Qm") || text.starts_with("baf") && !has_upper;
    let is_bitcoin_address =
        text.len() == 34 && text.starts_with(['1', '3']) && !text.contains(['0', 'O', 'I', 'l', '-', '_', '+', '/']);
    let is_public_key = ["AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "age1", "bc1", "iVBORw0", "R0lGOD", "_ZN", "pk."];
    // Names of pods, branches and builds end in something random.
    let is_name =
        !(has_lower && has_upper) && text.split(['-', '_', '.', '/']).all(|piece| piece.len() < 20 || is_hex(piece));
    prefix.is_some_and(|prefix| is_in(List::IdPrefix, prefix) && !text.contains("_secret_"))
        || is_ulid
        || is_cuid
        || is_content_id
        || is_bitcoin_address
        || is_name
        || is_public_key.iter().any(|start| text.starts_with(start))
}

fn holds_a_secret(plain: &str) -> bool {
    let value = plain.trim().split_once(':').map_or(plain.trim(), |(_, password)| password);
    matches!(look_of(value), Look::Odd | Look::Fancy | Look::Random | Look::Hex | Look::Word | Look::Uuid)
        || !super::secrets_in(plain).is_empty()
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The text that `encoded` is the base64 of, if it is readable.
pub(crate) fn base64_text(encoded: &str) -> Option<String> {
    let (mut bits, mut count, mut text) = (0_u32, 0, String::new());
    for byte in encoded.trim_end_matches('=').bytes() {
        let digit = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            _ => return None,
        };
        (bits, count) = (bits << 6 | u32::from(digit), count + 6);
        if count >= 8 {
            count -= 8;
            let next = (bits >> count) as u8;
            text.push((next.is_ascii_graphic() || next.is_ascii_whitespace()).then_some(char::from(next))?);
        }
    }
    Some(text)
}
