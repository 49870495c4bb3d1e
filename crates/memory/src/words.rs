//! Which words say what a text is about, and how much.

use std::collections::{HashMap, HashSet};

use twiceshy_core::terms::{stem, terms};
use twiceshy_core::text::{is_cjk, listed};

const STOP_WORDS: &str = include_str!("../data/stop-words.txt");
/// A pair of Chinese characters that has one of these straddles two words, or is only grammar.
const STOP_CHARACTERS: &str = include_str!("../data/stop-characters.txt");
/// Words that could be in any request about software, and so count for less.
const VAGUE_WORDS: &str = include_str!("../data/vague-words.txt");
const VAGUE_WEIGHT: f32 = 0.4;
const GLOSSARY: &str = include_str!("../data/glossary.txt");
/// Words that open a situation at the start or the end of a sentence.
const CONDITION_WORDS: &str = include_str!("../data/condition-words.txt");
/// Words that open a situation only at the start of a sentence.
const PLACE_WORDS: &str = include_str!("../data/place-words.txt");
const CHINESE_SITUATION_ENDINGS: &str = include_str!("../data/chinese-situation-endings.txt");
const CJK_CHARACTER_BYTES: usize = 3;

/// The word lists, ready for look-up. Only indexing builds this: a prompt's word that no item has just finds nothing.
pub(crate) struct Lexicon {
    stop_words: HashSet<String>,
    vague: HashSet<String>,
    /// For an English stem, the Chinese words.
    chinese: HashMap<String, Vec<&'static str>>,
    /// For a Chinese word, the English stems.
    english: HashMap<&'static str, Vec<String>>,
}

impl Lexicon {
    pub(crate) fn new() -> Self {
        let mut lexicon = Self {
            stop_words: STOP_WORDS.lines().map(stem).collect(),
            vague: terms(VAGUE_WORDS).into_iter().chain(terms(twiceshy_embed::EVERYDAY)).collect(),
            chinese: HashMap::new(),
            english: HashMap::new(),
        };
        for entry in GLOSSARY.lines().filter(|line| !line.starts_with('#')) {
            let (english, chinese): (Vec<&str>, Vec<&str>) = entry.split_whitespace().partition(|word| word.is_ascii());
            let stems: Vec<String> = english.into_iter().map(stem).collect();
            for stem in &stems {
                lexicon.chinese.insert(stem.clone(), chinese.clone());
            }
            for word in chinese {
                lexicon.english.insert(word, stems.clone());
            }
        }
        lexicon
    }

    /// The terms of `text` without stop words and numbers.
    pub(crate) fn content_terms(&self, text: &str) -> Vec<String> {
        terms(text).into_iter().filter(|term| !self.stop_words.contains(term) && !is_filler(term)).collect()
    }

    pub(crate) fn weight(&self, term: &str) -> f32 {
        if self.vague.contains(term) { VAGUE_WEIGHT } else { 1.0 }
    }

    /// The terms that a prompt in the other language would have, each with its share of a word's weight.
    /// A long Chinese word is several pairs of characters, which divide the weight among them.
    pub(crate) fn translations(&self, text: &str) -> Vec<(String, f32)> {
        let mut translations = Vec::new();
        for word in terms(text).iter().filter_map(|term| self.chinese.get(term)).flatten() {
            let pairs = terms(word);
            let share = 1.0 / pairs.len() as f32;
            translations.extend(pairs.into_iter().map(|pair| (pair, share)));
        }
        // Chinese has no spaces, so every run of two to four characters is looked up.
        for (start, _) in text.match_indices(is_cjk) {
            for length in 2..=4 {
                let Some(word) = text.get(start..start + length * CJK_CHARACTER_BYTES) else { continue };
                let Some(stems) = self.english.get(word) else { continue };
                translations.extend(stems.iter().map(|stem| (stem.clone(), 1.0)));
            }
        }
        translations
    }
}

fn is_filler(term: &str) -> bool {
    term.bytes().all(|byte| byte.is_ascii_digit()) || !term.is_ascii() && term.contains(|c| STOP_CHARACTERS.contains(c))
}

/// How many of a prompt's words say something. Chinese has about two pairs of characters for each word.
pub(crate) fn content_word_count(text: &str) -> f32 {
    let lower = text.to_lowercase();
    let words: HashSet<&str> =
        lower.split(|c: char| !c.is_alphanumeric() || is_cjk(c)).filter(|word| word.len() > 1).collect();
    let pairs: HashSet<String> =
        terms(text).into_iter().filter(|term| term.starts_with(is_cjk) && !is_filler(term)).collect();
    words.iter().filter(|word| !listed(STOP_WORDS, word)).count() as f32 + pairs.len() as f32 / 2.0
}

/// Splits a lesson into when it applies and what it asks for, as in "When adding a migration, keep it reversible".
pub(crate) fn situation_and_subject(text: &str) -> Option<(&str, &str)> {
    if let Some((situation, subject)) = text.split_once(", ") {
        let opening = first_word(text).to_lowercase();
        if listed(CONDITION_WORDS, &opening) || listed(PLACE_WORDS, &opening) {
            return Some((situation, subject));
        }
    }
    if let Some((situation, subject)) = text.split_once('，')
        && CHINESE_SITUATION_ENDINGS.lines().any(|ending| situation.ends_with(ending))
    {
        return Some((situation, subject));
    }
    // The situation may also come last, if both halves are long enough to mean something.
    for (space, _) in text.match_indices(' ') {
        let (subject, situation) = (&text[..space], &text[space + 1..]);
        if subject.len() >= 10 && situation.len() >= 14 && listed(CONDITION_WORDS, first_word(situation)) {
            return Some((situation, subject));
        }
    }
    None
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_situation_may_come_first_or_last() {
        for (text, expected) in [
            ("When adding a table, index it", Some(("When adding a table", "index it"))),
            ("In tests, use fakes", Some(("In tests", "use fakes"))),
            ("Add an index when adding a table", Some(("when adding a table", "Add an index"))),
            ("写迁移时，要能回滚", Some(("写迁移时", "要能回滚"))),
            ("Use pnpm, not npm", None),
            ("Ask me first if unsure", None),
        ] {
            assert_eq!(situation_and_subject(text), expected, "{text}");
        }
    }

    #[test]
    fn stop_words_and_numbers_are_not_content() {
        assert_eq!(Lexicon::new().content_terms("Please use the 2 queues"), [stem("queue")]);
        assert_eq!(content_word_count("ok, please do that"), 0.0);
    }

    #[test]
    fn the_glossary_translates_both_ways() {
        let lexicon = Lexicon::new();
        assert_eq!(lexicon.translations("database"), [("数据".to_owned(), 0.5), ("据库".to_owned(), 0.5)]);
        assert_eq!(lexicon.translations("会死锁"), [("deadlock".to_owned(), 1.0)]);
    }
}
