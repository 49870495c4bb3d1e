//! Counts the words of a text, and tells when it is plainly not in a language.
//!
//! Developers' prose is full of English names whatever its language, so only a clear case counts.

use whatlang::{Detector, Lang, Script};

/// Fewer words than this, such as "OK" or "bump version", belong to no language.
const MIN_WORDS: usize = 3;
/// Languages that share a script can be told apart only in a text of about this many words.
const MIN_WORDS_IN_ONE_SCRIPT: usize = 12;
/// A text with some of the wanted script is in another language only if it has this many times as much of another.
const OUTWEIGHS: usize = 10;
const OUTWEIGHS_LATIN: usize = 3;
/// A Chinese or Japanese word has about two characters.
const CHARACTERS_IN_A_WORD: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Tongue(Lang);

impl Tongue {
    /// Takes the language's name in English or in itself.
    pub(super) fn named(name: &str) -> Result<Self, String> {
        let name = name.trim().to_lowercase();
        let known = match name.as_str() {
            "chinese" | "zh" | "中文" => Some(Lang::Cmn),
            "en" => Some(Lang::Eng),
            _ => Lang::all()
                .iter()
                .copied()
                .find(|lang| [lang.eng_name(), lang.name()].iter().any(|own| own.to_lowercase() == name)),
        };
        known.map(Self).ok_or_else(|| format!("`{name}` is not a known language; write a name such as `english`"))
    }

    pub(super) fn name(self) -> &'static str {
        if self.0 == Lang::Cmn { "Chinese" } else { self.0.eng_name() }
    }

    pub(super) fn is_not_that_of(self, text: &str) -> bool {
        let (own, mut foreign): (Vec<Word>, Vec<Word>) =
            prose(text).into_iter().partition(|word| self.writes(word.script));
        // Under a line in the wanted language, a list may well be of commit subjects or of labels.
        if own.iter().any(|word| !word.is_listed) {
            foreign.retain(|word| !word.is_listed);
        }
        let (own_count, foreign_count) = (weight(&own), weight(&foreign));
        // Latin letters turn up in every language, and other scripts hardly do.
        let factor = if self.writes(Script::Latin) { OUTWEIGHS_LATIN } else { OUTWEIGHS };
        if foreign_count >= MIN_WORDS && foreign_count > own_count * factor {
            return true;
        }
        let own_text = own.iter().map(|word| word.text).collect::<Vec<_>>().join(" ");
        own_count >= MIN_WORDS_IN_ONE_SCRIPT && self.is_surely_another(&own_text)
    }

    fn writes(self, script: Script) -> bool {
        match script {
            Script::Mandarin | Script::Hiragana | Script::Katakana => [Lang::Cmn, Lang::Jpn].contains(&self.0),
            _ => script.langs().contains(&self.0),
        }
    }

    /// The best guess among all languages is often a neighbour, so that guess then has to beat this language alone.
    fn is_surely_another(self, text: &str) -> bool {
        let Some(guess) = whatlang::detect_lang(text).filter(|&guess| guess != self.0) else { return false };
        let duel = Detector::with_allowlist(vec![self.0, guess]).detect(text);
        duel.is_some_and(|info| info.lang() == guess && info.confidence() >= 1.0)
    }
}

struct Word<'a> {
    text: &'a str,
    script: Script,
    /// It is in an item of a list.
    is_listed: bool,
}

fn weight(words: &[Word]) -> usize {
    let (unspaced, spaced): (Vec<&Word>, Vec<&Word>) =
        words.iter().partition(|word| word.text.starts_with(is_unspaced));
    let characters: usize = unspaced.iter().map(|word| word.text.chars().count()).sum();
    spaced.len() + characters.div_ceil(CHARACTERS_IN_A_WORD)
}

/// The words that the author chose: none from code, quotations, trailers, paths or names.
fn prose(text: &str) -> Vec<Word<'_>> {
    let lines = outside_fences(text).filter(|line| !line.trim_start().starts_with('>') && !is_trailer(line));
    lines.flat_map(words_of).collect()
}

fn words_of(line: &str) -> impl Iterator<Item = Word<'_>> {
    let is_listed = ["- ", "* "].iter().any(|bullet| line.trim_start().starts_with(bullet));
    let unquoted = line.split('`').step_by(2).flat_map(|piece| piece.split(['"', '“', '”', '「', '」']).step_by(2));
    let words = unquoted.flat_map(str::split_whitespace).flat_map(split_at_script);
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && !"/_-$@=".contains(c)));
    let word = move |text| Some(Word { text, script: whatlang::detect_script(text)?, is_listed });
    words.filter(|word| is_plain(word) && !is_symbol(word)).filter_map(word)
}

fn outside_fences(text: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    text.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_inside ^= is_fence;
        !is_inside && !is_fence
    })
}

/// Such as `Co-Authored-By: …`.
fn is_trailer(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by") && !key.contains(' '))
}

/// Chinese and Japanese put no space around a word in Latin letters.
fn split_at_script(word: &str) -> impl Iterator<Item = &str> {
    let mut rest = word;
    std::iter::from_fn(move || {
        let kind = is_unspaced(rest.chars().next()?);
        let (piece, after) = rest.split_at(rest.find(|c| is_unspaced(c) != kind).unwrap_or(rest.len()));
        rest = after;
        Some(piece)
    })
}

/// Not `src/a.ts`, `useState`, `API` or `v2`.
fn is_plain(word: &str) -> bool {
    let is_code = |c: char| c.is_ascii() && !c.is_ascii_alphabetic() && c != '\'';
    !word.contains(is_code) && !word.chars().skip(1).any(char::is_uppercase)
}

/// A Greek letter alone is a variable in a formula.
fn is_symbol(word: &str) -> bool {
    word.chars().count() == 1 && word.starts_with(|c| matches!(c, '\u{370}'..='\u{3ff}'))
}

/// Han and kana.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// As a word processor counts: each Chinese or Japanese character is one, and a lone `-` or `##` is none.
pub(super) fn count_words(text: &str) -> usize {
    let count = |word: &str| match word.starts_with(is_unspaced) {
        true => word.chars().count(),
        false => usize::from(word.contains(char::is_alphanumeric)),
    };
    text.split_whitespace().flat_map(split_at_script).map(count).sum()
}
