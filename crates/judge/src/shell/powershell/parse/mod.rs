//! A recursive-descent parser for PowerShell.
//!
//! How a word is cut depends on whether it is a command's argument or part of an expression. The tree-sitter grammars
//! do not keep the two apart, and reject lines as plain as `npm install @types/node` or `git checkout -- .`.

mod expressions;
mod statements;
mod words;

use std::rc::Rc;

use super::syntax::{Block, Expression, Kind};
use crate::shell::limits::{MAX_DEPTH, MAX_SCRIPT_BYTES, PastLimit};
use crate::shell::source::Origin;

/// The statements of a script, up to the first that has a syntax error. `depth` is that of the reading so far.
pub(super) fn parse(text: &str, origin: &Origin, depth: usize) -> Result<Block, PastLimit> {
    let mut parser = Parser { text, shared: text.into(), origin, at: 0, depth, here_string_bytes: 0 };
    let mut statements = Vec::new();
    match parser.statements(None, &mut statements) {
        Err(Stop::Past(limit)) => Err(limit),
        Ok(()) | Err(Stop::Syntax) => Ok(statements),
    }
}

enum Stop {
    Syntax,
    Past(PastLimit),
}

type Parsed<T> = Result<T, Stop>;

struct Parser<'t> {
    text: &'t str,
    shared: Rc<str>,
    origin: &'t Origin,
    at: usize,
    depth: usize,
    /// Like heredocs, they do not count towards the size of a script.
    here_string_bytes: usize,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn second(&self) -> Option<char> {
        self.rest().chars().nth(1)
    }

    fn next(&mut self) -> Parsed<char> {
        let next = self.peek().ok_or(Stop::Syntax)?;
        self.at += next.len_utf8();
        Ok(next)
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_there = self.rest().starts_with(token);
        self.at += if is_there { token.len() } else { 0 };
        is_there
    }

    /// The token may stand on a later line.
    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.skip_lines();
        if self.eat(token) { Ok(()) } else { Err(Stop::Syntax) }
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(|c| !fits(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Steps over blanks, comments and continuations, up to the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| is_space(c) && c != '\n');
            if self.eat("<#") {
                self.at = self.rest().find("#>").map_or(self.text.len(), |end| self.at + end + 2);
            } else if self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if !self.eat("`\n") && !self.eat("`\r\n") && !self.eat("` ") {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    /// Takes what `ahead` finds on this line or a later one. If it finds nothing, the line's end stays.
    fn look_past_lines(&mut self, ahead: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.at;
        self.skip_lines();
        let is_found = ahead(self);
        if !is_found {
            self.at = start;
        }
        is_found
    }

    /// Steps over brackets whose content does not run, and returns them with it.
    fn skip_brackets(&mut self, opener: char, closer: char) -> Parsed<&'t str> {
        let (start, mut open) = (self.at, 0_usize);
        loop {
            self.skip_lines();
            if self.starts_string() {
                self.string()?;
                continue;
            }
            match self.next()? {
                c if c == opener => open += 1,
                c if c == closer && open <= 1 => return Ok(&self.text[start..self.at]),
                c if c == closer => open -= 1,
                _ => {}
            }
        }
    }

    /// Every recursion passes through here, so that the stack cannot overflow.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Past(PastLimit::Depth));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        if self.at.saturating_sub(self.here_string_bytes) > MAX_SCRIPT_BYTES {
            return Err(Stop::Past(PastLimit::Size));
        }
        result
    }

    /// The expression that started at `start` and ends here.
    fn since(&self, start: usize, kind: Kind) -> Expression {
        let span = match self.origin {
            Origin::At(offset) => offset + start..offset + self.at,
            Origin::Within(span) => span.clone(),
        };
        Expression { kind, span }
    }
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn ends_word(c: char) -> bool {
    is_space(c) || ";|&(){},".contains(c)
}
