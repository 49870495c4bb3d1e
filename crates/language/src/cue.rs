//! The phrases of `data/cues.txt`, which says what each cue means.

use crate::token::Token;

// `Cue`, and a `TABLE` that is sorted by key.
include!(concat!(env!("OUT_DIR"), "/cues.rs"));

#[derive(Debug)]
pub(crate) struct Phrase {
    /// The key of its first token.
    key: &'static str,
    pub cue: Cue,
    pub value: &'static str,
    text: &'static str,
    /// Its line in the file, which gives the file's order back.
    line: u16,
    opens_clause: bool,
    closes_clause: bool,
}

/// The phrases whose first token has this key.
pub(crate) fn starting_with(key: &str) -> &'static [Phrase] {
    let rest = &TABLE[TABLE.partition_point(|phrase| phrase.key < key)..];
    &rest[..rest.iter().take_while(|phrase| phrase.key == key).count()]
}

/// The values of a cue, in the order of the file.
pub(crate) fn values(cue: Cue) -> Vec<&'static str> {
    let mut phrases: Vec<&Phrase> = TABLE.iter().filter(|phrase| phrase.cue == cue).collect();
    phrases.sort_by_key(|phrase| phrase.line);
    phrases.dedup_by_key(|phrase| phrase.value);
    phrases.iter().map(|phrase| phrase.value).collect()
}

impl Phrase {
    /// How many tokens it takes up, if `tokens` start with it.
    pub(crate) fn length_in(&self, tokens: &[Token]) -> Option<usize> {
        if self.opens_clause && !tokens.first()?.opens_clause {
            return None;
        }
        let (mut rest, mut length) = (self.text, 0);
        while !rest.is_empty() {
            let token = tokens.get(length).filter(|token| !token.key.is_empty())?;
            let after = rest.strip_prefix(token.key.as_ref())?;
            if !token.is_han() && !after.is_empty() && !after.starts_with(' ') {
                return None;
            }
            (rest, length) = (after.trim_start(), length + 1);
        }
        (!self.closes_clause || tokens[length - 1].closes_clause).then_some(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Utterance;

    #[test]
    fn each_phrase_is_found_in_its_own_text() {
        for phrase in TABLE {
            let text = format!("x. {}", phrase.text);
            let text = if phrase.text.contains(char::is_alphabetic) { text } else { format!("{text} y") };
            assert!(Utterance::new(&text).has(phrase.cue), "{phrase:?}");
        }
    }
}
