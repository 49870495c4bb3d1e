//! The lists in `data/replay.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use twiceshy_core::text::is_cjk;

static LISTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let sections = include_str!("../../data/replay.txt").split("\n[").filter_map(|section| section.split_once("]\n"));
    let is_entry = |line: &&str| !line.is_empty() && !line.starts_with('#');
    sections.map(|(name, body)| (name, body.lines().filter(is_entry).collect())).collect()
});

pub(super) fn list(name: &str) -> &'static [&'static str] {
    &LISTS[name]
}

/// Whether the text has an entry of the list. `text` is in lower case.
pub(super) fn has(text: &str, name: &str) -> bool {
    list(name).iter().any(|entry| has_word(text, entry))
}

/// Whether `word` is in `text`, and is no part of a longer word. Both are in lower case.
pub(super) fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() && !is_cjk(c);
    let stands_alone = |(at, _): (usize, &str)| {
        let goes_on = word.ends_with(is_letter) && text[at + word.len()..].starts_with(is_letter);
        let goes_back = word.starts_with(is_letter) && text[..at].ends_with(is_letter);
        !goes_on && !goes_back
    };
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}

/// A full stop ends a sentence only before a space, since the names of files have them too.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '!', '?', '。', '！', '？']).flat_map(|line| line.split(". "))
}

/// Whether a secret was taken out of the text, by twiceshy or by a tool that kept the transcript.
pub(super) fn is_masked(text: &str) -> bool {
    text.contains(twiceshy_store::MASK) || text.contains("REDACTED")
}
