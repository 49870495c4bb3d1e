//! A message as sentences. The submodules answer questions about the whole message from its cues.

mod answer;
mod signs;
mod stance;

use twiceshy_core::text::{clip, is_cjk};

use crate::token::{self, Kind, Sentence, Token};
use crate::{Cue, Words, is_ordinary};

/// No more of a message is read. Stored prompts are shorter than this.
const MAX_BYTES: usize = 16 << 10;
/// A lesson comes early in a message. Prose after this many bytes describes the task.
const OPENING_BYTES: usize = 1200;
/// A lesson may also be the last line, after pasted text.
const LAST_LINE_BYTES: usize = 300;

/// What a person said. Fenced code, quoted lines and logs are left out, because the person only showed those.
#[derive(Debug)]
pub struct Utterance<'t> {
    pub sentences: Vec<Sentence<'t>>,
    /// The length of the whole message.
    pub(crate) bytes: usize,
}

impl Sentence<'_> {
    pub fn words(&self) -> Words<'_> {
        Words(&self.tokens)
    }

    pub fn is_question(&self) -> bool {
        let end = self.text.trim_end_matches(['!', '！', ')', '*', '。']);
        end.ends_with(['?', '？', '吗'])
    }

    /// It ends in a colon, so what follows is content that it introduces.
    pub(crate) fn introduces(&self) -> bool {
        self.text.trim_end_matches('*').ends_with([':', '：'])
    }
}

impl<'t> Utterance<'t> {
    pub fn new(text: &'t str) -> Self {
        Self::read(text, MAX_BYTES)
    }

    /// Only the start and the last line of a long message, which is all that the hook has time for.
    pub fn opening(text: &'t str) -> Self {
        Self::read(text, OPENING_BYTES)
    }

    fn read(text: &'t str, mut room: usize) -> Self {
        let mut sentences = Vec::new();
        let mut is_fenced = false;
        let mut lines = clip(text, MAX_BYTES).lines().map(str::trim).peekable();
        while let Some(line) = lines.next() {
            // This is not Markdown's rule. In a chat, people open and close fences in the middle of a line.
            is_fenced ^= line.matches("```").count() % 2 == 1;
            if lines.peek().is_none() {
                room = room.max(LAST_LINE_BYTES);
            }
            if room > 0 && !is_fenced && !is_shown(line) {
                sentences.extend(token::sentences(clip(line, room)));
                room = room.saturating_sub(line.len());
            }
        }
        Self { sentences, bytes: text.len() }
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.sentences.iter().any(|sentence| sentence.words().has(cue))
    }

    pub fn clauses(&self) -> impl Iterator<Item = Words<'_>> {
        self.sentences.iter().flat_map(|sentence| sentence.words().clauses())
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.sentences.iter().any(|sentence| sentence.words().mentions(name))
    }

    /// Each word and each piece of code, as written.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.sentences.iter().flat_map(|sentence| &sentence.tokens).map(|token| token.text)
    }

    /// What stands in quotation marks.
    pub fn quotations(&self) -> impl Iterator<Item = &str> {
        let tokens = self.sentences.iter().flat_map(|sentence| &sentence.tokens);
        tokens.filter(|token| token.kind == Kind::Quoted).map(|token| token.text)
    }

    /// Whether it is in English or Chinese, so that a lack of cues means something.
    pub fn is_readable(&self) -> bool {
        let tokens = || self.sentences.iter().flat_map(|sentence| &sentence.tokens);
        let is_chinese = |text: &str| text.starts_with(|c| matches!(c, '\u{3400}'..='\u{9fff}' | '、'));
        if tokens().any(|token| token.is_han()) {
            return tokens().filter(|token| token.is_han()).all(|token| is_chinese(token.text));
        }
        let is_word = |token: &&Token| token.kind == Kind::Word && token.key.chars().all(char::is_alphabetic);
        let is_english = |token: &&Token| !token.phrases.is_empty() || is_ordinary(&token.key);
        let words = tokens().filter(is_word).count();
        words < 3 || 2 * tokens().filter(is_word).filter(is_english).count() >= words
    }
}

/// A quoted line, a line of a diff or a terminal, or one that is mostly symbols.
fn is_shown(line: &str) -> bool {
    if line.contains("```") || line.starts_with(['>', '+', '|', '$']) {
        return true;
    }
    let outside_code = clip(line, OPENING_BYTES).split('`').step_by(2).flat_map(str::bytes);
    let symbols = outside_code.filter(|byte| b"{}[]()=<>;|\\$#".contains(byte)).count();
    symbols > 4 && symbols * 8 > line.len().min(OPENING_BYTES) && !line.contains(is_cjk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_languages_are_known_to_be_unread() {
        let readable = |text| Utterance::new(text).is_readable();
        assert_eq!(["why is npm so slow today", "为什么 npm 这么慢"].map(readable), [true; 2]);
        assert_eq!(
            ["npm は使わないで", "nunca uses npm en este proyecto", "не используй npm здесь"].map(readable),
            [false; 3]
        );
    }
}
