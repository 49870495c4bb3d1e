//! Names that announce a secret, and how much each of them says about a value.

use std::ops::Range;

use super::lexicon::{List, Lists, is_in, is_ordinary, lists_of, may_announce};
use super::look::{Look, is_hex, is_random, look_of, parts, split_last_part};
use super::scan::{Scan, split_word};

/// What a name announces. The data has a list for each, and says what it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Password,
    Secret,
    Key,
    Ticket,
    Code,
    Cookie,
    Login,
    Call,
}

/// How a value is tied to a name, from the loosest way to the firmest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Tie {
    /// It is in the same sentence.
    Near,
    /// It comes next: `password x`, `setPassword("x")`.
    Beside,
    /// It is given to the name, but may be code or prose: `password: x`, `the password is x`.
    Given,
    /// It is given, and can only be a value: `password: "x"`, `PASSWORD=x`, `--password x`.
    Literal,
}

#[derive(Clone)]
pub(super) struct Name<'t> {
    pub word: &'t str,
    pub range: Range<usize>,
    pub kind: Kind,
    /// The lists of the part that gave the kind.
    pub lists: Lists,
}

fn kind_in(lists: Lists) -> Option<Kind> {
    let kinds = [
        (List::Password, Kind::Password),
        (List::Phrase, Kind::Password),
        (List::Secret, Kind::Secret),
        (List::Key, Kind::Key),
        (List::Ticket, Kind::Ticket),
        (List::Code, Kind::Code),
        (List::Cookie, Kind::Cookie),
        (List::Login, Kind::Login),
        (List::Call, Kind::Call),
    ];
    kinds.into_iter().find(|(list, _)| lists.has(*list)).map(|(_, kind)| kind)
}

impl<'t> Name<'t> {
    pub(super) fn english(scan: &Scan<'t>, word: &'t str) -> Option<Self> {
        let (mut head, mut last) = split_last_part(word);
        let mut lists = lists_of(last);
        if lists.has(List::Suffix) {
            (head, last) = split_last_part(head);
            if !may_announce(last.as_bytes()) {
                return None;
            }
            lists = lists_of(last);
        }
        if lists.is_empty() || last.len() == 2 && kind_in(lists).is_none() {
            let endings = (3..last.len().min(11)).map(|length| lists_of(&last[last.len() - length..]));
            let second_factor = (head.ends_with('2') && last.eq_ignore_ascii_case("fa")).then(|| lists_of("2fa"));
            let glued = endings.filter(|lists| lists.has(List::Glued));
            let short = || is_glued_to_owner(last).then(|| lists_of("password"));
            lists = second_factor.into_iter().chain(glued).next().or_else(short)?;
        }
        let (kind, range) = (kind_in(lists)?, scan.range_of(word));
        let is_compound = head.contains(|c: char| c.is_ascii_alphabetic());
        let is_field = || scan.text[range.end..].starts_with(':') && scan.before(range.start, 20).trim().is_empty();
        let before = if is_compound { head } else { word_before(scan.text, range.start) };
        let qualifier = if scan.text[..range.start].ends_with("2fa ") { "2fa" } else { split_last_part(before).1 };
        let (is, said) = (|name: &str| last.eq_ignore_ascii_case(name), lists_of(qualifier));
        let kind = match kind {
            _ if word.starts_with("--no-") || is_compound && is_in(List::Label, word) => return None,
            Kind::Login if is("pass") && said.has(List::Stage) => return None,
            Kind::Login if is("pass") && (is_compound || word.starts_with('-') || word == "PASS" || is_field()) => {
                Kind::Password
            }
            Kind::Key | Kind::Secret | Kind::Login if said.has(List::Public) => return None,
            Kind::Key if is("key") && said.has(List::Private) => Kind::Secret,
            Kind::Ticket if (is("code") || is("codes")) && said.has(List::OneTime) => Kind::Code,
            Kind::Password if is("phrase") && !said.has(List::Key) && !said.has(List::OneTime) => return None,
            kind => kind,
        };
        Some(Self { word, range, kind, lists })
    }

    /// A name in capitals whose telling part is not its last, such as `TOKEN_GITHUB`.
    pub(super) fn inside(scan: &Scan<'t>, word: &'t str) -> Option<Self> {
        let is_telling = |lists: &Lists| [List::Password, List::Secret, List::Key].iter().any(|own| lists.has(*own));
        let is_harmless = |part: &str| is_in(List::Label, part) || is_in(List::Public, part);
        let lists = parts(word).map(lists_of).find(is_telling).filter(|_| !parts(word).any(is_harmless))?;
        let kind = if lists.has(List::Password) { Kind::Login } else { Kind::Key };
        Some(Self { word, range: scan.range_of(word), kind, lists })
    }

    pub(super) fn chinese(scan: &Scan<'t>, at: usize) -> Option<Self> {
        [9, 6].into_iter().find_map(|length| {
            let word = scan.text.get(at..at + length)?;
            let lists = lists_of(word);
            Some(Self { word, range: at..at + length, kind: kind_in(lists)?, lists })
        })
    }

    /// The listed `word`, which the text at `range` was meant to be.
    pub(super) fn meant(word: &'static str, range: Range<usize>) -> Option<Self> {
        let lists = lists_of(word);
        Some(Self { word, range, kind: kind_in(lists)?, lists })
    }

    /// For a name of the kind `Code`: whether it speaks of codes that are good once, which a PIN is not.
    pub(super) fn is_one_time(&self, scan: &Scan) -> bool {
        (self.lists.has(List::Ticket) || !self.word.is_ascii() || self.word.eq_ignore_ascii_case("otp"))
            && !scan.text[self.range.end..].starts_with(['.', '('])
            && !scan.is_in_compound(self)
    }

    pub(super) fn is_flag(&self) -> bool {
        self.word.starts_with('-')
    }

    /// Whether it is written as a variable of the environment is.
    pub(super) fn is_in_capitals(&self) -> bool {
        self.word.is_ascii() && !self.word.contains(char::is_lowercase)
    }

    /// Whether `value`, which looks like `look`, is a secret when it is tied to this name in that way.
    pub(super) fn admits(&self, value: &str, look: Look, tie: Tie) -> bool {
        use Kind::{Code, Cookie, Key, Login, Password, Secret, Ticket};
        let length = value.len();
        let is_setting = tie == Tie::Literal && self.is_in_capitals();
        let is_one_piece = || !value.contains(['-', '_', '.', ':', '/']);
        match (look, self.kind) {
            (Look::Harmless | Look::Ordinary, _) => false,
            (Look::Random, Password | Secret | Key) => true,
            (Look::Random, Ticket | Cookie | Code) => tie >= Tie::Given,
            // This is how GnuPG names a key.
            (Look::Hex, _)
                if self.word == "key" && [16, 40].contains(&length) && !value.contains(char::is_lowercase) =>
            {
                tie == Tie::Literal
            }
            (Look::Hex | Look::Uuid, Password | Secret) => true,
            (Look::Hex, Key) => tie >= Tie::Beside && !value.contains(':'),
            (Look::Hex | Look::Random, Login) if self.word.ends_with("login") => tie >= Tie::Beside && length >= 32,
            (Look::Uuid, Key) | (Look::Hex, Cookie) => tie >= Tie::Given,
            (Look::Hex, Ticket) => tie == Tie::Literal && length >= 24,
            (Look::Fancy, Password | Secret | Login) => length >= 6 || tie == Tie::Literal,
            (Look::Fancy, Key) => tie >= Tie::Given && length >= 8,
            (Look::Odd, Password) => length >= 6 || length >= 4 && tie >= Tie::Given,
            (Look::Odd, Secret) => {
                tie >= Tie::Given && length >= 6 || length >= 8 && is_one_piece() && (tie > Tie::Near || length > 11)
            }
            (Look::Odd, Key) if tie == Tie::Beside => length >= 10 && is_one_piece() && !self.word.ends_with("key"),
            (Look::Odd, Key) => tie >= Tie::Given && (is_setting && length >= 8 || length >= 10 && is_one_piece()),
            (Look::Joined | Look::Numbered, Key) => {
                tie == Tie::Literal && has_part(self.word, "auth") && is_login(value)
            }
            (Look::Odd, Cookie | Ticket) => tie >= Tie::Given && length >= 16 && is_one_piece(),
            (Look::Odd | Look::Random, Login) => tie >= Tie::Beside && self.is_short_for_password(),
            (Look::Word, Login) => tie == Tie::Literal && self.is_short_for_password(),
            // A pin may be one of a chip.
            (Look::Odd | Look::Numbered, Code) => tie >= Tie::Given && length >= 4 && !has_part(self.word, "pin"),
            (Look::Numbered, Password) => {
                tie >= Tie::Given && !is_code(value, tie)
                    || tie == Tie::Beside && is_one_piece() && count_digits(value) > 1
                    || tie == Tie::Near && length >= 8 && is_one_piece() && count_digits(value) > 2 && !is_hex(value)
            }
            (Look::Numbered, Secret) => {
                is_setting
                    || tie >= Tie::Given && length >= 8 && is_one_piece() && !is_code(value, tie)
                    || tie == Tie::Literal
                        && count_digits(value) >= 3
                        && !value.contains(['.', ':', '#'])
                        && !(self.is_flag() && parts(value).any(|word| is_in(List::Naming, word)))
            }
            (Look::Digits, Code) if length == 3 => {
                tie >= Tie::Beside && ["cvv", "cvc"].iter().any(|own| has_part(self.word, own))
            }
            (Look::Digits, Password | Code) => length >= 4 && tie >= Tie::Given || length >= 6 && tie == Tie::Beside,
            (Look::Digits, Secret) => tie >= Tie::Given && length >= 8 || is_setting && length >= 6,
            (Look::Word, _) if tie < Tie::Literal && is_ordinary(value) => false,
            (Look::Word, Password) => tie == Tie::Literal || tie == Tie::Given && length >= 6,
            // A token may be one of a grammar.
            (Look::Word, Secret) => {
                tie == Tie::Literal && length >= 6 && self.word != "token" || tie >= Tie::Given && length >= 12
            }
            (Look::Phrase, Password | Secret) => tie >= Tie::Given,
            (Look::Joined, Password | Secret) => self.admits_words(value, tie, is_setting),
            _ => false,
        }
    }

    /// For a name of the kind `Login`: whether the next word may be the secret.
    pub(super) fn takes_a_value(&self) -> bool {
        self.is_short_for_password() || self.word.ends_with("login")
    }

    pub(super) fn is_short_for_password(&self) -> bool {
        self.word.eq_ignore_ascii_case("pass") || self.lists.has(List::Password)
    }

    /// Words that are joined may be a passphrase, or the name of a variable or of a stored secret.
    fn admits_words(&self, value: &str, tie: Tie, is_setting: bool) -> bool {
        let names_a_secret = parts(value).any(|word| is_in(List::Naming, word));
        let unknown = parts(value).filter(|word| !is_ordinary(word)).count();
        let is_mostly_unknown = 2 * unknown >= parts(value).count();
        if value.contains(['.', '/', ':', '(', '[', '=', '\\']) {
            return tie == Tie::Literal && !names_a_secret && unknown >= 3 && !value.contains('=');
        }
        match tie {
            // A constant may hold its own name, or that of a header.
            Tie::Literal if is_setting && names_a_secret => {
                let last = split_last_part(value).1;
                let is_own_name = parts(self.word).all(|own| has_part(value, own)) && parts(value).count() < 5;
                parts(value).count() > 2 && !value.starts_with("X-") && !is_own_name
                    || !is_in(List::Naming, last) && unknown > 0
            }
            Tie::Literal if parts(value).next().is_some_and(|first| ["my", "super", "Super"].contains(&first)) => {
                self.kind == Kind::Password || parts(value).count() > 2 && !self.is_flag()
            }
            Tie::Literal => !names_a_secret && (is_mostly_unknown || self.kind == Kind::Password && unknown > 0),
            Tie::Given => value.contains(['-', '@', '!', '#']) && !names_a_secret && is_mostly_unknown && unknown > 1,
            _ => self.kind == Kind::Password && unknown >= 3 && value.split('-').count() == unknown,
        }
    }
}

/// As in `KEYSTOREPASS` and `adminpw`, but not in `compass`.
fn is_glued_to_owner(word: &str) -> bool {
    ["pass", "pw"].iter().any(|ending| {
        let (owner, own) = word.split_at(word.len().saturating_sub(ending.len()));
        own.eq_ignore_ascii_case(ending) && [List::Access, List::Named].iter().any(|list| is_in(*list, owner))
    })
}

fn has_part(name: &str, part: &str) -> bool {
    parts(name).any(|own| own.eq_ignore_ascii_case(part))
}

/// Whether the value is a user's name, a colon and a password.
fn is_login(value: &str) -> bool {
    value.split_once(':').is_some_and(|(_, password)| matches!(look_of(password), Look::Word | Look::Odd))
}

fn count_digits(value: &str) -> usize {
    value.bytes().filter(u8::is_ascii_digit).count()
}

/// Without quotes, `password2` and `form1.value` are variables.
fn is_code(value: &str, tie: Tie) -> bool {
    tie < Tie::Literal && (value.contains(['.', '(', '[']) || count_digits(value) == 1 && !value.contains('-'))
}

/// The word that one space parts from `at`.
fn word_before(text: &str, at: usize) -> &str {
    let Some(before) = text[..at].strip_suffix(' ') else { return "" };
    &before[before.len() - before.bytes().rev().take(24).take_while(u8::is_ascii_alphabetic).count()..]
}

/// Whether the text after a name makes it part of something else, as "field" does.
pub(super) fn starts_compound(next: &str) -> bool {
    let next = next.strip_prefix(' ').unwrap_or(next);
    is_in(List::Compound, split_word(next).0)
        || next.get(..6).is_some_and(|word| !word.is_ascii() && is_in(List::Compound, word))
}

/// Whether the last words of `before` say that an id or a checksum follows.
pub(super) fn ends_with_label(before: &str, words: usize) -> bool {
    let mut rest = before.trim_end_matches(|c: char| !c.is_alphabetic());
    if rest.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().is_some_and(is_random) {
        return false;
    }
    let mut chinese = rest.char_indices().rev().take(5).take_while(|(_, c)| !c.is_ascii());
    if chinese.any(|(at, _)| rest.get(at..at + 6).is_some_and(|word| is_in(List::Label, word))) {
        return true;
    }
    let mut left = words;
    while left > 0 && !rest.is_empty() {
        let (head, last) = split_last_part(rest);
        let lists = lists_of(last);
        if lists.has(List::Label) {
            return true;
        }
        (rest, left) = (head, left - usize::from(!lists.has(List::Function)));
    }
    false
}
