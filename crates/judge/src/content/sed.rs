//! Works out what `sed -i` and `perl -pi -e` would write. Only the commands `s`, `a`, `i`, `c` and `d` are known.

use regex_lite::Regex;

use crate::pattern;
use crate::world::MAX_FILE_BYTES;

const MAX_COMMANDS: usize = 100;

/// The text before and after. If the script leaves this file alone, the text that it is written to remove and add.
pub(super) fn revise(script: &str, extended: bool, file: String) -> Option<(String, String)> {
    let mut reader = Reader { rest: script, extended };
    let mut commands = Vec::new();
    while !reader.skip_separators().is_empty() && commands.len() < MAX_COMMANDS {
        commands.push(reader.command()?);
    }
    let after = apply(&mut commands, &file)?;
    if after != file && !file.is_empty() {
        return Some((file, after));
    }
    let half = |pick: fn(&Action) -> String| commands.iter().map(|command| pick(&command.action) + "\n").collect();
    let removed = half(|action| match action {
        Action::Substitute { written, .. } => written.replace('\\', ""),
        _ => String::new(),
    });
    let added = half(|action| match action {
        Action::Substitute { replacement, .. } => expand(replacement, |_| "x"),
        Action::Insert(text) | Action::Append(text) | Action::Change(text) => text.clone(),
        Action::Delete => String::new(),
    });
    Some((removed, added))
}

struct Command {
    from: Option<Address>,
    to: Option<Address>,
    /// The lines being read are between `from` and `to`.
    in_range: bool,
    action: Action,
}

enum Address {
    Line(usize),
    Last,
    Matching(Regex),
}

enum Action {
    Substitute { regex: Regex, written: String, replacement: String, everywhere: bool },
    Insert(String),
    Append(String),
    Change(String),
    Delete,
}

impl Command {
    /// Whether the command applies to the line with this number. Lines have to be given in order.
    fn selects(&mut self, line: &str, number: usize, last: usize) -> bool {
        let is_at = |address: &Address| match address {
            Address::Line(wanted) => number == *wanted,
            Address::Last => number == last,
            Address::Matching(regex) => regex.is_match(line),
        };
        let starts = !self.in_range && self.from.as_ref().is_none_or(is_at);
        if !starts && !self.in_range {
            return false;
        }
        // A pattern that ends a range is not tried on the line that starts it.
        self.in_range = self.to.as_ref().is_some_and(|to| starts && matches!(to, Address::Matching(_)) || !is_at(to));
        true
    }
}

/// `None` if the result would be too large.
fn apply(commands: &mut [Command], file: &str) -> Option<String> {
    let last = file.lines().count();
    let mut out = String::with_capacity(file.len());
    for (number, whole) in (1..).zip(file.split_inclusive('\n')) {
        let (mut line, mut below) = (Some(whole.trim_end_matches('\n').to_owned()), String::new());
        for command in commands.iter_mut() {
            let Some(text) = &line else { break };
            if !command.selects(text, number, last) {
                continue;
            }
            match &command.action {
                Action::Substitute { regex, replacement, everywhere, .. } => {
                    let fill = |found: &regex_lite::Captures| {
                        expand(replacement, |group| found.get(group).map_or("", |part| part.as_str()))
                    };
                    line = Some(regex.replacen(text, usize::from(!everywhere), fill).into_owned())
                        .filter(|line| line.len() < MAX_FILE_BYTES);
                }
                Action::Insert(new) => out.extend([new, "\n"]),
                Action::Append(new) => below.extend([new, "\n"]),
                Action::Change(new) => line = (!command.in_range).then(|| new.clone()),
                Action::Delete => line = None,
            }
        }
        out.extend(line.map(|line| line + if whole.ends_with('\n') || !below.is_empty() { "\n" } else { "" }));
        out.push_str(&below);
        if out.len() > MAX_FILE_BYTES {
            return None;
        }
    }
    Some(out)
}

/// Fills in `&`, `\1` and `$1`.
fn expand<'a>(replacement: &str, group: impl Fn(usize) -> &'a str) -> String {
    let mut out = String::new();
    let mut chars = replacement.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, chars.peek().and_then(|next| next.to_digit(10))) {
            ('\\' | '$', Some(digit)) => {
                chars.next();
                out.push_str(group(digit as usize));
            }
            ('\\', None) => match chars.next() {
                Some('n') => out.push('\n'),
                Some('t') => out.push('\t'),
                escaped => out.extend(escaped),
            },
            ('&', _) => out.push_str(group(0)),
            _ => out.push(c),
        }
    }
    out
}

struct Reader<'a> {
    rest: &'a str,
    extended: bool,
}

impl<'a> Reader<'a> {
    fn skip_separators(&mut self) -> &str {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', ';']);
        self.rest
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).inspect(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|c| self.rest = &self.rest[c.len_utf8()..])
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Up to an unescaped `delimiter`, or the end.
    fn until(&mut self, delimiter: char) -> String {
        let mut text = String::new();
        while let Some(c) = self.next().filter(|&c| c != delimiter) {
            let escaped = if c == '\\' { self.next() } else { None };
            match escaped {
                Some(escaped) if escaped == delimiter => text.push(escaped),
                Some(escaped) => text.extend(['\\', escaped]),
                None => text.push(c),
            }
        }
        text
    }

    fn command(&mut self) -> Option<Command> {
        let from = self.address()?;
        let to = if self.eat(',') { self.address()? } else { None };
        self.take_while(|c| c == ' ');
        let action = match self.next()? {
            's' => {
                let delimiter = self.next()?;
                let (written, replacement) = (self.until(delimiter), self.until(delimiter));
                let flags = self.take_while(|c| c.is_ascii_alphanumeric());
                let regex = self.regex(&written, flags.contains(['i', 'I']))?;
                Action::Substitute { regex, written, replacement, everywhere: flags.contains('g') }
            }
            'd' => Action::Delete,
            'i' => Action::Insert(self.text()),
            'a' => Action::Append(self.text()),
            'c' => Action::Change(self.text()),
            _ => return None,
        };
        Some(Command { from, to, in_range: false, action })
    }

    /// The outer `None` is for an address that cannot be read.
    fn address(&mut self) -> Option<Option<Address>> {
        Some(if self.eat('$') {
            Some(Address::Last)
        } else if self.eat('/') {
            let written = self.until('/');
            Some(Address::Matching(self.regex(&written, false)?))
        } else {
            self.take_while(|c| c.is_ascii_digit()).parse().ok().map(|line: usize| Address::Line(line.max(1)))
        })
    }

    fn text(&mut self) -> String {
        self.take_while(|c| c == ' ');
        if self.eat('\\') {
            self.eat('\n');
        }
        self.until('\n').replace("\\n", "\n").replace("\\t", "\t").replace('\\', "")
    }

    /// In a basic regex the operators `( ) { } + ? |` are the escaped ones.
    fn regex(&self, written: &str, ignore_case: bool) -> Option<Regex> {
        let mut source = String::new();
        let mut chars = written.chars();
        while let Some(c) = chars.next() {
            let escaped = if c == '\\' { chars.next() } else { None };
            let flips = |c| !self.extended && "(){}+?|".contains(c);
            match escaped {
                Some('<' | '>') => source.push_str(r"\b"),
                Some(next) if flips(next) => source.push(next),
                Some(next) => source.extend(['\\', next]),
                None if flips(c) => source.extend(['\\', c]),
                None => source.push(c),
            }
        }
        pattern::regex(&source, ignore_case).ok()
    }
}
