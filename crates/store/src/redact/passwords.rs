//! A word that is shaped like a person's password. The plainer the shape, the more its sentence has to say.

use std::ops::Range;

use super::lexicon::{List, is_in, lists_of};
use super::look::{is_blanked, is_hex, is_place, parts, split_last_part};
use super::names::{ends_with_label, starts_compound};
use super::scan::Scan;
use super::shapes::{Shape, shape_of};

const LENGTHS: Range<usize> = 8..41;
const REACH: usize = 100;

/// What stands right before a word.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Lead {
    Nothing,
    /// `connect(host, "x")`, `跳板机在这里，x`
    Argument,
    /// `is x`, `try x`, `: x`
    Offer,
    /// `me / x`, `as me with x`, `opens with x`
    User,
    /// `-u me -p x`, `u: me p: x`
    Flag,
}

fn is_in_password(byte: &&u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'!' | b'#'..=b'&' | b'*' | b'+' | b'-' | b'.' | b'@' | b'^' | b'_')
}

impl Scan<'_> {
    /// Looks at the word that has a digit at `at`. Returns its end.
    pub(super) fn word_with_digit(&mut self, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        let start = at - bytes[..at].iter().rev().take_while(is_in_password).count();
        let end = at + bytes[at..].iter().take_while(is_in_password).count();
        if end - start < LENGTHS.start || !bytes[start..end].iter().any(u8::is_ascii_lowercase) {
            return end;
        }
        let start = self.after_escape(start);
        let word = self.text[start..end].trim_end_matches('.');
        let word = word.strip_prefix("**").and_then(|bold| bold.strip_suffix("**")).unwrap_or(word);
        if word.len() < LENGTHS.start || self.furthest.contains(&start) || !self.stands_alone(start..end) {
            return end;
        }
        let digits = word.strip_prefix("0x").unwrap_or(word);
        let is_secret = match digits.len() {
            64 if is_hex(digits) => self.is_wallet_key(word),
            32 if is_hex(digits) => self.is_handed_over(word),
            _ => LENGTHS.contains(&word.len()) && self.is_password(word),
        };
        if is_secret || self.follows_misspelt_name(word) {
            self.add(self.range_of(word));
        }
        end
    }

    /// Whether the word is no part of a path, an address or an expression.
    fn stands_alone(&self, word: Range<usize>) -> bool {
        let (before, after) = (&self.text.as_bytes()[..word.start], &self.text.as_bytes()[word.end..]);
        let is_in_path = || {
            let user = before[..before.len() - 1].iter().rev().take(REACH).take_while(is_in_password).count();
            user == 0 || matches!(before[..before.len() - 1 - user], [.., b'/' | b':' | b'~' | b'}'])
        };
        let goes_on = match after {
            [b'(' | b'[' | b'{' | b'/' | b'=' | b'~', ..] => true,
            [b':' | b'?', next, ..] => next.is_ascii_alphanumeric() || *next == b':',
            [b'\\', next, ..] => !matches!(next, b'n' | b'r' | b't' | b'"'),
            _ => false,
        };
        !goes_on
            && match before {
                [.., b'\\' | b'?' | b'~' | b')' | b']' | b'}'] | [.., b':', b':'] => false,
                [.., b'/'] => !is_in_path(),
                _ => true,
            }
    }

    /// "Use x for the weather API", where x may as well be a checksum.
    fn is_handed_over(&self, word: &str) -> bool {
        let (before, after) = self.around(word, REACH);
        let is_for_access = |text| speaks_of_access(text) || parts(text).any(|own| own.eq_ignore_ascii_case("api"));
        let verb = before.trim_end_matches([' ', '`']);
        (verb.ends_with('用') || ["use", "try"].iter().any(|own| split_last_part(verb).1.eq_ignore_ascii_case(own)))
            && (is_for_access(before) || is_for_access(after))
            && !parts(after).take(4).any(|own| is_in(List::Label, own))
    }

    fn is_password(&self, word: &str) -> bool {
        let Some(shape) = shape_of(word) else { return false };
        let (before, after) = self.around(word, REACH);
        // The next command of a line is about something else.
        let (before, after) = (before.rsplit("&&").next().unwrap_or(before), after.split("&&").next().unwrap_or(after));
        let lead = lead_of(before);
        let is_about_access = || speaks_of_access(before) || speaks_of_access(after);
        // A list or a pasted login has its cue on an earlier line.
        let is_under_cue = || {
            let start = self.start_of(before);
            let above = &self.text[self.text.ceil_char_boundary(start.saturating_sub(REACH / 2))..start];
            after.trim().is_empty() && speaks_of_access(above)
        };
        let is_likely = match shape {
            Shape::Unmistakable => true,
            _ if lead == Lead::Flag => true,
            Shape::Wedged if !is_operand(before) => true,
            Shape::Wedged | Shape::Contrived => lead >= Lead::Offer || is_about_access() || is_under_cue(),
            Shape::Mixed => lead >= Lead::Argument && is_about_access(),
            Shape::Plain => lead == Lead::User && is_about_access() && !has_sibling(word, before),
        };
        let is_harmless = || {
            is_place(word)
                || is_blanked(word)
                || shape < Shape::Unmistakable && lead < Lead::User && names_a_thing(before)
        };
        is_likely && !is_harmless()
    }
}

/// Whether the text ends with a program's name or flag, or with a word such as "on", after which a thing is named.
fn is_operand(before: &str) -> bool {
    let is_sentence = !before.is_ascii() || before.split(' ').any(|word| is_in(List::Function, word));
    let last = before.trim_end_matches([' ', '`']).rsplit(' ').next().unwrap_or_default();
    last.ends_with(|c: char| c.is_ascii_alphanumeric()) && (!is_sentence || is_in(List::Place, last))
}

/// "With tester01 and tester02" names two of a kind.
fn has_sibling(word: &str, before: &str) -> bool {
    let stem = word.trim_end_matches(char::is_numeric);
    before.split(stem).skip(1).any(|rest| rest.starts_with(char::is_numeric))
}

fn lead_of(before: &str) -> Lead {
    let text = before.trim_end_matches([' ', '`', '"', '\'', '\\', '*', '“', '「']);
    let mut words = text.rsplit([' ', '"']).filter(|word| !word.is_empty());
    let (last, second, third) = (words.next().unwrap_or_default(), words.next(), words.next());
    let is_any =
        |word: Option<&str>, all: &[&str]| all.iter().any(|own| word.is_some_and(|it| it.eq_ignore_ascii_case(own)));
    // A product has a capital.
    let is_user =
        |word: Option<&str>| !word.is_some_and(|it| it.starts_with(char::is_uppercase) && it != "Administrator");
    let has_user_flag = || text.split(' ').any(|word| ["-u", "-U", "--user", "--username"].contains(&word));
    match last {
        // In these programs, the flag names a project, a package or a profile.
        "-p" | "-P" if ["docker", "cargo", "mysql", "mariadb"].iter().any(|own| text.contains(own)) => Lead::Nothing,
        "-p" | "-P" if has_user_flag() => Lead::Flag,
        "p:" | "P:" if is_any(third, &["u:"]) => Lead::Flag,
        "p/w" | "p/w:" => Lead::Flag,
        "with" | "using" if is_any(third, &["as", "use", "user", "account"]) => Lead::User,
        "with" | "and" if second.is_some_and(|user| user.contains('@')) => Lead::User,
        "with" | "using"
            if is_any(second, &["opens", "unlocks", "unlock", "encrypted", "protected", "locked", "authenticates"]) =>
        {
            Lead::User
        }
        "and" if is_any(third, &["are", "with", "using", "use"]) && is_user(second) => Lead::User,
        "with" | "using" | "use" | "Use" | "try" | "Try" | "is" | "was" | "it's" | "its" | "now" | "enter" | "type" => {
            Lead::Offer
        }
        "/" => Lead::User,
        "admin" | "root" | "Administrator" => Lead::Offer,
        _ if last.ends_with(['和', '跟']) && text.contains('用') && is_user(second) => Lead::User,
        _ if last.ends_with('输') || last.ends_with("输入") => Lead::User,
        _ if last.ends_with(',') && is_any(second, &["user", "username"]) => Lead::User,
        _ if last.ends_with('，') => Lead::Argument,
        // An argument after the first.
        _ if last.ends_with(',') && before.ends_with(['"', '\'']) && text.contains('(') => Lead::Argument,
        _ if last.ends_with(['/', ':', '：', '是', '为', '成', '用', '你', '试']) && !before.ends_with("\": \"") => {
            Lead::Offer
        }
        _ => Lead::Nothing,
    }
}

/// Whether the text ends as "the branch is" and "账号是" do.
fn names_a_thing(before: &str) -> bool {
    let lead = before.trim_end_matches([' ', '(', '"', '\'', '\\']);
    // The clause is over, or the word is a verb.
    if lead.ends_with(['，', '。', '.']) || before.ends_with("type ") || lead.ends_with("hash") {
        return false;
    }
    let subject =
        before.trim_end_matches(|c: char| !c.is_alphanumeric()).trim_end_matches(" is").trim_end_matches(['是', '为']);
    let chinese = subject.get(subject.len().saturating_sub(6)..).filter(|word| !word.is_ascii());
    ends_with_label(before, 1) || is_in(List::Named, chinese.unwrap_or_else(|| split_last_part(subject).1))
}

/// Whether the text is about getting into something. One about a login page is not.
fn speaks_of_access(text: &str) -> bool {
    let is_cue = |word: &str| {
        let lists = lists_of(word);
        lists.has(List::Access) || lists.has(List::Password)
    };
    let mut previous = "";
    let is_english_cue = |word: &'_ str| {
        let end = word.as_ptr().addr() - text.as_ptr().addr() + word.len();
        let is_verb = ["log", "logged", "sign", "signed", "get"].iter().any(|verb| previous.eq_ignore_ascii_case(verb));
        previous = &text[end - word.len()..end];
        is_cue(word) && !starts_compound(&text[end..]) || is_verb && ["in", "into", "on"].contains(&word)
    };
    // Other scripts put no space after a word, or bend its end.
    let starts_cue = |at: usize| {
        [6, 12, 15]
            .iter()
            .any(|length| text.get(at..at + length).is_some_and(is_cue) && !starts_compound(&text[at + length..]))
    };
    parts(text).any(is_english_cue) || text.char_indices().any(|(at, c)| !c.is_ascii() && starts_cue(at))
}
