//! Operators, members and the values that they work on.

use std::rc::Rc;

use super::{Parsed, Parser, Stop, ends_word, is_name};
use crate::shell::powershell::syntax::{Expression, Kind, Member};

const BINARY_SIGNS: [&str; 9] = ["..", "??", "+", "-", "*", "/", "%", "?", ":"];
const UNARY_SIGNS: [&str; 6] = ["++", "--", "!", "+", "-", ","];
const NUMBER_SUFFIXES: [&str; 8] = ["", "kb", "mb", "gb", "tb", "pb", "l", "d"];

impl Parser<'_> {
    /// Whether a pipeline starts with an expression, and not with the name of a command.
    pub(super) fn starts_expression(&self) -> bool {
        self.starts_value() || self.peek().is_some_and(|c| "[!+-,".contains(c)) || self.number_length().is_some()
    }

    /// Whether something starts here that is read alike in an argument and in an expression.
    pub(super) fn starts_value(&self) -> bool {
        self.starts_string()
            || self.starts_variable()
            || ["(", "{", "$(", "@(", "@{"].iter().any(|opener| self.rest().starts_with(opener))
    }

    /// `7z` and `2to3` are no numbers.
    fn number_length(&self) -> Option<usize> {
        let rest = self.rest();
        let ends = |&(at, c): &(usize, char)| !is_name(c) && (c != '.' || rest[at..].starts_with(".."));
        let word = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
        let digits = word.trim_end_matches(char::is_alphabetic);
        let is_decimal = digits.parse::<f64>().is_ok()
            && NUMBER_SUFFIXES.iter().any(|suffix| word[digits.len()..].eq_ignore_ascii_case(suffix));
        ((is_decimal || word.starts_with("0x")) && !rest[word.len()..].starts_with('\\')).then_some(word.len())
    }

    /// Among the arguments of a method, a comma makes no list.
    pub(super) fn expression(&mut self, takes_commas: bool) -> Parsed<Expression> {
        let start = self.at;
        let operand = |parser: &mut Self| if takes_commas { parser.list_of(Self::unary) } else { parser.unary() };
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some(operator) = self.binary_operator() {
            self.skip_lines();
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { self.since(start, Kind::Binary(Box::new(first), rest)) })
    }

    /// One item, or several between commas.
    pub(super) fn list_of(&mut self, item: fn(&mut Self) -> Parsed<Expression>) -> Parsed<Expression> {
        let (start, mut items) = (self.at, vec![item(self)?]);
        loop {
            let end = self.at;
            self.skip_blanks();
            if !self.eat(",") {
                self.at = end;
                return Ok(if items.len() == 1 { items.remove(0) } else { self.since(start, Kind::List(items)) });
            }
            self.skip_lines();
            items.push(item(self)?);
        }
    }

    fn binary_operator(&mut self) -> Option<String> {
        let end = self.at;
        self.skip_blanks();
        // `+=` assigns, and `*>` redirects.
        let sign = BINARY_SIGNS.iter().find(|sign| self.rest().starts_with(**sign));
        let operator =
            sign.filter(|sign| !self.rest()[sign.len()..].starts_with(['=', '>'])).map(|sign| self.operator(sign));
        if operator.is_none() {
            self.at = end;
        }
        operator
    }

    /// Takes `sign`, which stands here. A dash takes its word along, as in `-eq`.
    fn operator(&mut self, sign: &str) -> String {
        self.at += sign.len();
        let word = if sign == "-" { self.take_while(|c| c.is_ascii_alphabetic()) } else { "" };
        [sign, word].concat().to_ascii_lowercase()
    }

    fn unary(&mut self) -> Parsed<Expression> {
        self.nested(|parser| {
            let start = parser.at;
            let operator = if let Some(sign) = UNARY_SIGNS.iter().find(|sign| parser.rest().starts_with(**sign)) {
                let operator = parser.operator(sign);
                parser.skip_lines();
                operator
            } else if parser.peek() == Some('[') {
                let name = parser.skip_brackets('[', ']')?.to_ascii_lowercase();
                parser.skip_blanks();
                if !parser.starts_value() && parser.peek() != Some('[') && parser.number_length().is_none() {
                    let name = parser.since(start, Kind::Type(name));
                    return parser.members(start, name);
                }
                name
            } else if let Some(length) = parser.number_length() {
                let number = Kind::Bare(parser.rest()[..length].to_owned());
                parser.at += length;
                return Ok(parser.since(start, number));
            } else {
                let value = parser.value()?;
                let counts = parser.eat("++") || parser.eat("--");
                return Ok(if counts { parser.since(start, Kind::Unary("++".into(), Box::new(value))) } else { value });
            };
            let operand = Box::new(parser.unary()?);
            Ok(parser.since(start, Kind::Unary(operator, operand)))
        })
    }

    /// What `starts_value` has found, with its members.
    pub(super) fn value(&mut self) -> Parsed<Expression> {
        let start = self.at;
        let kind = if self.eat("(") || self.eat("$(") {
            Kind::Group(self.block_until(')')?)
        } else if self.eat("@(") {
            let group = Kind::Group(self.block_until(')')?);
            Kind::List(vec![self.since(start, group)])
        } else if self.eat("@{") {
            self.table()?
        } else if self.eat("{") {
            Kind::Script(Rc::new(self.block_until('}')?), self.shared.clone(), start + 1..self.at - 1)
        } else if self.starts_variable() {
            self.variable()?
        } else {
            self.string()?
        };
        let value = self.since(start, kind);
        self.members(start, value)
    }

    fn table(&mut self) -> Parsed<Kind> {
        let mut entries = Vec::new();
        loop {
            self.skip_lines();
            if self.eat("}") {
                return Ok(Kind::Table(entries));
            }
            if self.eat(";") {
                continue;
            }
            let start = self.at;
            let key = match self.take_while(|c| !ends_word(c) && !"=$'\"[".contains(c)) {
                "" => self.unary()?,
                name => self.since(start, Kind::Bare(name.to_owned())),
            };
            self.expect("=")?;
            self.skip_lines();
            entries.push((key, self.statement()?));
        }
    }

    pub(super) fn starts_member(&self) -> bool {
        let rest = self.rest().strip_prefix('?').unwrap_or(self.rest());
        let name = rest.strip_prefix('.').or_else(|| rest.strip_prefix("::"));
        rest.starts_with('[') || name.is_some_and(|name| name.starts_with(|c| is_name(c) || "$('\"\r\n".contains(c)))
    }

    fn members(&mut self, start: usize, base: Expression) -> Parsed<Expression> {
        let mut members = Vec::new();
        while self.starts_member() {
            self.eat("?");
            members.push(if self.eat("[") {
                Member { name: Member::INDEX.into(), arguments: self.arguments_until("]")? }
            } else {
                self.member()?
            });
        }
        Ok(if members.is_empty() { base } else { self.since(start, Kind::Access(Box::new(base), members)) })
    }

    fn member(&mut self) -> Parsed<Member> {
        self.take_while(|c| c == '.' || c == ':');
        self.skip_lines();
        let name = self.take_while(is_name).to_ascii_lowercase();
        let mut arguments = if name.is_empty() { vec![self.nested(Self::value)?] } else { Vec::new() };
        if self.eat("(") {
            arguments.extend(self.arguments_until(")")?);
        } else if self.peek() == Some('{') && matches!(name.as_str(), "foreach" | "where") {
            arguments.push(self.nested(Self::value)?);
        }
        Ok(Member { name, arguments })
    }

    fn arguments_until(&mut self, closer: &str) -> Parsed<Vec<Expression>> {
        let mut arguments = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(closer) {
                return Ok(arguments);
            }
            if !arguments.is_empty() && !self.eat(",") {
                return Err(Stop::Syntax);
            }
            self.skip_lines();
            arguments.push(self.expression(false)?);
        }
    }
}
