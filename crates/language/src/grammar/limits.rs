//! The parts of a clause that say where, when and for how long: "in src/", "unless I ask", "from now on".

use twiceshy_core::rule::Language;

use super::path::as_glob;
use crate::token::Token;
use crate::{Cue, Name, Words, is_path};

pub const TEST_PATHS: [&str; 7] = ["tests/", "test/", "__tests__/", "*.test.*", "*.spec.*", "*_test.*", "test_*"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Limits {
    /// Patterns; one with `!` in front is exempt.
    pub paths: Vec<String>,
    pub languages: Vec<Language>,
    /// Values of `Cue::Venue`.
    pub venues: Vec<&'static str>,
    /// The cues of `MARKS` that were said.
    marks: Vec<Cue>,
}

/// Limits that are one phrase each.
const MARKS: [Cue; 9] = [
    Cue::Here,
    Cue::Permission,
    Cue::OutsideTests,
    Cue::InProject,
    Cue::Everywhere,
    Cue::Lasting,
    Cue::Temporary,
    Cue::ByHand,
    Cue::Otherwise,
];

impl Limits {
    pub(super) fn has(&self, cue: Cue) -> bool {
        self.marks.contains(&cue)
    }

    pub(super) fn mark(&mut self, cue: Cue) {
        self.marks.push(cue);
    }

    pub(super) fn has_place(&self) -> bool {
        !self.paths.is_empty() || !self.languages.is_empty() || !self.venues.is_empty() || self.has(Cue::OutsideTests)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.paths.extend(other.paths);
        self.languages.extend(other.languages);
        self.venues.extend(other.venues);
        self.marks.extend(other.marks);
    }

    /// The limits in a clause, and the tokens that are left.
    pub(super) fn take_from(mut words: Words<'_>) -> (Self, Vec<Token<'_>>) {
        let (mut limits, mut left) = (Self::default(), Vec::new());
        while !words.is_empty() {
            // "永远不要" and "we always use" are openings, although each holds a limit.
            let opening = words.after(Cue::Never).or_else(|| words.after(Cue::Habit)).or(words.after(Cue::Banned));
            if opening.is_none()
                && let Some(rest) = limits.take_one(words)
            {
                words = rest;
            } else {
                let length = opening.map_or(1, |rest| words.len() - rest.len());
                left.extend_from_slice(words.up_to(length).0);
                words = words.from(length);
            }
        }
        (limits, left)
    }

    /// Records the limit that the words start with, and returns the words after it.
    fn take_one<'t>(&mut self, words: Words<'t>) -> Option<Words<'t>> {
        // "先别" says "for now" and "don't", of which the second is still to be read.
        if words.0[0].is_han() && words.starts_with(Cue::NotYet) && words.from(1).starts_with(Cue::Dont) {
            self.mark(Cue::Temporary);
            return Some(words.from(1));
        }
        if let Some((cue, rest)) = MARKS.into_iter().find_map(|cue| Some((cue, words.after(cue)?))) {
            self.mark(cue);
            return Some(rest);
        }
        // The places count only if the whole phrase can be read.
        let mut places = Self::default();
        let rest = if let Some(rest) = words.after(Cue::ExceptIn) {
            let (folder, rest) = folder_or_file(rest)?;
            places.paths.push(format!("!{folder}"));
            rest
        } else if let Some(rest) = words.after(Cue::In) {
            let rest = places.take_places(rest)?;
            if words.0[0].is_han() { rest.after(Cue::InAfter)? } else { rest }
        } else {
            places.take_place(words)?.after(Cue::InAfter)?
        };
        self.merge(places);
        Some(rest)
    }

    fn take_places<'t>(&mut self, words: Words<'t>) -> Option<Words<'t>> {
        let mut rest = self.take_place(words)?;
        while let Some(more) = rest.after(Cue::Or).or(rest.after(Cue::And)).and_then(|next| self.take_place(next)) {
            rest = more;
        }
        Some(rest)
    }

    fn take_place<'t>(&mut self, words: Words<'t>) -> Option<Words<'t>> {
        if let Some((glob, rest)) = folder_or_file(words) {
            self.paths.push(glob);
            return Some(rest);
        }
        let words = words.skip(Cue::Article);
        if let Some(rest) = words.after(Cue::Tests) {
            self.paths.extend(TEST_PATHS.map(str::to_owned));
            Some(rest)
        } else if let Some((venue, rest)) = words.opening(Cue::Venue) {
            self.venues.push(venue);
            Some(rest)
        } else {
            self.languages.push(words.0.first()?.key.parse().ok()?);
            Some(words.from(1).skip(Cue::Files))
        }
    }
}

/// A path, a well-known folder, or a name with "folder" after it, as a pattern.
pub(super) fn folder_or_file(words: Words) -> Option<(String, Words)> {
    let words = words.skip(Cue::Article);
    let name = words.0.first().filter(|token| !token.is_han())?.text;
    let after_noun = words.from(1).after(Cue::Folder);
    let is_own_name = words.0[0].is_quotation() || !words.starts_with(Cue::Pronoun) && !name.contains(' ');
    let is_folder = Name::Folder.has(name) || after_noun.is_some() && is_own_name && !is_relative_word(name);
    (is_folder || is_path(name)).then(|| (as_glob(name, is_folder), after_noun.unwrap_or(words.from(1))))
}

/// "The root directory" and "the wrong folder" are not folders of that name.
fn is_relative_word(name: &str) -> bool {
    crate::is_ordinary(name) && !Name::CommonFolder.has(name)
}
