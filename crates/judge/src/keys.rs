//! The two sides of the index: a rule is filed under postings, and a subject makes lookups.
//!
//! A rule is tried on a subject only if one of its postings has the key of a lookup, and the posting's needle occurs in
//! that lookup's text. So a posting may be too wide, which costs time, but never too narrow, which loses a match.

use std::collections::{BTreeMap, BTreeSet};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Posting {
    /// Such as `path` or `run git push`.
    pub key: String,
    /// A piece of text that every match holds, in any letter case.
    pub needle: String,
}

impl Posting {
    pub(crate) fn new(key: &str, needle: &str) -> Self {
        Self { key: key.to_owned(), needle: needle.to_owned() }
    }

    /// A posting that every lookup of `key` finds.
    pub(crate) fn always(key: &str) -> Self {
        Self::new(key, "")
    }

    /// Postings for a matcher whose every match holds at least one of `needles`.
    pub(crate) fn any_of(key: &str, needles: &[String]) -> Vec<Self> {
        needles.iter().map(|needle| Self::new(key, needle)).collect()
    }
}

/// The text in which a lookup searches for needles.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Searched {
    Text(String),
    /// The new lines of the change with this number. Its file is read only if some rule has the key.
    ChangedLines(usize),
}

/// The keys to look up, grouped by text. Kinds of matcher that share a key or a text thus share the work.
#[derive(Default)]
pub(crate) struct Lookups(BTreeMap<Searched, BTreeSet<String>>);

impl Lookups {
    pub(crate) fn add(&mut self, keys: impl IntoIterator<Item: Into<String>>, text: Searched) {
        self.0.entry(text).or_default().extend(keys.into_iter().map(Into::into));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Searched, &BTreeSet<String>)> {
        self.0.iter()
    }
}
