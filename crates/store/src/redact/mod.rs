//! Takes secrets out of text. It runs on every call, so it is linear in time and has no regex to compile.
//!
//! `search` stops at words that may announce a secret (`names`, `commands`), at `addresses`, and at long runs of
//! letters and digits (`tokens`). `assignments` and `prose` find the value that a name is about, and `look` says what
//! that value looks like. The firmer the tie between the two, the less the value has to look like a secret.
//! `passwords` and `typos` start from the value instead, whose `shapes` say how much its sentence has to add. `tables`
//! and `recovery` read several values for one name.

mod addresses;
mod assignments;
mod commands;
mod json;
mod lexicon;
mod look;
mod names;
mod passwords;
mod prose;
mod recovery;
mod scan;
mod search;
mod shapes;
mod tables;
mod tokens;
mod typos;

use std::ops::Range;

pub use json::redact_json;
use search::search;
pub(crate) use tokens::base64_text;

pub const MASK: &str = "[redacted]";
const MAX_ROUNDS: usize = 4;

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
