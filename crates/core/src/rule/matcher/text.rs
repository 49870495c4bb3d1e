//! Checks on a piece of text, wherever it stands.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rule::shorthand::{List, or_string, string_or_table};

keywords! {
    /// The part of a text that counts.
    Within {
        /// In files: not in documents or comments.
        Code = "code",
        Comments = "comments",
        /// The first line of a commit message, or the title of a pull request.
        Subject = "subject" | "title",
        /// The rest of the message.
        Body = "body",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(!remote, transform = or_string)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct TextMatcher {
    /// Literal text. It does not match inside a longer word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// A regular expression without look-around or back-references. `^` and `$` match at each line.
    /// `\p{Emoji}` and scripts such as `\p{Han}` are classes of characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    /// A regular expression. The check matches text in which it is not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub must_match: Option<String>,
    /// A language, such as `english` or `chinese`. The check matches prose in any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_in: Option<String>,
    /// The check matches text with more words than this. In a file, each line is judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_words: Option<usize>,
    /// The check matches text with more characters than this. In a file, each line is judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_chars: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_case: bool,
    /// A match that holds one of these does not count. Neither does a text that holds one and fails a demand.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub except: List,
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<Within>,
}

impl TextMatcher {
    /// Whether it says how a text has to be, and not what may not be in it.
    pub fn makes_demands(&self) -> bool {
        self.must_match.is_some() || self.written_in.is_some() || self.max_words.is_some() || self.max_chars.is_some()
    }

    pub fn regex(regex: &str) -> Self {
        Self { regex: Some(regex.to_owned()), ..Self::default() }
    }
}

impl From<&str> for TextMatcher {
    fn from(text: &str) -> Self {
        Self { contains: Some(text.to_owned()), ..Self::default() }
    }
}

string_or_table!(TextMatcher, |matcher| matcher.contains.as_ref());
