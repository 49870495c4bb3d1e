//! Pipelines, and the choice between a function, a cmdlet and a program.

use std::ops::Range;
use std::rc::Rc;

use super::binding::{Argument, bind};
use super::syntax::{Block, Expression, Head, Kind, Stage};
use super::value::{Nature, Value};
use super::{Output, Session};
use crate::programs::cmdlets;
use crate::shell::cmd::with_slashes_if_path;
use crate::shell::limits::PastLimit;
use crate::shell::source::Origin;
use crate::shell::state::{Flow, Input, Word};
use crate::shell::walk::remember;

impl Session<'_, '_> {
    /// Unlike in Bash, a pipeline fails if any of its stages does.
    pub(super) fn pipeline(&mut self, stages: &[Stage], flow: &Flow) -> Result<Output, PastLimit> {
        let (mut whole, mut flow) = (Output::default(), flow.clone());
        for (at, stage) in stages.iter().enumerate() {
            let mark = self.shell.mark();
            let input = (at > 0).then_some(&whole.value);
            let mut output = self.nested(|session| session.stage(stage, input, &flow))?;
            self.shell.count_evaluated(output.value.size())?;
            if at + 1 < stages.len() {
                flow.feed = Some(self.shell.pipe(mark, &flow));
            }
            remember(&mut whole.succeeded, &output.succeeded);
            output.succeeded = whole.succeeded;
            whole = output;
        }
        if !whole.succeeded.is_empty() {
            self.last_runs.clone_from(&whole.succeeded);
        }
        Ok(whole)
    }

    fn stage(&mut self, stage: &Stage, input: Option<&Value>, flow: &Flow) -> Result<Output, PastLimit> {
        let mut targets = Vec::new();
        for redirect in &stage.redirects {
            let file = self.evaluate(&redirect.target)?.items.pop();
            targets.push(file.and_then(|file| Some((self.shell.resolve(&self.as_file(&file)?)?, file.span))));
        }
        let mark = self.shell.mark();
        let mut output = match &stage.head {
            Head::Command { name, arguments } => self.command(name, arguments, input, flow)?,
            Head::Expression(expression) => {
                let value = self.evaluate(expression)?;
                self.shell.show(value.holds());
                value.into()
            }
        };
        for (redirect, target) in stage.redirects.iter().zip(targets) {
            let mut written = Value::unknown();
            if redirect.takes_output {
                self.shell.count_evaluated(output.value.size())?;
                self.shell.divert(mark);
                written = std::mem::take(&mut output.value);
            }
            if let Some((path, span)) = target {
                self.write(path, &written, "\n", redirect.appends, &span);
            }
        }
        Ok(output)
    }

    fn command(
        &mut self,
        name: &Expression,
        arguments: &[Expression],
        input: Option<&Value>,
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        let span = name.span.start..arguments.last().unwrap_or(name).span.end;
        let called = self.evaluate(name)?;
        let arguments = self.arguments(arguments)?;
        if let Nature::Script(body) = &called.nature {
            return self.call(body, flow);
        }
        let name = called.joined(" ");
        // A function that calls itself is read once.
        if let Some((key, body)) = self.functions.remove_entry(&name.text.to_lowercase()) {
            let output = self.call(&body, flow);
            self.functions.entry(key).or_insert(body);
            return output;
        }
        match cmdlets::called(&name.text).map(|cmdlet| bind(cmdlet, &arguments, input)) {
            Some(bound) if bound.is_meant_by(&name.text) => self.cmdlet(&name, &bound, &span, flow),
            None if cmdlets::is_named_like_one(&name.text) && arguments.iter().any(Argument::is_what_if) => {
                Ok(Value::unknown().into())
            }
            _ => self.program(name, &arguments, input, &span, flow),
        }
    }

    /// Reads a function or a script block. Its variables are its own, and the folder is shared.
    pub(super) fn call(&mut self, body: &Block, flow: &Flow) -> Result<Output, PastLimit> {
        let first = self.assigned.len();
        let output = self.block(body, flow);
        self.forget_since(first);
        output
    }

    fn arguments(&mut self, expressions: &[Expression]) -> Result<Vec<Argument>, PastLimit> {
        let mut arguments = Vec::new();
        for expression in expressions {
            let span = &expression.span;
            match &expression.kind {
                Kind::Bare(text) if is_parameter(text) => {
                    arguments.push(Argument::Named(Word::known(text, span), None))
                }
                Kind::Parameter(name, value) => {
                    arguments.push(Argument::Named(Word::known(name, span), Some(self.evaluate(value)?)));
                }
                Kind::Splat(_) => arguments.extend(splatted(self.evaluate(expression)?, span)),
                Kind::List(items) if items.len() > 1 => arguments.push(Argument::Listed(self.evaluate(expression)?)),
                _ => arguments.push(Argument::Plain(self.evaluate(expression)?)),
            }
        }
        Ok(arguments)
    }

    fn program(
        &mut self,
        name: Word,
        arguments: &[Argument],
        input: Option<&Value>,
        span: &Range<usize>,
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        // `cd..` and `cd\` are functions that Windows users type without a space.
        let mut words = match name.text.split_at_checked(2) {
            Some((cd, folder @ (".." | "\\"))) if cd.eq_ignore_ascii_case("cd") => {
                vec![Word::known("cd", span), Word::known(folder, span)]
            }
            _ => vec![Word { text: name.text.replace('\\', "/"), ..name }],
        };
        words.extend(arguments.iter().flat_map(Argument::for_program));
        let stdin = input.and_then(|input| {
            let printed = input.printed("\n");
            Some(Rc::new(Input {
                text: printed.stdout?,
                origin: Origin::Within(span.clone()),
                is_partial: printed.is_partial,
            }))
        });
        self.start(words, &Flow { stdin, ..flow.clone() })
    }

    pub(super) fn start(&mut self, words: Vec<Word>, flow: &Flow) -> Result<Output, PastLimit> {
        let words: Vec<Word> = words.into_iter().map(|word| self.with_home(with_slashes_if_path(word))).collect();
        let outcome = self.shell.exec(&words, &[], flow)?;
        self.shell.activate(&words[0]);
        self.last_programs.clear();
        remember(&mut self.last_programs, &outcome.succeeded);
        Ok(Output { value: (&outcome).into(), succeeded: outcome.succeeded, ..Output::default() })
    }
}

/// `--force` and `-1` are plain values.
fn is_parameter(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| name.starts_with(char::is_alphabetic))
}

fn splatted(value: Value, span: &Range<usize>) -> Vec<Argument> {
    let named = |(name, items): (String, Vec<Word>)| {
        let mut value = Value { items, nature: Nature::Plain };
        value.place_at(span);
        Argument::Named(Word::known(format!("-{name}"), span), Some(value))
    };
    match value.nature {
        Nature::Table(entries) => entries.into_iter().map(named).collect(),
        Nature::List => value.items.into_iter().map(|item| Argument::Plain(item.into())).collect(),
        _ => vec![Argument::Unknown(value)],
    }
}
