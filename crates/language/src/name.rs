//! The programs, packages and other things of `data/names.txt`, and the ordinary words that name nothing.

use std::collections::HashSet;
use std::sync::LazyLock;

use twiceshy_core::terms::stem;

const ORDINARY: &str = include_str!("../data/ordinary.txt");

// `Name`, and a `TABLE` that is sorted by key.
include!(concat!(env!("OUT_DIR"), "/names.rs"));

struct Known {
    key: &'static str,
    name: Name,
    value: &'static str,
    line: u16,
}

impl Name {
    pub fn has(self, word: &str) -> bool {
        self.value_of(word).is_some()
    }

    pub fn value_of(self, word: &str) -> Option<&'static str> {
        let rest = TABLE[TABLE.partition_point(|known| known.key < word)..].iter();
        rest.take_while(|known| known.key == word).find(|known| known.name == self).map(|known| known.value)
    }

    /// The entries of this section, in the order of the file.
    pub fn all(self) -> impl Iterator<Item = &'static str> {
        let mut entries: Vec<&Known> = TABLE.iter().filter(|known| known.name == self).collect();
        entries.sort_by_key(|known| known.line);
        entries.into_iter().map(|known| known.key)
    }
}

/// Whether they are two different programs for one job, as npm and pnpm are.
pub fn are_rivals(a: &str, b: &str) -> bool {
    a != b && Name::Rival.value_of(a).is_some_and(|job| Name::Rival.value_of(b) == Some(job))
}

/// Whether a word is everyday English, and so is unlikely to be a name.
pub fn is_ordinary(word: &str) -> bool {
    static STEMS: LazyLock<HashSet<String>> =
        LazyLock::new(|| ORDINARY.lines().filter(|line| !line.starts_with('#')).map(stem).collect());
    STEMS.contains(&stem(&word.to_lowercase()))
}

/// Whether a word is written as a file or a folder is.
pub fn is_path(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| Name::Extension.has(extension));
    let is_hidden = word.len() > 2 && word.starts_with('.') && !word.starts_with("..");
    // "and/or" and "read/write" are pairs of words.
    let is_pair = word.split_once('/').is_some_and(|(a, b)| is_ordinary(a) && is_ordinary(b) && !Name::Folder.has(a));
    let is_pattern = word.len() > 1 && word.contains(['/', '*']) && !is_pair;
    !word.contains([' ', '(', ':', '<', '$'])
        && !word.starts_with('-')
        && (is_pattern || has_extension || is_hidden || Name::BareFile.has(word))
}
