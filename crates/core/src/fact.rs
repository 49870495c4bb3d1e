//! Something that the user said is so, kept for later conversations.

use crate::{DAY, Millis};

/// A fact about the project is left out once it has been neither said nor needed for this long.
pub const EXPIRES_AFTER: Millis = 90 * DAY;

keywords! {
    Kind {
        /// Who the user is.
        User = "user",
        /// How they want the work done.
        Feedback = "feedback",
        /// What is going on, and what has been decided.
        Project = "project",
        /// Where things are found.
        Reference = "reference",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub kind: Kind,
    /// What it is about. There is one fact for each key.
    pub key: String,
    /// The key was guessed from the sentence, so a different fact about the same subject may have it too.
    pub is_key_guessed: bool,
    pub text: String,
    /// When it was said. A section written by hand has no date, and never expires.
    pub at: Option<Millis>,
}

impl Fact {
    /// The id by which a conversation remembers that it was shown this fact. It changes with the text.
    pub fn id(&self) -> String {
        format!("memory:{}", &crate::text::digest(&self.text)[..12])
    }
}

/// Keys that differ only in case, spacing or punctuation are one key.
pub fn plain_key(key: &str) -> String {
    let lower = key.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric() && c != '+' && c != '#').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { lower.trim().to_owned() } else { words.join("-") }
}
