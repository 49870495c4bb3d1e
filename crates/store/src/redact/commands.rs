//! Passwords that a program takes in its own way, such as `mysql -pSECRET`.

use std::cell::OnceCell;
use std::ops::Range;

use super::lexicon::{List, is_in};
use super::look::{Look, look_of};
use super::scan::{Scan, Syntax, Value, skip_spaces, split_word};

const PROGRAMS: &str = include_str!("../../data/secrets/programs.txt");
const REACH: usize = 800;
const MAX_WORDS: usize = 40;

impl<'t> Scan<'t> {
    /// `program` is a slice of the text.
    pub(super) fn command(&mut self, program: &'t str) {
        let end = self.range_of(program).end;
        if !self.text[end..].starts_with([' ', '"', '\'', '\\', '\n']) && end < self.text.len() {
            return;
        }
        let (line, words) = (self.after(end, REACH), OnceCell::new());
        for entry in entries_of(program) {
            let Some((needed, places)) = entry.split_once(": ") else { continue };
            let may_be_there = |place: &str| !place.starts_with('-') || line.contains(&place[..2]);
            if !needed.split_whitespace().all(|word| line.contains(word)) || !places.split(' ').any(may_be_there) {
                continue;
            }
            let words = words.get_or_init(|| self.words_from(end));
            let position = |word: &str| words.iter().position(|own| self.of(own) == word);
            let Some(positions) = needed.split_whitespace().map(position).collect::<Option<Vec<_>>>() else { continue };
            let operands = &words[positions.into_iter().max().map_or(0, |last| last + 1)..];
            for place in places.split_whitespace() {
                let (place, must_look_it) = place.strip_suffix('?').map_or((place, false), |place| (place, true));
                let Some(value) = self.at_place(place, program, words, operands) else { continue };
                let is_secret = match self.look(&value) {
                    Look::Harmless => false,
                    Look::Odd | Look::Fancy => true,
                    Look::Random | Look::Hex | Look::Uuid => place != "<" || !must_look_it,
                    Look::Ordinary => {
                        !must_look_it && place.starts_with('-') && !self.of(&value).eq_ignore_ascii_case("password")
                    }
                    _ => !must_look_it,
                };
                if is_secret {
                    self.add_value(&value);
                }
            }
        }
    }

    /// The password in `-u user:password`, which many programs take. `at` is the end of the flag.
    pub(super) fn user_flag(&mut self, at: usize) {
        let value = self.value(self.after(at, 8).trim_start_matches([' ', '=']), Syntax::Shell);
        let given = self.of(&value);
        let Some((user, password)) =
            given.split_once(':').or(self.text[value.range.end..].starts_with(':').then_some((given, "")))
        else {
            return;
        };
        // Some services take a key as the user's name.
        if password.len() < 2 && matches!(look_of(user), Look::Random | Look::Hex | Look::Uuid) {
            return self.add(self.range_of(user));
        }
        // Other programs take a user and a group, a format or an address here.
        let is_other =
            user == password || user.starts_with('+') || password.starts_with('/') || user.parse::<u32>().is_ok();
        if !is_other && password.len() > 4 && !matches!(look_of(password), Look::Harmless | Look::Ordinary) {
            self.add_value(&value.skipping(user.len() + 1));
        }
    }

    /// Whether the word `passwd` is the program, which takes a user's name and no password.
    pub(super) fn runs_passwd(&self, word: Range<usize>) -> bool {
        let before = self.before(word.start, 20).trim_end();
        let starts_command =
            before.is_empty() || before.ends_with(['&', ';', '|', '$', '"', '`']) || before.ends_with("sudo");
        let Some(operands) = self.after(word.end, 8).strip_prefix(' ') else { return false };
        let is_sentence =
            operands.starts_with([':', '=']) || !operands.is_ascii() || is_in(List::Function, split_word(operands).0);
        operands.starts_with('-') || starts_command && !is_sentence
    }

    fn at_place(&mut self, place: &str, program: &str, words: &[Value], operands: &[Value]) -> Option<Value> {
        let mut operands = operands.iter().filter(|word| !self.of(word).starts_with('-'));
        let (name, sign) = place.split_at(place.trim_end_matches(['+', '%', ':', '/', ',', '=']).len());
        let value = match name.parse::<usize>() {
            Ok(number) => operands.nth(number - 1)?.clone(),
            _ if name == "last" => operands.next_back()?.clone(),
            _ if name == "<" => return self.input(program, words),
            _ if sign.ends_with('+') => return self.flag(&place[..place.len() - 1], words, false),
            _ => self.flag(name, words, true)?,
        };
        match sign {
            "" => Some(value),
            "=" => {
                self.cookies(self.of(&value));
                None
            }
            _ => {
                let mut password = value.skipping(self.of(&value).find(sign)? + 1);
                if let Some(at) = self.of(&password).rfind('@').filter(|_| sign == "/") {
                    password.range.end = password.range.start + at;
                }
                Some(password)
            }
        }
    }

    fn flag(&self, flag: &str, words: &[Value], takes_next: bool) -> Option<Value> {
        let at = words.iter().position(|word| self.of(word).starts_with(flag))?;
        let joined = &self.of(&words[at])[flag.len()..];
        if words[at].is_quoted && !joined.is_empty() {
            return Some(words[at].skipping(flag.len()));
        }
        let is_long = flag.len() > 3 && !joined.starts_with('=');
        if joined.is_empty() && (words[at].is_quoted || self.text[words[at].end..].starts_with(' ')) {
            return words.get(at + 1).filter(|next| takes_next && !self.of(next).starts_with('-')).cloned();
        }
        (!is_long).then(|| self.value(joined.strip_prefix('=').unwrap_or(joined), Syntax::Shell))
    }

    /// What `echo` or `printf` pipes into the program, or what `<<<` gives it.
    fn input(&self, program: &str, words: &[Value]) -> Option<Value> {
        let after = self.after(words.last().map_or(self.range_of(program).end, |word| word.end), 12);
        let value = if let Some(given) = skip_spaces(after).strip_prefix("<<<") {
            self.value(skip_spaces(given), Syntax::Shell)
        } else {
            let start = self.start_of(program);
            let (source, between) =
                self.text[self.text.ceil_char_boundary(start.saturating_sub(REACH / 2))..start].rsplit_once('|')?;
            let printer = source.rfind("echo ").map(|at| at + 4).max(source.rfind("printf ").map(|at| at + 6))?;
            let printed = source[printer..].trim();
            let value = match printed.strip_suffix(['"', '\'']).and_then(|open| open.rsplit_once(['"', '\''])) {
                // It may be the same password on two lines.
                Some((_, text)) if text.contains("\\n") => {
                    self.span(text.trim_end_matches("\\n").trim_end_matches('\\'))
                }
                _ => self.words_from(self.start_of(source) + printer).pop()?,
            };
            let reaches_pipe = self.text.get(value.end..self.range_of(source).end)?.trim().len() < 5;
            (reaches_pipe && !between.contains([';', '&', '\n'])).then_some(value)?
        };
        // `chpasswd` reads a user's name first.
        Some(value.skipping(self.of(&value).find(':').filter(|at| *at < 20).map_or(0, |at| at + 1)))
    }

    /// The words up to the end of the command. They may be the quoted items of a list, as in a call from a program.
    fn words_from(&self, start: usize) -> Vec<Value> {
        let line = self.after(start, REACH);
        let is_list = line.trim_start_matches('\\').starts_with(['"', '\'']);
        let mut rest = if is_list { line.trim_start_matches(['\\', '"', '\'']) } else { line };
        let mut words = Vec::new();
        while words.len() < MAX_WORDS && !rest.is_empty() {
            let next = skip_spaces(rest.trim_start_matches(','));
            let next = next.strip_prefix("\\\n").map_or(next, skip_spaces);
            let is_joined = next.len() == rest.len() && !is_list;
            let word = self.value(next, Syntax::Shell);
            if word.end == self.start_of(next) || next.starts_with(['<', '#']) || is_list && !word.is_quoted {
                break;
            }
            // A value leaves out the signs that may end a sentence.
            rest = line[line.len().min(word.end - start)..].trim_start_matches(['.', ':', '?', ',']);
            if !is_joined {
                words.push(word);
            }
        }
        words
    }
}

/// The program's entries, without its name.
fn entries_of(program: &str) -> impl Iterator<Item = &'static str> {
    let is_whole = move |at: &usize| PROGRAMS[..*at].ends_with('\n') && PROGRAMS[at + program.len()..].starts_with(' ');
    let starts = memchr::memmem::find_iter(PROGRAMS.as_bytes(), program).filter(is_whole);
    starts.filter_map(move |at| PROGRAMS[at + program.len()..].lines().next())
}
