//! Strings, variables and the arguments of commands.

use super::{Parsed, Parser, Stop, ends_word, is_name, is_space};
use crate::shell::powershell::syntax::{Expression, Kind};

/// PowerShell takes typographic quotes and dashes for plain ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];
const DASHES: [char; 4] = ['-', '–', '—', '―'];

/// A word or a string while it is read.
#[derive(Default)]
struct Parts {
    done: Vec<Expression>,
    /// The plain text since the last expansion.
    text: String,
}

impl Parts {
    fn push(&mut self, expansion: Expression) {
        let text = Expression { kind: Kind::Text(std::mem::take(&mut self.text)), span: expansion.span.clone() };
        self.done.extend([text, expansion]);
    }

    fn finish(mut self) -> Kind {
        let Some(last) = self.done.last() else { return Kind::Text(self.text) };
        self.done.push(Expression { kind: Kind::Text(self.text), span: last.span.clone() });
        Kind::Joined(self.done)
    }
}

impl Parser<'_> {
    pub(super) fn argument_list(&mut self) -> Parsed<Expression> {
        let start = self.at;
        let name = self.rest().strip_prefix(DASHES).and_then(|rest| {
            let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic())?);
            let value = after.strip_prefix(':')?;
            (!name.is_empty() && value.starts_with(|c| !ends_word(c) || c == '(')).then_some((name, value))
        });
        let Some((name, value)) = name else { return self.list_of(Self::argument) };
        self.at = self.text.len() - value.len();
        let value = Box::new(self.list_of(Self::argument)?);
        Ok(self.since(start, Kind::Parameter(format!("-{name}"), value)))
    }

    pub(super) fn argument(&mut self) -> Parsed<Expression> {
        self.nested(|parser| {
            let start = parser.at;
            if parser.starts_variable() {
                // In `$folder\a.txt`, the variable only starts a word.
                parser.variable()?;
                let is_whole = parser.peek().is_none_or(ends_word) || parser.starts_member();
                parser.at = start;
                if is_whole {
                    return parser.value();
                }
            } else if parser.starts_value() {
                return parser.value();
            }
            let kind = parser.word()?;
            Ok(parser.since(start, kind))
        })
    }

    fn word(&mut self) -> Parsed<Kind> {
        let (start, mut parts) = (self.at, Parts::default());
        // PowerShell has no `<`. What follows a heredoc's `<<` is not read, since it is no PowerShell.
        if self.peek().is_none_or(|c| ends_word(c) || c == '<') {
            return Err(Stop::Syntax);
        }
        while let Some(c) = self.peek() {
            if c == '{' && parts.text.ends_with('@') {
                // Whoever writes git's `stash@{0}` means one word.
                parts.text.push_str(self.take_while(|c| c != '}' && !is_space(c)));
                parts.text.extend(self.eat("}").then_some('}'));
            } else if ends_word(c) || c == '`' && self.second().is_some_and(|next| next == '\n' || next == '\r') {
                break;
            } else if SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c) {
                self.quotation(&mut parts)?;
            } else {
                self.expandable(&mut parts)?;
            }
        }
        let written = &self.text[start..self.at];
        if written.is_empty() {
            return Err(Stop::Syntax);
        }
        if !parts.done.is_empty() || parts.text != written {
            return Ok(parts.finish());
        }
        Ok(match (written.strip_prefix('@'), written.strip_prefix(DASHES)) {
            (Some(name), _) if !name.is_empty() && name.chars().all(is_name) => Kind::Splat(name.to_owned()),
            (_, Some(name)) => Kind::Bare(format!("-{name}")),
            _ => Kind::Bare(parts.text),
        })
    }

    /// After `--%`, the rest of the line goes to the program as it is.
    pub(super) fn verbatim_arguments(&mut self, arguments: &mut Vec<Expression>) {
        let start = self.at;
        let words = crate::shell::cmd::arguments(self.take_while(|c| c != '\n' && c != '|'));
        arguments.extend(words.into_iter().map(|word| self.since(start, Kind::Text(word))));
    }

    pub(super) fn starts_variable(&self) -> bool {
        self.peek() == Some('$') && self.second().is_some_and(|c| is_name(c) || "{?$^".contains(c))
    }

    pub(super) fn variable(&mut self) -> Parsed<Kind> {
        self.at += 1;
        if self.eat("{") {
            let name = self.take_while(|c| c != '}').to_owned();
            return self.next().map(|_| Kind::Variable(name));
        }
        let start = self.at;
        if self.take_while(is_name).is_empty() {
            self.next()?;
        } else if self.peek() == Some(':') && self.second().is_some_and(is_name) {
            self.at += 1;
            self.take_while(is_name);
        }
        Ok(Kind::Variable(self.text[start..self.at].to_owned()))
    }

    pub(super) fn starts_string(&self) -> bool {
        let is_quote = |c: char| SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c);
        self.rest().strip_prefix('@').unwrap_or(self.rest()).starts_with(is_quote)
    }

    pub(super) fn string(&mut self) -> Parsed<Kind> {
        let mut parts = Parts::default();
        match self.starts_string() {
            true if self.eat("@") => self.here_string(&mut parts)?,
            true => self.quotation(&mut parts)?,
            false => return Err(Stop::Syntax),
        }
        Ok(parts.finish())
    }

    fn quotation(&mut self, parts: &mut Parts) -> Parsed<()> {
        let expands = DOUBLE_QUOTES.contains(&self.next()?);
        let quotes: &[char] = if expands { &DOUBLE_QUOTES } else { &SINGLE_QUOTES };
        loop {
            if self.rest().starts_with(quotes) {
                self.next()?;
                // A doubled quote stands for itself.
                if !self.rest().starts_with(quotes) {
                    return Ok(());
                }
            } else if expands {
                self.expandable(parts)?;
                continue;
            }
            parts.text.push(self.next()?);
        }
    }

    /// It opens at the end of a line, and closes at the start of one.
    fn here_string(&mut self, parts: &mut Parts) -> Parsed<()> {
        let (expands, closer) = if DOUBLE_QUOTES.contains(&self.next()?) { (true, "\n\"@") } else { (false, "\n'@") };
        self.take_while(|c| is_space(c) && c != '\n');
        if self.eat(closer) {
            return Ok(());
        }
        if !self.eat("\n") {
            return Err(Stop::Syntax);
        }
        loop {
            let plain = self.take_while(|c| !"\r\n$`".contains(c));
            parts.text.push_str(plain);
            self.here_string_bytes += plain.len();
            if self.rest().starts_with("\r\n") {
                self.at += 1;
            }
            if self.eat(closer) {
                return Ok(());
            }
            if expands && self.second() != Some('\n') {
                self.expandable(parts)?;
            } else {
                parts.text.push(self.next()?);
                self.here_string_bytes += 1;
            }
        }
    }

    /// Reads one character, escape, variable or subexpression.
    fn expandable(&mut self, parts: &mut Parts) -> Parsed<()> {
        let start = self.at;
        let expansion = if self.eat("$(") {
            Kind::Group(self.nested(|parser| parser.block_until(')'))?)
        } else if self.starts_variable() {
            self.variable()?
        } else {
            parts.text.push(if self.eat("`") { escaped(self.next()?) } else { self.next()? });
            return Ok(());
        };
        parts.push(self.since(start, expansion));
        Ok(())
    }
}

fn escaped(c: char) -> char {
    match c {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'v' => '\x0b',
        other => other,
    }
}
