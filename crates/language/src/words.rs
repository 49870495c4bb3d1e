//! A run of tokens, with methods that look for cues in it and cut it at them.

use crate::Cue;
use crate::token::{Kind, Token};

#[derive(Clone, Copy, Debug, Default)]
pub struct Words<'t>(pub &'t [Token<'t>]);

impl<'t> Words<'t> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub(crate) fn from(self, at: usize) -> Self {
        Self(&self.0[at..])
    }

    pub(crate) fn up_to(self, at: usize) -> Self {
        Self(&self.0[..at])
    }

    /// The token, if there is exactly one.
    pub(crate) fn only(self) -> Option<&'t Token<'t>> {
        if let [only] = self.0 { Some(only) } else { None }
    }

    /// The length and the value of each phrase of `cue` that the words start with.
    pub(crate) fn openings(self, cue: Cue) -> impl Iterator<Item = (usize, &'static str)> {
        let phrases = self.0.first().map_or(&[][..], |first| first.phrases);
        let of_cue = phrases.iter().filter(move |phrase| phrase.cue == cue);
        of_cue.filter_map(move |phrase| Some((phrase.length_in(self.0)?, phrase.value)))
    }

    /// The value of the longest phrase of `cue` at the start, and the words after it.
    pub(crate) fn opening(self, cue: Cue) -> Option<(&'static str, Self)> {
        self.openings(cue).max_by_key(|(length, _)| *length).map(|(length, value)| (value, self.from(length)))
    }

    /// The words after the phrase of `cue` that they start with.
    pub fn after(self, cue: Cue) -> Option<Self> {
        self.opening(cue).map(|(_, rest)| rest)
    }

    pub fn starts_with(self, cue: Cue) -> bool {
        self.openings(cue).next().is_some()
    }

    /// Removes every phrase of `cue` from the start.
    pub fn skip(self, cue: Cue) -> Self {
        std::iter::successors(Some(self), |words| words.after(cue)).last().unwrap_or(self)
    }

    /// The value of the phrase, if the words are that and no more.
    pub(crate) fn value(self, cue: Cue) -> Option<&'static str> {
        self.openings(cue).find(|(length, _)| *length == self.len()).map(|(_, value)| value)
    }

    pub fn is(self, cue: Cue) -> bool {
        self.value(cue).is_some()
    }

    /// The words before the phrase of `cue` that they end with.
    pub fn ending_in(self, cue: Cue) -> Option<Self> {
        (0..self.len()).find(|&at| self.from(at).is(cue)).map(|at| self.up_to(at))
    }

    /// Removes every phrase of `cue` from the end.
    pub(crate) fn trim(self, cue: Cue) -> Self {
        std::iter::successors(Some(self), |words| words.ending_in(cue)).last().unwrap_or(self)
    }

    /// The words before and after the first phrase of `cue`.
    pub fn around(self, cue: Cue) -> Option<(Self, Self)> {
        (0..self.len()).find_map(|at| Some((self.up_to(at), self.from(at).after(cue)?)))
    }

    pub fn has(self, cue: Cue) -> bool {
        self.around(cue).is_some()
    }

    /// The values of all of `cue`'s phrases that occur.
    pub(crate) fn values(self, cue: Cue) -> impl Iterator<Item = &'static str> {
        (0..self.len()).flat_map(move |at| self.from(at).openings(cue)).map(|(_, value)| value)
    }

    /// The parts between the phrases of `cue`. Some may be empty.
    pub fn split(mut self, cue: Cue) -> Vec<Self> {
        let mut parts = Vec::new();
        while let Some((part, rest)) = self.around(cue) {
            parts.push(part);
            self = rest;
        }
        parts.push(self);
        parts
    }

    /// The items of a list with "or" or "and", each without its article.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        self.split(Cue::Or).into_iter().flat_map(|item| item.split(Cue::And)).map(|item| item.skip(Cue::Article))
    }

    pub(crate) fn after_pause(self) -> Self {
        self.from(self.0.iter().take_while(|token| token.kind == Kind::Pause).count())
    }

    pub fn clauses(self) -> impl Iterator<Item = Self> {
        self.0.split(|token| token.kind == Kind::Pause).map(Words).filter(|clause| !clause.is_empty())
    }

    /// The tokens that are left when every phrase of the cues is taken out.
    pub(crate) fn without(mut self, cues: &[Cue]) -> Vec<Token<'t>> {
        let mut left = Vec::new();
        while let Some(first) = self.0.first() {
            self = cues.iter().find_map(|&cue| self.after(cue)).unwrap_or_else(|| {
                left.push(first.clone());
                self.from(1)
            });
        }
        left
    }

    /// As written, with a space between tokens and no quotation marks.
    pub fn text(self) -> String {
        self.0.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
    }

    /// Whether an adjective narrows `name` down, as "blanket" does in "no blanket git add".
    pub fn qualifies(self, name: &[&str]) -> bool {
        let is_determiner =
            |at: usize| [Cue::Article, Cue::No, Cue::Pronoun].iter().any(|&cue| self.from(at).up_to(1).is(cue));
        let is_qualifier =
            |token: &Token| token.kind == Kind::Word && !token.is_cue() && crate::is_ordinary(&token.key);
        let is_named_at = |at: usize| name.iter().any(|word| self.from(at).up_to(1).mentions(word));
        (2..self.len())
            .any(|at| is_named_at(at) && is_qualifier(&self.0[at - 1]) && !is_named_at(at - 1) && is_determiner(at - 2))
    }

    /// Whether the words name a program, a flag, a file or the like: as written, with another ending, or by an alias.
    pub fn mentions(self, name: &str) -> bool {
        let name = name.to_lowercase();
        let is_plain = name.chars().all(char::is_alphabetic);
        let stem = twiceshy_core::terms::stem(&name);
        let is_in = |token: &Token| {
            let text = token.text.to_lowercase();
            // The "force" of `--force-with-lease` is not `--force`.
            let stands_alone = |at: usize| {
                let goes_on = name.starts_with('-') && text[at + name.len()..].starts_with('-');
                let is_inside =
                    name.starts_with('-') && text[..at].ends_with(|c: char| c == '-' || c.is_alphanumeric());
                twiceshy_judge::pattern::stands_alone(&text, &(at..at + name.len())) && !goes_on && !is_inside
            };
            text.match_indices(&name).any(|(at, _)| stands_alone(at))
                || is_plain && token.kind == Kind::Word && twiceshy_core::terms::stem(&token.key) == stem
        };
        !name.is_empty() && (self.0.iter().any(is_in) || self.values(Cue::Alias).any(|alias| alias == name))
    }
}
