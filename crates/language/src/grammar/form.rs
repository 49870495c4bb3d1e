//! Fits words to the wordings of `data/forms.txt`, which explains their notation.

use std::sync::OnceLock;

use crate::{Cue, Words};

// `Form`, and a `TABLE` of wordings.
include!(concat!(env!("OUT_DIR"), "/forms.rs"));

const MARKS: [char; 5] = [' ', '(', ')', '|', '?'];

struct Wording {
    key: &'static str,
    form: Form,
}

enum Part {
    /// The key of one token.
    Word(&'static str),
    Cue(Cue),
    /// One token or more, with a name.
    Gap(&'static str),
    Choice(Vec<Vec<Part>>),
}

/// One way in which a wording accounts for words: what is in each of its gaps.
#[derive(Clone, Default)]
pub(super) struct Fit<'t>(Vec<(&'static str, Words<'t>)>);

impl<'t> Fit<'t> {
    pub(super) fn get(&self, gap: &str) -> Option<Words<'t>> {
        self.0.iter().find(|(name, _)| *name == gap).map(|(_, words)| *words)
    }
}

impl Form {
    /// What `identify` makes of the first fit that it accepts.
    pub(super) fn read<'t, T>(self, words: Words<'t>, identify: impl Fn(&Fit<'t>) -> Option<T>) -> Option<T> {
        static PARSED: [OnceLock<Vec<Part>>; TABLE.len()] = [const { OnceLock::new() }; TABLE.len()];
        let wordings = TABLE.iter().zip(&PARSED).filter(|(wording, _)| wording.form == self);
        wordings
            .flat_map(|(wording, parts)| {
                follow(parts.get_or_init(|| sequence(&mut { wording.key })), words, Fit::default())
            })
            .filter(|(rest, _)| rest.is_empty())
            .find_map(|(_, fit)| identify(&fit))
    }

    pub(super) fn fits(self, words: Words) -> bool {
        self.read(words, |_| Some(())).is_some()
    }
}

/// Every way in which the parts fit the start of the words, each with the words that are left.
fn follow<'t>(parts: &[Part], words: Words<'t>, fit: Fit<'t>) -> Vec<(Words<'t>, Fit<'t>)> {
    let advance = |ways: Vec<_>, part| ways.into_iter().flat_map(|(words, fit)| take(part, words, fit)).collect();
    parts.iter().fold(vec![(words, fit)], advance)
}

fn take<'t>(part: &Part, words: Words<'t>, fit: Fit<'t>) -> Vec<(Words<'t>, Fit<'t>)> {
    match part {
        Part::Word(key) if words.0.first().is_some_and(|first| first.key == *key) => vec![(words.from(1), fit)],
        Part::Word(_) => Vec::new(),
        Part::Cue(cue) => words.openings(*cue).map(|(length, _)| (words.from(length), fit.clone())).collect(),
        Part::Gap(name) => {
            let filled = |length| Fit([fit.0.as_slice(), &[(*name, words.up_to(length))]].concat());
            (1..=words.len()).map(|length| (words.from(length), filled(length))).collect()
        }
        Part::Choice(choices) => choices.iter().flat_map(|parts| follow(parts, words, fit.clone())).collect(),
    }
}

/// Parses up to the end of the notation or of a choice, and leaves the rest in `notation`.
fn sequence(notation: &mut &'static str) -> Vec<Part> {
    let mut parts = Vec::new();
    loop {
        *notation = notation.trim_start();
        if notation.is_empty() || notation.starts_with([')', '|']) {
            return parts;
        }
        let item = if notation.starts_with('(') { vec![choice(notation)] } else { word(notation) };
        match notation.strip_prefix('?') {
            Some(rest) => {
                *notation = rest;
                parts.push(Part::Choice(vec![item, Vec::new()]));
            }
            None => parts.extend(item),
        }
    }
}

fn choice(notation: &mut &'static str) -> Part {
    let mut choices = Vec::new();
    while let Some(rest) = notation.strip_prefix(['(', '|']) {
        *notation = rest;
        choices.push(sequence(notation));
    }
    *notation = notation.strip_prefix(')').expect("a choice in forms.txt is closed");
    Part::Choice(choices)
}

fn word(notation: &mut &'static str) -> Vec<Part> {
    let (word, rest) = notation.split_at(notation.find(MARKS).unwrap_or(notation.len()));
    *notation = rest;
    if let Some(cue) = word.strip_prefix('<') {
        vec![Part::Cue(cue.trim_end_matches('>').parse().expect("forms.txt names a section of cues.txt"))]
    } else if let Some(gap) = word.strip_prefix('{') {
        vec![Part::Gap(gap.trim_end_matches('}'))]
    } else if word.is_ascii() {
        vec![Part::Word(word)]
    } else {
        // Each Chinese character is a token.
        word.split_inclusive(|_| true).map(Part::Word).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_wording_parses_to_its_end() {
        for wording in TABLE {
            let mut notation = wording.key;
            assert!(!sequence(&mut notation).is_empty() && notation.is_empty(), "{}", wording.key);
        }
    }
}
