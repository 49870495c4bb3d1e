//! Text to token ids, by SentencePiece's unigram model or by WordPiece.

use serde::{Deserialize, Serialize};
use twiceshy_core::blobs::{Blobs, Damaged, read_word};
use twiceshy_core::text::clip;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::vocabulary::Vocabulary;
use crate::{MAX_TOKENS, Part};

const MAX_PIECE_CHARS: usize = 16;
const MAX_WORD_CHARS: usize = 100;
/// The score of an unknown character. It is lower than that of any real piece.
const UNKNOWN_SCORE: f32 = -30.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Settings {
    pub kind: Kind,
    /// The ids of the tokens that open a text, close it, and stand for an unknown piece.
    pub first: usize,
    pub last: usize,
    pub unknown: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Kind {
    Unigram,
    WordPiece { lowercase: bool },
}

pub(crate) fn encode(settings: &Settings, blobs: &Blobs, prefix: &str, text: &str) -> Result<Vec<usize>, Damaged> {
    let part = |part: Part| blobs.get_unchecked(part as usize);
    let vocabulary = Vocabulary { slots: part(Part::Slots)?, pieces: part(Part::Pieces)? };
    let text = format!("{prefix}{}", clip(text, MAX_TOKENS * MAX_PIECE_CHARS));
    let words = match settings.kind {
        Kind::Unigram => with_charmap(&text, part(Part::Charmap)?),
        Kind::WordPiece { lowercase } => spaced(&text, lowercase),
    };
    let pieces = words.split_whitespace().flat_map(|word| match settings.kind {
        Kind::Unigram => likeliest_split(&format!("▁{word}"), &vocabulary, settings.unknown),
        Kind::WordPiece { .. } => greedy_split(word, &vocabulary).unwrap_or_else(|| vec![settings.unknown]),
    });
    Ok([settings.first].into_iter().chain(pieces.take(MAX_TOKENS - 2)).chain([settings.last]).collect())
}

/// Normalises the text with SentencePiece's table of replacements.
fn with_charmap(mut text: &str, charmap: &[u8]) -> String {
    let mut normal = String::with_capacity(text.len());
    while let Some(first) = text.chars().next() {
        let (length, replacement) =
            longest_mapping(text, charmap).unwrap_or((first.len_utf8(), &text[..first.len_utf8()]));
        normal.push_str(replacement);
        text = text.get(length..).unwrap_or_default();
    }
    normal
}

/// The map is the length of a double-array trie, that trie, and then strings that each end with a zero.
fn longest_mapping<'a>(text: &str, charmap: &'a [u8]) -> Option<(usize, &'a str)> {
    let (trie, strings) = charmap.get(4..)?.split_at_checked(read_word(charmap, 0).ok()?)?;
    let unit = |node: usize| read_word(trie, node * 4).ok();
    let offset = |unit: usize| (unit >> 10) << ((unit & 0x200) >> 6);
    let (mut node, mut found) = (offset(unit(0)?), None);
    for (at, byte) in text.bytes().map(usize::from).enumerate().take_while(|(_, byte)| *byte != 0) {
        let Some(child) = unit(node ^ byte).filter(|child| child & 0x8000_00ff == byte) else { break };
        node ^= byte ^ offset(child);
        if child & 0x100 != 0 {
            found = Some((at + 1, unit(node)? & 0x7fff_ffff));
        }
    }
    let (length, start) = found?;
    Some((length, std::str::from_utf8(strings.get(start..)?.split(|&byte| byte == 0).next()?).ok()?))
}

/// The split whose pieces have the highest total score, found with the Viterbi algorithm.
fn likeliest_split(word: &str, vocabulary: &Vocabulary, unknown: usize) -> Vec<usize> {
    let edges: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
    // For each edge: the best score up to it, and where the last piece starts and which it is.
    let mut best = vec![(0.0, 0, unknown); edges.len()];
    for end in 1..edges.len() {
        best[end] = (best[end - 1].0 + UNKNOWN_SCORE, end - 1, unknown);
        for start in end.saturating_sub(MAX_PIECE_CHARS)..end {
            if let Some((id, score)) = vocabulary.get(&word[edges[start]..edges[end]])
                && best[start].0 + score > best[end].0
            {
                best[end] = (best[start].0 + score, start, id);
            }
        }
    }
    let ends = std::iter::successors(Some(edges.len() - 1), |&end| Some(best[end].1).filter(|&start| start > 0));
    let mut ids: Vec<usize> = ends.map(|end| best[end].2).collect();
    ids.dedup_by(|a, b| (*a, *b) == (unknown, unknown));
    ids.reverse();
    ids
}

/// Puts spaces around what WordPiece takes as a word of its own: punctuation and Chinese characters.
fn spaced(text: &str, lowercase: bool) -> String {
    let text = if lowercase {
        text.to_lowercase().nfd().filter(|&c| !is_combining_mark(c)).collect()
    } else {
        text.to_owned()
    };
    let stands_alone = |c: char| !c.is_alphanumeric() || matches!(c, '\u{3400}'..='\u{9fff}');
    let visible = text.chars().filter(|c| !c.is_control() || c.is_whitespace());
    visible.map(|c| if stands_alone(c) { format!(" {c} ") } else { c.to_string() }).collect()
}

/// WordPiece's split, which always takes the longest piece that fits.
fn greedy_split(word: &str, vocabulary: &Vocabulary) -> Option<Vec<usize>> {
    if word.chars().count() > MAX_WORD_CHARS {
        return None;
    }
    let (mut ids, mut rest) = (Vec::new(), word);
    while !rest.is_empty() {
        let mark = if ids.is_empty() { "" } else { "##" };
        let mut ends = (1..=rest.len()).rev().filter(|&end| rest.is_char_boundary(end));
        let (end, id) = ends.find_map(|end| Some((end, vocabulary.get(&format!("{mark}{}", &rest[..end]))?.0)))?;
        ids.push(id);
        rest = &rest[end..];
    }
    Some(ids)
}
