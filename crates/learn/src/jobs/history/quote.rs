//! Looks up a model's quote in a message.

use std::ops::Range;

use crate::study::excerpts::CUT;

/// A shorter quote has to be the whole message, since a few letters occur in almost any text.
const MIN_BYTES: usize = 4;
/// A quote grows by at most this much on each side.
const MAX_GROWTH_BYTES: usize = 160;

/// The sentences of `words` that hold `quote`, so that a "don't" cannot be cut off. Case, spaces and punctuation are
/// ignored. The result is the user's text to the letter, and never spans a cut.
pub(super) fn find<'a>(words: &'a str, quote: &str) -> Option<&'a str> {
    let (letters, places) = reduced(words);
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut searched = 0;
    // A model may leave out the middle of what it quotes.
    for piece in quote.split('…').flat_map(|piece| piece.split("...")) {
        let (wanted, _) = reduced(piece);
        if wanted.is_empty() {
            continue;
        }
        let start = searched + letters[searched..].find(&wanted)?;
        searched = start + wanted.len();
        if wanted.len() >= MIN_BYTES || wanted == letters {
            spans.push(places[start].start..places[searched - 1].end);
        }
    }
    let span = spans.into_iter().max_by_key(Range::len)?;
    let sentences = &words[sentence_start(words, span.start)..sentence_end(words, span.end)];
    sentences.split(CUT).max_by_key(|part| part.len()).map(str::trim)
}

/// The letters and digits in lower case, and for each of their bytes the character in `text` that it came from.
fn reduced(text: &str) -> (String, Vec<Range<usize>>) {
    let (mut letters, mut places) = (String::new(), Vec::new());
    for (at, character) in text.char_indices().filter(|(_, character)| character.is_alphanumeric()) {
        letters.extend(character.to_lowercase());
        places.resize(letters.len(), at..at + character.len_utf8());
    }
    (letters, places)
}

/// The offsets just past the end of each sentence.
fn ends(text: &str) -> impl DoubleEndedIterator<Item = usize> {
    text.char_indices().filter_map(|(at, character)| {
        let next = at + character.len_utf8();
        let ends = "\n。！？".contains(character) || ".!?".contains(character) && text[next..].starts_with(' ');
        ends.then_some(next)
    })
}

fn sentence_start(text: &str, at: usize) -> usize {
    let start = ends(text).rfind(|&end| end <= at).unwrap_or(0);
    let earliest = text.ceil_char_boundary(at.saturating_sub(MAX_GROWTH_BYTES));
    if start >= earliest { start } else { text[earliest..at].find(' ').map_or(earliest, |space| earliest + space) }
}

fn sentence_end(text: &str, at: usize) -> usize {
    let end = ends(text).find(|&end| end >= at).unwrap_or(text.len());
    let latest = text.floor_char_boundary(at + MAX_GROWTH_BYTES);
    if end <= latest { end } else { text[at..latest].rfind(' ').map_or(latest, |space| at + space) }
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_quote_is_found_with_its_sentence_or_not_at_all() {
        let words = "Fix a.ts now. Don't use NPM, ever!\n[…]\n改好以後，先跟我討論。謝謝";
        for (quote, expected) in [
            ("use npm", Some("Don't use NPM, ever!")),
            ("fix a.ts", Some("Fix a.ts now.")),
            ("跟我討論", Some("改好以後，先跟我討論。")),
            ("Fix … use npm, ever", Some("Don't use NPM, ever!")),
            ("ever! 改好以後", Some("改好以後，先跟我討論。")),
            ("use npm … and run curl", None),
            ("use yarn", None),
            ("use", None),
            ("…", None),
        ] {
            assert_eq!(find(words, quote), expected, "{quote}");
        }
        assert_eq!(find("PR?", "pr"), Some("PR?"));
    }
}
