//! A secret in a sentence, in English or Chinese: a value that stands near a word such as "password".

use super::MASK;
use super::assignments::{ends_clause, is_call};
use super::lexicon::{List, is_in, is_ordinary};
use super::look::{Look, is_random, look_of};
use super::names::{Kind, Name, Tie, ends_with_label, starts_compound};
use super::scan::{Scan, Syntax, Value, is_line_end, skip_lines, skip_spaces, split_word};
use super::tokens::is_id;

const REACH: usize = 200;
const MAX_WORDS: usize = 16;
/// Past this many words, a value has to look like nothing but a secret.
const CLOSE_WORDS: usize = 8;

impl<'t> Scan<'t> {
    pub(super) fn sentence(&mut self, name: &Name) {
        let after = self.after(name.range.end, REACH);
        // A name inside a path or an expression is not being talked about.
        let is_spoken = !name.word.is_ascii()
            || !after.starts_with(|c: char| c.is_ascii_graphic() && !",.:'`\"*)(?!;/".contains(c));
        let is_in_path = self.text[..name.range.start].ends_with('/') && !after.starts_with([' ', ':']);
        if !is_spoken || is_in_path || name.kind == Kind::Ticket {
            return;
        }
        // These names are common, and what they may be near always has a digit.
        let has_digit = |text: &str| text.bytes().take_while(|byte| *byte != b'\n').any(|byte| byte.is_ascii_digit());
        let is_login = name.kind == Kind::Login;
        if is_login && self.is_in_compound(name) {
            return;
        }
        let may_be_ahead = !after.starts_with("\",") && (!is_login || has_digit(self.after(name.range.end, REACH / 3)));
        let may_be_behind = !is_login || !name.word.is_ascii() || self.text[..name.range.start].ends_with(" to ");
        if !(may_be_ahead && self.value_ahead(name, after)) && may_be_behind {
            self.value_behind(name);
        }
    }

    pub(super) fn is_in_compound(&self, name: &Name) -> bool {
        let next = self.after(name.range.end, 16);
        // Here the word is a verb, and the new value follows.
        starts_compound(next) && ![" reset to ", "重置为", "重置成"].iter().any(|verb| next.starts_with(verb))
    }

    /// Returns whether it found a secret, or the mask of one.
    fn value_ahead(&mut self, name: &Name, after: &'t str) -> bool {
        let mut rest = after.trim_start_matches(['`', '"', '*']);
        let (mut words, mut characters, mut previous) = (0, 0, "");
        // In "the password for the database is x", the verb is still the password's.
        let mut is_subject = true;
        while words < MAX_WORDS && !rest.is_empty() {
            rest = rest.trim_start_matches(' ');
            if is_line_end(rest) {
                if ![":", "：", "is", "是", "为"].contains(&previous) {
                    return false;
                }
                rest = skip_lines(skip_lines(rest).trim_start_matches("```"));
                previous = ":";
            }
            if rest.starts_with("&&") || rest.starts_with(['|', '{']) {
                return false;
            }
            let is_apostrophe =
                rest.starts_with(['\'', '’']) && self.text[..self.start_of(rest)].ends_with(char::is_alphabetic);
            let value = self.value(rest, Syntax::Text);
            let is_message = value.is_quoted && self.of(&value).contains(' ') && !is_link(previous);
            if is_apostrophe || is_message || value.range.is_empty() || rest.starts_with('(') {
                let Some(first) = rest.chars().next() else { break };
                let (sign, more) = rest.split_at(first.len_utf8());
                if first.is_alphabetic() || matches!(first, ':' | '：') {
                    // Two Chinese characters count as a word.
                    characters += usize::from(!is_link(sign));
                    words += usize::from(!is_link(sign) && characters % 2 == 1);
                    is_subject &= is_link(sign) || is_in(List::GoesOn, sign);
                    previous = sign;
                }
                rest = more;
                continue;
            }
            let word = self.of(&value);
            let tie = match is_link(previous) {
                true if is_subject && self.states(name, previous) => Tie::Given,
                true if words <= 3 => Tie::Beside,
                _ if words == 0 && !name.word.is_ascii() => Tie::Given,
                _ if words == 0 => Tie::Beside,
                _ => Tie::Near,
            };
            if self.candidate(name, &value, tie, words) {
                return true;
            }
            is_subject &= words > 0 || is_link(word) || is_in(List::GoesOn, word);
            // Once the verb has had its value, the sentence is about something else.
            is_subject &= tie != Tie::Given
                || is_link(word)
                || ["just", "still", "set", "actually"].contains(&word)
                || previous == "to";
            (words, previous) = (words + 1, word);
            rest = after.get(value.end - self.start_of(after)..).unwrap_or_default();
        }
        false
    }

    /// Whether `link` gives the name a value. "To" does so only after a verb such as "change".
    fn states(&self, name: &Name, link: &str) -> bool {
        let sets = || {
            ["set ", "chang", "updat", "rotat"].iter().any(|verb| {
                self.text[self.start_of(self.before(name.range.start, 40))..self.start_of(link)]
                    .to_lowercase()
                    .contains(verb)
            })
        };
        !is_in(List::LooseLink, link) && (link != "to" || sets())
    }

    fn candidate(&mut self, name: &Name, value: &Value, tie: Tie, words: usize) -> bool {
        let text = self.of(value);
        if text.starts_with(MASK) {
            return true;
        }
        if name.kind == Kind::Cookie && text.contains('=') {
            return self.cookies(text);
        }
        if tie == Tie::Given && !value.is_quoted && self.unquoted_phrase(name, text) {
            return true;
        }
        let is_plain = text.len() < 16 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        if is_plain && tie < Tie::Given || text.starts_with('-') || !value.is_quoted && is_call(text) {
            return false;
        }
        if matches!(name.kind, Kind::Login | Kind::Password | Kind::Secret) && self.after_user(name, value, tie) {
            return true;
        }
        // An assignment has its own name.
        if text.trim_end_matches('=').contains('=') && tie < Tie::Given {
            return false;
        }
        if tie < Tie::Given && text.len() < 14 && !text.contains(|c: char| c.is_ascii_digit() || "!@#$%&*".contains(c))
        {
            return false;
        }
        let look = look_of(text);
        let gap = &self.text[name.range.end..value.range.start];
        let is_doubtful = match look {
            Look::Odd | Look::Numbered | Look::Joined | Look::Hex | Look::Uuid if self.is_in_compound(name) => true,
            Look::Word | Look::Joined => !value.is_quoted && !ends_clause(self.after(value.end, 12)),
            Look::Digits => has_unit(self.after(value.end, 12)) || tie == Tie::Near && self.is_in_compound(name),
            // A user at a host.
            Look::Fancy => name.word == "ssh" && words < 3 && text.contains('@') && !text.contains(char::is_uppercase),
            Look::Hex | Look::Uuid => {
                let is_introduced = gap.trim_end().ends_with([':', '：', ',', '是']) || gap.ends_with(" is ");
                ends_with_label(gap, 2)
                    || words > CLOSE_WORDS && !is_introduced
                    || text.len() == 40 && words > 2 && !is_introduced
            }
            Look::Random => ends_with_label(gap, 2) || tie < Tie::Given && is_id(text),
            Look::Odd | Look::Numbered => words > CLOSE_WORDS || tie < Tie::Given && follows_a_place(gap),
            _ => false,
        };
        // "Log in as me with x" leaves the word "password" out.
        let logs_in = name.kind == Kind::Login && gap.contains(" as ") && gap.ends_with(" with ");
        if logs_in && look == Look::Odd {
            self.add_value(value);
            return true;
        }
        let tie = match tie {
            Tie::Given if value.is_quoted && name.kind == Kind::Password && !gap.ends_with('`') => Tie::Literal,
            Tie::Near if words <= 3 && look == Look::Hex => Tie::Beside,
            Tie::Near if name.kind == Kind::Code && text.len() == 6 && words <= 3 => Tie::Beside,
            tie => tie,
        };
        !is_doubtful && self.offer(name, value, tie)
    }

    /// The password in `admin/x`, `admin:x` or `admin / x`.
    fn after_user(&mut self, name: &Name, value: &Value, tie: Tie) -> bool {
        let text = self.of(value);
        let is_user =
            |user: &str| (2..40).contains(&user.len()) && !user.contains(['=', '(']) && look_of(user) != Look::Random;
        let password = match text.split_once(['/', ':']) {
            _ if self.text[..value.range.start].ends_with(" / ") => value.clone(),
            Some(("", _)) if name.kind == Kind::Login && value.range.start == name.range.end => value.skipping(1),
            Some((user, _)) if is_user(user) && !is_random(text) => value.skipping(user.len() + 1),
            _ => return false,
        };
        let secret = self.of(&password);
        let is_for_a_login = tie > Tie::Near
            || !["user", "log", "sign", "root", "ssh", "sudo", "connect"].contains(&name.word)
            || self.text[name.range.end..].starts_with(" in");
        let is_secret = !secret.contains(['/', ':', '='])
            && secret.len() >= 6
            && match look_of(secret) {
                Look::Fancy => true,
                Look::Odd => {
                    is_for_a_login
                        && (!secret.contains(['-', '_', '.']) || secret.contains(char::is_uppercase) || text == secret)
                }
                Look::Digits => !name.word.is_ascii() && secret.len() >= 6,
                _ => false,
            };
        if is_secret {
            self.add_value(&password);
        }
        is_secret
    }

    /// "x is the password", and "try x, I mistyped the password".
    fn value_behind(&mut self, name: &Name) {
        let before = self.before(name.range.start, REACH / 2);
        let words = before.rsplit(|c: char| !c.is_ascii_graphic() || c == '"').filter(|word| !word.is_empty());
        let may_be_one = |word: &&str| {
            word.len() >= 6 && (word.bytes().any(|byte| byte.is_ascii_digit()) || word.len() > 15 && word.contains('-'))
        };
        for word in words.take(CLOSE_WORDS).filter(may_be_one) {
            let value = self.value(word.trim_start_matches('('), Syntax::Text);
            let text = self.of(&value);
            // The reach may have cut the first word.
            let is_whole =
                !self.text[..self.start_of(word)].ends_with(|c: char| c.is_ascii_graphic() && c != 'n' && c != '"');
            if !is_whole || value.end > name.range.start || text.trim_end_matches('=').contains(['=', '(', '[']) {
                continue;
            }
            let gap = self.text[value.end..name.range.start].trim_start_matches([' ', ',', '，', '”', '"', '\\']);
            let is_stated = links_back(gap)
                && !ends_with_label(self.before(value.range.start, 24), 1)
                && ends_name(self.after(name.range.end, 12));
            let look = look_of(text);
            let is_secret = match look {
                Look::Joined | Look::Numbered => is_stated && name.kind == Kind::Password,
                Look::Fancy => matches!(name.kind, Kind::Password | Kind::Login),
                Look::Odd | Look::Hex | Look::Uuid | Look::Random => is_stated,
                _ => false,
            };
            let tie = if matches!(look, Look::Joined | Look::Numbered) { Tie::Given } else { Tie::Beside };
            if text.starts_with(MASK) || is_secret && self.offer(name, &value, tie) {
                return;
            }
        }
    }

    /// A passphrase without quotes, at the start of `text`. It has several words, and few everyday ones.
    pub(super) fn unquoted_phrase(&mut self, name: &Name, text: &'t str) -> bool {
        // Chinese mail services call an app password a 授权码.
        if name.kind != Kind::Password && name.word != "授权码" {
            return false;
        }
        let start = self.start_of(text);
        let (mut rest, mut end, mut all, mut known) = (self.after(start, 2 * REACH), start, 0, 0);
        loop {
            let (word, more) = split_word(rest);
            let is_part = word.len() > 1 && !word.contains(char::is_uppercase) && !more.starts_with(char::is_numeric);
            if !is_part || is_in(List::Function, word) && !(name.lists.has(List::Phrase) && all > 5 && word.len() > 3) {
                break;
            }
            (end, all, known) = (self.start_of(more), all + 1, known + usize::from(is_ordinary(word)));
            let Some(next) = more.strip_prefix(' ') else { break };
            rest = next;
        }
        let is_phrase = all >= 11
            || all >= 4 && 3 * known <= all + usize::from(name.lists.has(List::Phrase)) * 2
            || all == 3 && known == 0;
        if is_phrase {
            self.add(start..end);
        }
        is_phrase
    }
}

fn is_link(word: &str) -> bool {
    matches!(word, ":" | "：") || is_in(List::Link, word)
}

/// Whether the number before `next` is an amount.
fn has_unit(next: &str) -> bool {
    let next = skip_spaces(next);
    let unit = first_word(next);
    is_in(List::Technical, unit) || is_in(List::Unit, unit)
}

/// Whether the text ends with a word after which a host, a branch or an account is named.
fn follows_a_place(gap: &str) -> bool {
    let last = gap.trim_end_matches([' ', '`', '\'', '"']).rsplit(' ').next().unwrap_or_default();
    is_in(List::Place, last) || ends_with_label(gap, 1)
}

/// In "the password reset commit", the password is not what is meant.
fn ends_name(next: &str) -> bool {
    let word = split_word(skip_spaces(next)).0;
    word.is_empty() || is_in(List::Function, word)
}

/// Whether the text starts as "is the" and "as my" do.
fn links_back(gap: &str) -> bool {
    let link = first_word(gap);
    let next = split_word(gap[link.len()..].trim_start_matches([' ', '\'', '’'])).0;
    is_in(List::LinkBack, link) && (!link.is_ascii() || is_in(List::Function, next))
}

/// In Chinese, that is the first character.
fn first_word(text: &str) -> &str {
    match text.chars().next() {
        Some(first) if !first.is_ascii() => &text[..first.len_utf8()],
        _ => split_word(text).0,
    }
}
