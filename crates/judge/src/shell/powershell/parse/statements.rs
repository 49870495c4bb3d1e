//! Statements, pipelines and commands.

use std::rc::Rc;

use super::{Parsed, Parser, Stop, ends_word, is_name};
use crate::shell::powershell::syntax::{Block, Expression, Head, Kind, Redirect, Stage, Statement};

const ASSIGNMENTS: [&str; 7] = ["=", "+=", "-=", "*=", "/=", "%=", "??="];

impl Parser<'_> {
    /// Reads up to `closer`, or to the end of the script. After an error, `block` has the statements before it.
    pub(super) fn statements(&mut self, closer: Option<char>, block: &mut Block) -> Parsed<()> {
        loop {
            self.skip_lines();
            if self.peek() == closer {
                self.at += usize::from(closer.is_some());
                return Ok(());
            }
            if !self.eat(";") {
                block.push(self.statement()?);
            }
        }
    }

    /// The opening bracket has been read.
    pub(super) fn block_until(&mut self, closer: char) -> Parsed<Block> {
        let mut block = Vec::new();
        self.statements(Some(closer), &mut block)?;
        Ok(block)
    }

    fn braces(&mut self) -> Parsed<Block> {
        self.expect("{")?;
        self.block_until('}')
    }

    fn parentheses(&mut self) -> Parsed<Block> {
        self.expect("(")?;
        self.block_until(')')
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        self.nested(|parser| match parser.keyword_statement()? {
            Some(statement) => Ok(statement),
            None => parser.chain(),
        })
    }

    fn keyword_statement(&mut self) -> Parsed<Option<Statement>> {
        let start = self.at;
        if self.eat(":") {
            self.take_while(is_name);
            self.skip_lines();
        }
        let keyword = self.take_while(|c| !ends_word(c)).to_ascii_lowercase();
        let end = self.at;
        self.skip_lines();
        let statement = match (keyword.as_str(), self.peek()) {
            ("if", Some('(')) => self.conditional(),
            ("foreach", Some('(')) => self.for_each(),
            ("try", Some('{')) => self.attempt(),
            ("while" | "for", Some('(')) | ("do" | "begin" | "process" | "end", Some('{')) => self.control(&keyword),
            ("trap", Some('{' | '[')) => {
                self.handler().map(|body| Statement::Control { sure: Vec::new(), bodies: vec![body] })
            }
            ("switch", Some('(' | '-')) => self.switch(),
            ("function" | "filter", Some(_)) => self.function(),
            ("param", Some('(')) => self.parameters(),
            ("class" | "enum", Some(_)) => {
                self.take_while(|c| c != '{');
                self.skip_brackets('{', '}').map(|_| Statement::Pipeline(Vec::new()))
            }
            ("exit" | "throw" | "return" | "break" | "continue" | "using", _) => {
                self.at = end;
                self.leaving(&keyword)
            }
            _ => {
                self.at = start;
                return Ok(None);
            }
        };
        statement.map(Some)
    }

    /// Takes the keyword that carries a statement on, such as `else`.
    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.look_past_lines(|parser| parser.take_while(|c| is_name(c) || c == '-').eq_ignore_ascii_case(keyword))
    }

    fn conditional(&mut self) -> Parsed<Statement> {
        let mut branches = vec![(self.parentheses()?, self.braces()?)];
        while self.eat_keyword("elseif") {
            branches.push((self.parentheses()?, self.braces()?));
        }
        let otherwise = if self.eat_keyword("else") { self.braces()? } else { Vec::new() };
        Ok(Statement::If { branches, otherwise })
    }

    fn for_each(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        self.expect("$")?;
        let variable = self.take_while(is_name).to_owned();
        if !self.eat_keyword("in") {
            return Err(Stop::Syntax);
        }
        Ok(Statement::ForEach { variable, items: self.block_until(')')?, body: self.braces()? })
    }

    fn attempt(&mut self) -> Parsed<Statement> {
        let (body, mut handlers) = (self.braces()?, Vec::new());
        while self.eat_keyword("catch") {
            handlers.push(self.handler()?);
        }
        let finally = if self.eat_keyword("finally") { self.braces()? } else { Vec::new() };
        Ok(Statement::Try { body, handlers, finally })
    }

    /// The types of errors stand before the body.
    fn handler(&mut self) -> Parsed<Block> {
        self.take_while(|c| c != '{');
        self.braces()
    }

    fn control(&mut self, keyword: &str) -> Parsed<Statement> {
        let (sure, body) = match keyword {
            "while" | "for" => (self.parentheses()?, self.braces()?),
            "do" => (
                self.braces()?,
                if self.eat_keyword("while") || self.eat_keyword("until") { self.parentheses()? } else { Vec::new() },
            ),
            _ => (self.braces()?, Vec::new()),
        };
        Ok(Statement::Control { sure, bodies: vec![body] })
    }

    fn switch(&mut self) -> Parsed<Statement> {
        while !matches!(self.peek(), Some('(' | '{')) {
            self.argument()?;
            self.skip_lines();
        }
        let sure = if self.eat("(") { self.block_until(')')? } else { Vec::new() };
        self.expect("{")?;
        let mut bodies = Vec::new();
        loop {
            self.skip_lines();
            if self.eat("}") {
                return Ok(Statement::Control { sure, bodies });
            }
            if !self.eat(";") {
                self.argument()?;
                bodies.push(self.braces()?);
            }
        }
    }

    fn function(&mut self) -> Parsed<Statement> {
        let name = self.take_while(|c| !ends_word(c)).to_owned();
        self.skip_lines();
        let mut body = if self.peek() == Some('(') { vec![self.parameters()?] } else { Vec::new() };
        body.extend(self.braces()?);
        Ok(Statement::Function { name, body: Rc::new(body) })
    }

    fn parameters(&mut self) -> Parsed<Statement> {
        let after_dollars = self.skip_brackets('(', ')')?.split('$').skip(1);
        Ok(Statement::Parameters(
            after_dollars.map(|rest| rest.chars().take_while(|&c| is_name(c)).collect()).collect(),
        ))
    }

    fn leaving(&mut self, keyword: &str) -> Parsed<Statement> {
        let value = if self.ends_command() { Vec::new() } else { vec![self.statement()?] };
        Ok(match keyword {
            "exit" => Statement::Exit(value),
            "throw" => Statement::Throw(value),
            "return" => Statement::Return(value),
            // A label or a namespace is no command.
            _ => Statement::Pipeline(Vec::new()),
        })
    }

    fn chain(&mut self) -> Parsed<Statement> {
        let (first, mut links) = (self.pipeline()?, Vec::new());
        if matches!(first, Statement::Assignment { .. }) {
            return Ok(first);
        }
        while self.rest().starts_with("&&") || self.rest().starts_with("||") {
            let on_success = self.peek() == Some('&');
            self.at += 2;
            self.skip_lines();
            links.push((
                on_success,
                self.nested(|parser| parser.keyword_statement()?.map_or_else(|| parser.pipeline(), Ok))?,
            ));
        }
        let chain = if links.is_empty() { first } else { Statement::Chain(Box::new(first), links) };
        Ok(if self.eat("&") { Statement::Background(Box::new(chain)) } else { chain })
    }

    fn pipeline(&mut self) -> Parsed<Statement> {
        let first = if self.starts_expression() {
            let expression = self.expression(true)?;
            self.skip_blanks();
            if let Some(operator) = ASSIGNMENTS.iter().find(|operator| self.eat(operator)) {
                self.skip_lines();
                let operator = operator.trim_end_matches('=').to_owned();
                return Ok(Statement::Assignment { target: expression, operator, value: Box::new(self.statement()?) });
            }
            // Attributes such as `[CmdletBinding()]` stand before `param`.
            if matches!(expression.kind, Kind::Type(_)) && self.eat_keyword("param") {
                return self.parameters();
            }
            self.expression_stage(expression)?
        } else {
            self.command()?
        };
        let mut stages = vec![first];
        while self.look_past_lines(|parser| !parser.rest().starts_with("||") && parser.eat("|")) {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(Statement::Pipeline(stages))
    }

    fn expression_stage(&mut self, expression: Expression) -> Parsed<Stage> {
        let mut redirects = Vec::new();
        while !self.ends_command() {
            if !self.redirect(&mut redirects)? {
                return Err(Stop::Syntax);
            }
        }
        Ok(Stage { head: Head::Expression(expression), redirects })
    }

    fn ends_command(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_none_or(|c| "\n;|&)}".contains(c))
    }

    fn command(&mut self) -> Parsed<Stage> {
        let is_dot_sourced = self.peek() == Some('.') && self.second().is_some_and(|c| " \t{$('\"".contains(c));
        if is_dot_sourced || self.peek() == Some('&') {
            self.at += 1;
            self.skip_blanks();
        }
        let (name, mut arguments, mut redirects) = (self.argument()?, Vec::new(), Vec::new());
        while !self.ends_command() {
            if self.eat("--%") {
                self.verbatim_arguments(&mut arguments);
            } else if !self.redirect(&mut redirects)? {
                arguments.push(self.argument_list()?);
            }
        }
        Ok(Stage { head: Head::Command { name, arguments }, redirects })
    }

    /// Returns whether a redirect stood here. One that merges two streams leaves no trace.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        let stream = match (self.peek(), self.second()) {
            (Some('>'), _) => '1',
            (Some('1'..='6' | '*'), Some('>')) => self.next()?,
            _ => return Ok(false),
        };
        self.at += 1;
        if !self.eat("&1") && !self.eat("&2") {
            let appends = self.eat(">");
            self.skip_blanks();
            redirects.push(Redirect { target: self.argument()?, appends, takes_output: matches!(stream, '1' | '*') });
        }
        Ok(true)
    }
}
