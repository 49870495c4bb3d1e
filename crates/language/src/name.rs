//! The programs, packages and other things of `data/names.txt`, and the ordinary words that name nothing.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use twiceshy_core::terms::stem;

use crate::sections::{self, sections};

const NAMES: &str = include_str!("../data/names.txt");
const ORDINARY: &str = include_str!("../data/ordinary.txt");

sections! { Name {
    Program = "program",
    WordlikeProgram = "wordlike-program",
    Subcommand = "subcommand",
    ManyJobs = "many-jobs",
    Group = "group",
    Rival = "rival",
    RuledOutByRival = "ruled-out-by-rival",
    Runner = "runner",
    FlagOwner = "flag-owner",
    Package = "package",
    CodeOwner = "code-owner",
    FreeFunction = "free-function",
    Method = "method",
    Macro = "macro",
    AgentTool = "agent-tool",
    Folder = "folder",
    Branch = "branch",
    Extension = "extension",
    BareFile = "bare-file",
    UnparsedSource = "unparsed-source",
    Abbreviation = "abbreviation",
    CommonFolder = "common-folder",
} }

impl Name {
    pub fn has(self, word: &str) -> bool {
        self.value_of(word).is_some()
    }

    pub fn value_of(self, word: &str) -> Option<&'static str> {
        static TABLE: LazyLock<HashMap<Name, HashMap<&str, &str>>> = LazyLock::new(|| {
            let mut table = HashMap::<_, HashMap<_, _>>::new();
            for (name, word, value) in sections::entries(NAMES, Name::named) {
                table.entry(name).or_default().insert(word, value);
            }
            table
        });
        TABLE.get(&self)?.get(word).copied()
    }

    pub fn all(self) -> impl Iterator<Item = &'static str> {
        sections::entries(NAMES, Self::named).filter(move |entry| entry.0 == self).map(|(_, word, _)| word)
    }
}

/// Two different programs for one job.
pub fn are_rivals(a: &str, b: &str) -> bool {
    a != b && Name::Rival.value_of(a).is_some_and(|job| Name::Rival.value_of(b) == Some(job))
}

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
