//! A value after a misspelt name. The search starts at the value, since few words have a digit.

use super::lexicon::{List, is_everyday, is_in, lists_of};
use super::look::{look_of, split_last_part};
use super::names::{Name, Tie};
use super::scan::Scan;

const NAMES: [&str; 6] = ["password", "passphrase", "secret", "token", "apikey", "key"];
const REACH: usize = 48;
/// As in "the pasword for the shop is".
const MAX_WORDS: usize = 5;

impl Scan<'_> {
    pub(super) fn follows_misspelt_name(&self, value: &str) -> bool {
        let mut rest = self.before(self.start_of(value), REACH);
        let lead = rest.trim_end_matches([' ', '"', '\'', '`', '\\']);
        let is_given = lead.ends_with([':', '=', '：', '是']) || is_in(List::Link, split_last_part(lead).1);
        for words in 0..if is_given { MAX_WORDS } else { 1 } {
            let (head, word) = split_last_part(rest);
            if let Some(meant) = NAMES.iter().find(|name| is_typo(word, name))
                && lists_of(word).is_empty()
                && !is_everyday(word)
                && let Some(name) = Name::meant(meant, self.range_of(word))
            {
                return name.admits(value, look_of(value), if words < 2 { Tie::Beside } else { Tie::Near });
            }
            if is_in(List::Label, word) {
                break;
            }
            rest = head;
        }
        false
    }
}

/// Whether two letters of the name were swapped, or one was left out, added or mistyped.
fn is_typo(word: &str, name: &str) -> bool {
    let (word, name) = (word.as_bytes(), name.as_bytes());
    if word.len().abs_diff(name.len()) > 1 {
        return false;
    }
    let same = word.iter().zip(name).take_while(|(typed, meant)| typed.eq_ignore_ascii_case(meant)).count();
    let goes_on = |typed: usize, meant: usize| {
        word.get(same + typed..)
            .zip(name.get(same + meant..))
            .is_some_and(|(own, other)| own.eq_ignore_ascii_case(other))
    };
    let is_swapped = goes_on(2, 2) && word[same] | 32 == name[same + 1] && word[same + 1] | 32 == name[same];
    // One letter away from a short name are many other words.
    is_swapped || name.len() > 4 && (goes_on(0, 1) || goes_on(1, 0)) || name.len() > 5 && goes_on(1, 1)
}
