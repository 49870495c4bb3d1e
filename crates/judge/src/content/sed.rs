//! Works out what `sed -i` and `perl -pi -e` would write, for the commands that agents use: `s`, `a`, `i`, `c` and `d`.

use regex_lite::Regex;

use crate::{MAX_FILE_BYTES, pattern};

/// The text before and after. If the script does not touch this file, what it means to remove and add.
pub(super) fn revise(script: &str, extended: bool, file: String) -> Option<(String, String)> {
    let mut reader = Reader { rest: script, extended };
    let mut commands = Vec::new();
    while !reader.skip_separators().is_empty() && commands.len() < 100 {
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

fn apply(commands: &mut [Command], file: &str) -> Option<String> {
    let last = file.lines().count();
    let mut out = String::with_capacity(file.len());
    for (number, whole) in (1..).zip(file.split_inclusive('\n')) {
        let (mut line, mut below) = (Some(whole.trim_end_matches('\n').to_owned()), String::new());
        for command in commands.iter_mut() {
            let Some(text) = &line else { break };
            let is_at = |address: &Address| match address {
                Address::Line(wanted) => number == *wanted,
                Address::Last => number == last,
                Address::Matching(regex) => regex.is_match(text),
            };
            let starts = !command.in_range && command.from.as_ref().is_none_or(is_at);
            if !starts && !command.in_range {
                continue;
            }
            command.in_range =
                command.to.as_ref().is_some_and(|to| starts && matches!(to, Address::Matching(_)) || !is_at(to));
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
            ('\\', None) => out.extend(chars.next().map(|next| {
                if next == 'n' {
                    '\n'
                } else if next == 't' {
                    '\t'
                } else {
                    next
                }
            })),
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
            match (c == '\\').then(|| self.next()).flatten() {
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
            let escaped = (c == '\\').then(|| chars.next()).flatten();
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
