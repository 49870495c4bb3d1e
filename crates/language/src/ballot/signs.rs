//! Cuts an answer into signs. The tokenizer is of no use here: it drops the number of "1. yes" as a bullet.

use std::sync::LazyLock;

use super::{Choice, Target};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sign {
    Says(Choice),
    /// A yes or a no that could not be the answer to any other question.
    Rules(Choice),
    Okay,
    No,
    Not,
    None,
    Neither,
    Both,
    Names(Target),
    All,
    Rest,
    Except,
    To,
    Because,
    Proposal,
    Dash,
    Link,
    Only,
    Now,
    Opener,
    Is,
    One,
    These,
    Unit,
    Ordinal,
    Filler,
    Comma,
    Stop,
    Question,
    Unknown,
}

impl Sign {
    /// Whether it adds nothing to an answer in which it stands in its right place.
    pub(super) fn is_padding(self) -> bool {
        use Sign::{Filler, Is, Now, One, Opener, Ordinal, Proposal, These, Unit};
        matches!(self, Filler | Is | Now | One | Opener | Ordinal | Proposal | These | Unit)
    }
}

static PHRASES: LazyLock<Vec<(&str, Sign)>> = LazyLock::new(|| {
    let (mut phrases, mut sign) = (Vec::new(), Sign::Unknown);
    for line in include_str!("../../data/ballot.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix('[') {
            Some(section) => sign = sign_named(section.trim_end_matches(']')),
            None => phrases.push((line, sign)),
        }
    }
    phrases
});

fn sign_named(section: &str) -> Sign {
    match section {
        "accept" => Sign::Rules(Choice::Accept),
        "yes" => Sign::Says(Choice::Accept),
        "okay" => Sign::Okay,
        "reject" => Sign::Rules(Choice::Reject),
        "no" => Sign::No,
        "drop" => Sign::Says(Choice::Reject),
        "not" => Sign::Not,
        "none" => Sign::None,
        "later" => Sign::Says(Choice::Later),
        "all" => Sign::All,
        "rest" => Sign::Rest,
        "except" => Sign::Except,
        "to" => Sign::To,
        "because" => Sign::Because,
        "proposal" => Sign::Proposal,
        "last" => Sign::Names(Target::Last),
        "neither" => Sign::Neither,
        "both" => Sign::Both,
        "dash" => Sign::Dash,
        "link" => Sign::Link,
        "only" => Sign::Only,
        "now" => Sign::Now,
        "opener" => Sign::Opener,
        "is" => Sign::Is,
        "one" => Sign::One,
        "these" => Sign::These,
        "unit" => Sign::Unit,
        "ordinal" => Sign::Ordinal,
        "filler" => Sign::Filler,
        place => place.parse().map_or(Sign::Unknown, |place| Sign::Names(Target::Place(place))),
    }
}

pub(super) fn signs(text: &str) -> Vec<Sign> {
    let text: String = text.to_lowercase().chars().filter(|c| !"'’#".contains(*c)).map(narrow_digit).collect();
    let (mut rest, mut signs) = (text.trim(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let run = |is_in: fn(&char) -> bool| rest.find(|c| !is_in(&c)).unwrap_or(rest.len());
        let (length, sign) = match first {
            '0'..='9' => {
                let length = run(char::is_ascii_digit);
                (length, rest[..length].parse().map_or(Sign::Unknown, |number| Sign::Names(Target::Number(number))))
            }
            // "+1" agrees, and names no proposal.
            '+' if !matches!(signs.last(), Some(Sign::Names(_))) => (1, Sign::Unknown),
            ',' | '，' => (first.len_utf8(), Sign::Comma),
            '.' | ';' | '!' | '\n' | '。' | '；' | '！' => (first.len_utf8(), Sign::Stop),
            '?' | '？' | '吗' => (first.len_utf8(), Sign::Question),
            _ => phrase_at(rest).unwrap_or((run(char::is_ascii_alphabetic).max(first.len_utf8()), Sign::Unknown)),
        };
        signs.push(sign);
        rest = rest[length..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    }
    signs
}

fn phrase_at(text: &str) -> Option<(usize, Sign)> {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let fits = |phrase: &str| {
        text.strip_prefix(phrase).is_some_and(|after| !(phrase.ends_with(is_letter) && after.starts_with(is_letter)))
    };
    let fitting = PHRASES.iter().filter(|(phrase, _)| fits(phrase));
    fitting.map(|(phrase, sign)| (phrase.len(), *sign)).max_by_key(|(length, _)| *length)
}

/// Chinese input methods can type full-width digits.
fn narrow_digit(c: char) -> char {
    if ('０'..='９').contains(&c) { char::from_digit(c as u32 - '０' as u32, 10).unwrap_or(c) } else { c }
}
