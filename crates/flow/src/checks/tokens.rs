//! Splits source code into tokens, and matches patterns of them.
//!
//! Comments, line breaks, the kind of quotes and commas do not count, so a formatter changes nothing here.

use std::cell::RefCell;
use std::collections::HashMap;

use twiceshy_judge::{Outline, glob};

use super::list;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Word,
    /// A string or a number.
    Literal,
    Sign,
}

pub(super) struct Token<'a> {
    pub text: &'a str,
    pub class: Class,
    pub at: usize,
    /// The indentation, if the token is the first on its line.
    pub indent: Option<usize>,
    /// How many brackets are open around it.
    pub depth: usize,
}

pub(super) type Terms = Vec<(Class, String)>;

/// A list of patterns from `data/checks/lists.txt`, which explains their form.
pub(super) struct Patterns<'a> {
    /// Whether it starts a line, and its parts.
    all: Vec<(bool, Vec<&'static str>)>,
    /// The places of the patterns that can start with each token. Most words start none, and occur many times.
    by_first: RefCell<HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Patterns<'a> {
    pub(super) fn named(name: &'static str) -> Self {
        let read = |line: &'static str| (line.starts_with("^ "), line.trim_start_matches("^ ").split(' ').collect());
        Self { all: list(name).map(read).collect(), by_first: RefCell::default() }
    }

    /// Whether one of the patterns fits the first tokens.
    pub(super) fn start(&self, tokens: &[Token<'a>]) -> bool {
        let fits = |part: &str, token: &Token| match token.class {
            Class::Word if part.len() > 1 && part.contains(['*', '{']) => glob::fits(part, token.text),
            Class::Literal => part == "LITERAL",
            _ => part == token.text,
        };
        let Some(first) = tokens.first().filter(|first| first.class != Class::Literal) else { return false };
        let mut by_first = self.by_first.borrow_mut();
        let candidates = || (0..self.all.len()).filter(|place| fits(self.all[*place].1[0], first)).collect();
        by_first.entry(first.text).or_insert_with(candidates).iter().map(|place| &self.all[*place]).any(
            |(starts_line, parts)| {
                (!starts_line || first.indent.is_some())
                    && parts.len() <= tokens.len()
                    && parts.iter().zip(tokens).skip(1).all(|(part, token)| fits(part, token))
            },
        )
    }
}

pub(super) fn tokens<'a>(text: &'a str, outline: &Outline) -> Vec<Token<'a>> {
    let (mut comments, mut strings) = (outline.comments.iter().peekable(), outline.strings.iter().peekable());
    let (mut tokens, mut at, mut depth, mut line_start) = (Vec::new(), 0, 0_usize, Some(0));
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(c) = text[at..].chars().next() {
        while comments.next_if(|comment| comment.end <= at).is_some() {}
        while strings.next_if(|string| string.end <= at).is_some() {}
        if let Some(comment) = comments.next_if(|comment| comment.start <= at) {
            at = comment.end;
            continue;
        }
        if c.is_whitespace() {
            at += c.len_utf8();
            line_start = if c == '\n' { Some(at) } else { line_start };
            continue;
        }
        let (class, end) = match strings.next_if(|string| string.start <= at) {
            Some(string) => (Class::Literal, string.end),
            None if is_in_word(c) => {
                let end = text[at..].find(|c| !is_in_word(c)).map_or(text.len(), |length| at + length);
                (if c.is_ascii_digit() { Class::Literal } else { Class::Word }, end)
            }
            None => (Class::Sign, at + c.len_utf8()),
        };
        depth = depth.saturating_sub(usize::from(class == Class::Sign && ")]}".contains(c)));
        let indent = line_start.take().map(|start| at - start);
        tokens.push(Token { text: &text[at..end], class, at, indent, depth });
        depth += usize::from(class == Class::Sign && "([{".contains(c));
        at = end;
    }
    tokens
}

/// What the tokens say, whatever their layout.
pub(super) fn terms(tokens: &[Token]) -> Terms {
    let says_something = |token: &&Token| match token.class {
        Class::Sign => !"(),;&\\".contains(token.text),
        Class::Word => !matches!(token.text, "await" | "const" | "let" | "var" | "mut"),
        Class::Literal => true,
    };
    let term = |token: &Token| match token.class {
        Class::Literal => {
            let lines: Vec<&str> = unquoted(token.text).split('\n').map(str::trim_start).collect();
            let quoted = if token.text.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "'" };
            // Only a string of several lines is indented with the code around it.
            let text = if lines.len() > 1 { lines.join("\n") } else { unquoted(token.text).to_owned() };
            (Class::Literal, format!("{quoted}{}", text.replace("\\\"", "\"").replace("\\'", "'")))
        }
        class => (class, token.text.to_owned()),
    };
    // A cast such as `as unknown as Item` is for the type checker.
    let is_cast = |at: &usize| tokens[*at].text == "as" || *at > 0 && tokens[at - 1].text == "as";
    let tokens = (0..tokens.len()).filter(|at| !is_cast(at)).map(|at| &tokens[at]);
    let is_link = |token: &&Token| token.class == Class::Sign && "->.".contains(token.text);
    tokens.filter(says_something).skip_while(is_link).map(term).collect()
}

pub(super) fn unquoted(literal: &str) -> &str {
    let Some(quote) = literal.chars().take(4).find(|c| "\"'`".contains(*c)) else { return literal };
    let inside = literal.split_once(quote).map_or(literal, |(_, inside)| inside);
    inside.trim_end_matches('#').trim_matches(quote)
}
